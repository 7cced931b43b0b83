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
#include <vector>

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

/* The same values on the CPU and on the GPU: uniform from `lo` up to `hi`. Floats can be raised to
 * a power, which skews them towards 0. */
struct input {
  tensor on[2];

  input(bw_dtype dtype, double lo, double hi, double power = 1) {
    static bw_random random = {1, 0};
    tensor drawn, exponent, raised;
    bool is_float = dtype >= BW_FLOAT16;
    check(bw_empty(&drawn, 1, &length, is_float ? std::max(dtype, BW_FLOAT32) : dtype, BW_CPU));
    check(is_float ? bw_random_uniform(&random, &drawn, lo, hi)
                   : bw_random_integers(&random, &drawn, (int64_t)lo, (int64_t)hi));
    check(bw_wrap(&exponent, &power, 0, nullptr, nullptr, BW_FLOAT64, BW_CPU, nullptr, nullptr));
    if (power != 1) check(bw_binary(&raised, BW_POWER, &drawn, &exponent));
    check(bw_cast(&on[0], power != 1 ? &raised : &drawn, dtype));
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
    total += std::fabs(cell);
  }
  return differences / total;
}

/* It gets an empty result, and 0 for the CPU's inputs or 1 for the GPU's. */
using job = std::function<void(bw_tensor *result, int side)>;
/* It returns CUB's time, or NaN if that fails, and leaves its counts. */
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
    if (std::isnan(ratio))
      std::puts(" CUB failed | |");
    else
      std::printf(" %.2fx | %.1g |\n", ratio, difference(&expected, &theirs));
  } else {
    std::puts(" | |");
  }
  std::fflush(stdout);
}

/* count(temporary, bytes, counts) is a call of CUB. */
template <typename Count> peer timing_cub(int64_t bins, const Count &count) {
  return [=](bw_tensor *counts) {
    check(bw_empty(counts, 1, &bins, BW_INT32, 0));
    tensor temporary;
    size_t bytes = 0;
    bool has_failed = false;
    auto call = [&] {
      has_failed |= count(temporary.data, bytes, static_cast<int *>(counts->data)) != cudaSuccess;
    };
    call(); /* only asks for `bytes` */
    auto room = (int64_t)bytes;
    has_failed = has_failed || bw_empty(&temporary, 1, &room, BW_UINT8, 0) != BW_OK;
    double taken = has_failed ? 0 : milliseconds(call);
    cudaGetLastError();
    return has_failed ? NAN : taken;
  };
}

