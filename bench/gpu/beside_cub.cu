/* binwise beside CUB's DeviceHistogram and a plain copy: beside_cub [LOG2_OF_LENGTH].
 * The values are random, and each of binwise's results is checked against its CPU's. */
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_histogram.cuh>
#include <functional>
#include <string>
#include <type_traits>

#include "binwise.h"

namespace {

int64_t length;
int wrong_results;

void give_up(const char *reason) {
  std::fprintf(stderr, "%s\n", reason);
  std::exit(1);
}

void check(cudaError_t error) {
  if (error != cudaSuccess) give_up(cudaGetErrorString(error));
}

void check(bw_status status) {
  if (status != BW_OK) give_up(bw_error_message());
}

struct tensor : bw_tensor {
  tensor() { *static_cast<bw_tensor *>(this) = {}; }
  tensor(const tensor &) = delete;
  ~tensor() { bw_release(this); }
};

/* The same values on the CPU and on the GPU: uniform from `lo` up to `hi`. */
struct input {
  tensor on[2];

  input(bw_dtype dtype, double lo, double hi) {
    static bw_random random = {1, 0};
    check(bw_empty(&on[0], 1, &length, dtype, BW_CPU));
    check(dtype >= BW_FLOAT16 ? bw_random_uniform(&random, &on[0], lo, hi)
                              : bw_random_integers(&random, &on[0], (int64_t)lo, (int64_t)hi));
    check(bw_to_device(&on[1], &on[0], 0));
  }
};

/* For one call, from the best of five turns of about 20 ms. */
double milliseconds(const std::function<void()> &call) {
  int calls = 1;
  double best = INFINITY;
  for (int turn = 0; turn < 5; turn++) {
    check(cudaDeviceSynchronize());
    auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < calls; k++) call();
    check(cudaDeviceSynchronize());
    std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count() / calls);
    calls = std::max(1, (int)(20 / best));
  }
  return best;
}

/* Bytes in a millisecond. A copy both reads and writes them. */
double copy_bandwidth() {
  input from(BW_FLOAT32, 0, 1), to(BW_FLOAT32, 0, 1);
  auto bytes = (size_t)length * sizeof(float);
  return 2.0 * (double)bytes / milliseconds([&] {
           check(cudaMemcpyAsync(to.on[1].data, from.on[1].data, bytes, cudaMemcpyDeviceToDevice,
                                 nullptr));
         });
}

/* The sum of the differences, as a share of the expected total. */
double difference(const bw_tensor *expected, const bw_tensor *on_gpu) {
  tensor copy, got, wanted;
  check(bw_to_device(&copy, on_gpu, BW_CPU));
  check(bw_cast(&got, &copy, BW_FLOAT64));
  check(bw_cast(&wanted, expected, BW_FLOAT64));
  double differences = 0, total = 0;
  for (int64_t i = 0; i < bw_numel(&wanted); i++) {
    double cell = static_cast<double *>(wanted.data)[i];
    differences += std::fabs(static_cast<double *>(got.data)[i] - cell);
    total += cell;
  }
  return differences / total;
}

/* It gets an empty result, and 0 for the CPU's inputs or 1 for the GPU's. */
using job = std::function<void(bw_tensor *result, int side)>;
/* It returns CUB's time, and leaves its counts. */
using peer = std::function<double(bw_tensor *counts)>;

void row(const std::string &name, int bytes_per_point, const job &count, const peer &cub = {}) {
  static const double bandwidth = copy_bandwidth();
  tensor expected, got, theirs;
  count(&expected, 0);
  double own = milliseconds([&] {
    bw_release(&got);
    count(&got, 1);
  });
  bool is_right = difference(&expected, &got) <= (got.dtype == BW_INT64 ? 0 : 1e-7);
  wrong_results += !is_right;
  std::printf("| %s%s | %.3f ms | %.0f%% |", name.c_str(), is_right ? "" : " (WRONG)", own,
              100 * (double)length * bytes_per_point / bandwidth / own);
  if (cub) {
    double ratio = cub(&theirs) / own;
    std::printf(" %.2fx | %.1g |\n", ratio, difference(&expected, &theirs));
  } else {
    std::puts(" | |");
  }
  std::fflush(stdout);
}

template <typename T> peer in_cub(const input &x, int bins, double lo, double hi) {
  using level = std::conditional_t<std::is_integral_v<T>, int, T>;
  return [=, &x](bw_tensor *counts) {
    int64_t cells = bins;
    check(bw_empty(counts, 1, &cells, BW_INT32, 0));
    tensor temporary;
    size_t bytes = 0;
    auto call = [&] {
      check(cub::DeviceHistogram::HistogramEven(
          temporary.data, bytes, static_cast<const T *>(x.on[1].data),
          static_cast<int *>(counts->data), bins + 1, level(lo), level(hi), (int)length));
    };
    call(); /* only asks for `bytes` */
    auto room = (int64_t)bytes;
    check(bw_empty(&temporary, 1, &room, BW_UINT8, 0));
    return milliseconds(call);
  };
}