template <typename T> peer in_cub(const input &x, int bins, double lo, double hi) {
  using level = std::conditional_t<std::is_integral_v<T>, int, T>;
  const auto *values = static_cast<const T *>(x.on[1].data);
  return timing_cub(bins, [=](void *temporary, size_t &bytes, int *counts) {
    return cub::DeviceHistogram::HistogramEven(temporary, bytes, values, counts, bins + 1,
                                               level(lo), level(hi), (int)length);
  });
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

/* Fills a new histogram of that kind of cell, and reads a field of it. A profile gets `samples`. */
job filling(const input &x, int bins, const char *cell, const char *field,
            const input *weights = nullptr, const input *samples = nullptr) {
  return [=, &x](bw_tensor *result, int side) {
    const bw_axis *axis;
    bw_hist *h;
    bw_tensor columns[] = {x.on[side], (samples ? *samples : x).on[side]};
    check(bw_regular_axis(&axis, bins, -3, 3, 0));
    check(bw_hist_new(&h, 1, &axis, cell));
    check(bw_hist_fill(h, columns, weights ? &weights->on[side] : nullptr));
    check(field ? bw_hist_read(result, h, field, BW_BINS)
                : bw_profile_statistic(result, h, BW_STATISTIC_STD, 0, BW_BINS));
    bw_hist_free(h);
    bw_axis_release(axis);
  };
}

void uneven_edges(const input &x, int64_t bins) {
  tensor even, wide, edges, on_gpu;
  check(bw_linspace(&even, -2, 1, bins + 1));
  check(bw_unary(&wide, BW_EXP, &even));
  check(bw_cast(&edges, &wide, BW_FLOAT32));
  check(bw_to_device(&on_gpu, &edges, 0));
  const auto *values = static_cast<const float *>(x.on[1].data);
  const auto *levels = static_cast<const float *>(on_gpu.data);
  row("float32, " + std::to_string(bins) + " uneven", 4,
      histogram(x, {0, &edges, false, {}, BW_DEFAULT_EDGES}),
      timing_cub(bins, [=](void *temporary, size_t &bytes, int *counts) {
        return cub::DeviceHistogram::HistogramRange(temporary, bytes, values, counts, (int)bins + 1,
                                                    levels, (int)length);
      }));
}

void floats() {
  input x(BW_FLOAT32, -3, 3);
  for (int bins : {64, 256, 2048, 4096, 16384, 50000, 150000, 1 << 20})
    row("float32, " + std::to_string(bins), 4, histogram(x, equal_bins(bins, -3, 3)),
        in_cub<float>(x, bins, -3, 3));
  bw_bins bins = equal_bins(256, -3, 3);
  row("float32, 256, NumPy's edges", 4, histogram(x, equal_bins(256, -M_PI, M_PI)));
  row("float32, 256, no range", 4, histogram(x, {256, nullptr, false, {}, BW_DEFAULT_EDGES}));
  row("float32, 256, an accumulator", 4, filling(x, 256, "count", "counts"));
  for (int uneven : {20, 1000}) uneven_edges(x, uneven);
  row("float32, a sketch", 4, [&](bw_tensor *counts, int side) {
    const bw_axis *axis;
    bw_hist *h;
    check(bw_sketch_axis(&axis, 0.01));
    check(bw_sketch_new(&h, axis));
    check(bw_hist_fill(h, &x.on[side], nullptr));
    check(bw_hist_read(counts, h, "counts", BW_BINS));
    bw_hist_free(h);
    bw_axis_release(axis);
  });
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

void other_dtypes() {
  bw_bins bins = equal_bins(256, -3, 3);
  row("float16, 256", 2, histogram(input(BW_FLOAT16, -3, 3), bins));
  row("bfloat16, 256", 2, histogram(input(BW_BFLOAT16, -3, 3), bins));
  input wide(BW_FLOAT64, -3, 3), whole(BW_INT32, 0, 100000);
  row("float64, 256", 8, histogram(wide, bins), in_cub<double>(wide, 256, -3, 3));
  row("int32, 100 equal bins", 4, histogram(whole, equal_bins(100, 0, 100000)),
      in_cub<int32_t>(whole, 100, 0, 100000));
}

void weights_and_profiles() {
  input x(BW_FLOAT32, -3, 3), skewed(BW_FLOAT32, 0, 1, 16);
  input weights(BW_FLOAT32, 0, 1), wide_weights(BW_FLOAT64, 0, 1);
  for (int bins : {256, 4096, 50000})
    row("float32, " + std::to_string(bins) + ", weights", 8,
        histogram(x, equal_bins(bins, -3, 3), &weights));
  bw_bins bins = equal_bins(256, -3, 3);
  row("skewed float32, 256, weights", 8, histogram(skewed, bins, &weights));
  row("float32, 256, skewed weights", 8, histogram(x, bins, &skewed));
  row("float32, 256, float64 weights", 12, histogram(x, bins, &wide_weights));
  row("float32, 256, weights and their squares", 8,
      filling(x, 256, "weighted", "variances", &weights));
  for (int cells : {100, 4096})
    row("float32, " + std::to_string(cells) + ", a profile", 8,
        filling(x, cells, "moments", nullptr, nullptr, &weights));
}

/* It owns the nodes that it makes. */
struct formula {
  std::vector<const bw_expr *> nodes;

  ~formula() {
    for (const bw_expr *node : nodes) bw_expr_release(node);
  }
  const bw_expr *of(const bw_tensor &t) {
    check(bw_lazy(&nodes.emplace_back(), &t));
    return nodes.back();
  }
  const bw_expr *of(bw_op op, const bw_expr *a, const bw_expr *b = nullptr) {
    const bw_expr **made = &nodes.emplace_back();
    check(b ? bw_expr_binary(made, op, a, b) : bw_expr_unary(made, op, a));
    return *made;
  }
};

void expressions() {
  input x(BW_FLOAT32, -3, 3), y(BW_FLOAT32, -3, 3), z(BW_FLOAT32, -3, 3);
  bw_bins bins = equal_bins(256, -3, 3);
  auto counting = [&](bool is_radius, bool is_weighted) -> job {
    return [&, is_radius, is_weighted](bw_tensor *counts, int side) {
      formula f;
      tensor edges;
      const bw_expr *a = f.of(x.on[side]), *b = f.of(y.on[side]);
      const bw_expr *squares = f.of(BW_ADD, f.of(BW_MULTIPLY, a, a), f.of(BW_MULTIPLY, b, b));
      bw_lazy_points points = {};
      points.x[0] = is_radius ? f.of(BW_SQRT, squares) : a;
      points.where = f.of(BW_LESS, a, is_radius ? f.of(z.on[side]) : b);
      points.weights = is_weighted ? squares : nullptr;
      check(bw_histogram_expr(counts, &edges, &points, 1, &bins, BW_ALL, false));
    };
  };
  row("float32, 256, under a cut", 8, counting(false, false));
  row("a radius, 256, under a cut", 12, counting(true, false));
  row("a radius, 256, under a cut, with derived weights", 12, counting(true, true));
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
  for (int bins : {64, 256, 2048, 4096, 16384, 50000, 150000, 1 << 20})
    ids<int32_t>("int32", BW_INT32, bins);
  for (int bins : {4096, 1 << 20}) ids<int32_t>("int32", BW_INT32, bins, true);
  ids<int64_t>("int64", BW_INT64, 256);
  floats();
  other_dtypes();
  weights_and_profiles();
  expressions();
  images();
  return wrong_results > 0;
}