bw_bins equal_bins(int bins, double lo, double hi) {
  return {bins, nullptr, true, {{0, lo, false}, {0, hi, false}}, BW_DEFAULT_EDGES};
}

/* With a `line_length`, the values are rows of that length, and are counted along `dim`. */
job histogram(const input &x, bw_bins bins, const input *weights = nullptr, int64_t line_length = 0,
              int dim = BW_ALL) {
  return [=, &x](bw_tensor *counts, int side) {
    tensor lines, edges;
    int64_t shape[] = {-1, line_length};
    check(bw_reshape(&lines, &x.on[side], line_length ? 2 : 1, shape));
    check(bw_histogram(counts, &edges, &lines, &bins, weights ? &weights->on[side] : nullptr, dim,
                       false));
  };
}

template <typename T>
void ids(const char *name, bw_dtype dtype, int bins, bool is_constant = false) {
  input x(dtype, 0, is_constant ? 1 : bins);
  auto count = [&](bw_tensor *counts, int side) {
    check(bw_int_bincount(counts, &x.on[side], 0, bins, BW_INT64, nullptr, BW_ALL));
  };
  row(name + std::string(" ids, ") + std::to_string(bins) + (is_constant ? ", constant" : ""),
      sizeof(T), count, in_cub<T>(x, bins, 0, bins));
}

void floats() {
  input x(BW_FLOAT32, -3, 3), weights(BW_FLOAT32, 0, 1);
  for (int bins : {64, 256, 2048, 4096, 16384, 50000, 1 << 18})
    row("float32, " + std::to_string(bins), 4, histogram(x, equal_bins(bins, -3, 3)),
        in_cub<float>(x, bins, -3, 3));
  bw_bins bins = equal_bins(256, -3, 3);
  row("float32, 256, an accumulator", 4, [&](bw_tensor *counts, int side) {
    const bw_axis *axis;
    bw_hist *h;
    check(bw_regular_axis(&axis, 256, -3, 3, 0));
    check(bw_hist_new(&h, 1, &axis, "count"));
    check(bw_hist_fill(h, &x.on[side], nullptr));
    check(bw_hist_read(counts, h, "counts", BW_BINS));
    bw_hist_free(h);
    bw_axis_release(axis);
  });
  row("float32, 256, weights", 8, histogram(x, bins, &weights));
  row("float32, 4096, weights", 8, histogram(x, equal_bins(4096, -3, 3), &weights));
  bw_cuda_set_deterministic(true);
  row("float32, 256, deterministic weights", 8, histogram(x, bins, &weights));
  bw_cuda_set_deterministic(false);
  row("float32, 256, each row of 65536", 4, histogram(x, bins, nullptr, 65536, 1));
  row("float32, 16, each row of 512", 4, histogram(x, equal_bins(16, -3, 3), nullptr, 512, 1));
  row("float32, 256, each of 1024 columns", 4, histogram(x, bins, nullptr, 1024, 0));
  row("float32, 64 by 64", 4, [&](bw_tensor *counts, int side) {
    tensor points, edges[2];
    int64_t shape[] = {-1, 2};
    bw_bins both[] = {equal_bins(64, -3, 3), equal_bins(64, -3, 3)};
    check(bw_reshape(&points, &x.on[side], 2, shape));
    check(bw_histogramdd(counts, &edges[0], &points, both, nullptr, false));
  });
}

void images() {
  input bytes(BW_UINT8, 0, 256), words(BW_UINT16, 0, 4096);
  row("uint8 image, 64", 1, histogram(bytes, equal_bins(64, 0, 256)),
      in_cub<uint8_t>(bytes, 64, 0, 256));
  row("uint8 image, 256, each of 4 channels", 1,
      histogram(bytes, equal_bins(256, 0, 256), nullptr, 4, 0));
  row("uint16 image, 1024", 2, histogram(words, equal_bins(1024, 0, 4096)),
      in_cub<uint16_t>(words, 1024, 0, 4096));
}

} // namespace

int main(int argc, char **argv) {
  length = int64_t{1} << (argc > 1 ? std::atoi(argv[1]) : 28);
  std::puts(
      "| values, bins | binwise | of copy bandwidth | against CUB | CUB's counts differ by |");
  std::puts("| --- | --: | --: | --: | --: |");
  ids<uint8_t>("uint8", BW_UINT8, 256);
  ids<uint8_t>("uint8", BW_UINT8, 256, true);
  for (int bins : {256, 50000}) ids<uint16_t>("uint16", BW_UINT16, bins);
  for (int bins : {64, 256, 2048, 4096, 16384, 50000, 1 << 18})
    ids<int32_t>("int32", BW_INT32, bins);
  for (int bins : {4096, 1 << 18}) ids<int32_t>("int32", BW_INT32, bins, true);
  floats();
  images();
  return wrong_results > 0;
}
