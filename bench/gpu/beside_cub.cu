/* binwise beside CUB's DeviceHistogram and a plain copy, on 2^28 values, timed with CUDA events. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_histogram.cuh>
#include <type_traits>
#include <vector>

#include "binwise.h"

constexpr int64_t LENGTH = 1 << 28;

static void give_up(const char *reason) {
  std::fprintf(stderr, "%s\n", reason);
  std::exit(1);
}

static void check(cudaError_t error) {
  if (error != cudaSuccess) give_up(cudaGetErrorString(error));
}

static void check(bw_status status) {
  if (status != BW_OK) give_up(bw_error_message());
}

/* Ids, or for floats the middles of bins, which no library can misplace. */
template <typename T> __global__ void fill(T *values, int bins, bool constant) {
  uint64_t i = blockIdx.x * (uint64_t)blockDim.x + threadIdx.x,
           hash = (i + 1) * 0x9e3779b97f4a7c15u;
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93u;
  values[i] = (T)((constant ? 1 : (hash >> 32) % bins) + 0.5);
}

template <typename Call> static float best_milliseconds(Call call) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  float best = 1e9, taken;
  for (int round = 0; round < 10; round++) {
    check(cudaEventRecord(start));
    call();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&taken, start, stop));
    best = std::min(best, taken);
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return best;
}

template <typename T>
static float time_binwise(T *values, bw_dtype dtype, int bins, std::vector<int64_t> *result) {
  bw_tensor x, counts = {}, edges = {};
  check(bw_wrap(&x, values, 1, &LENGTH, nullptr, dtype, 0, nullptr, nullptr));
  bw_bins even = {bins, nullptr, true, {{0, 0, false}, {0, (double)bins, false}}};
  float milliseconds = best_milliseconds([&] {
    bw_release(&counts);
    bw_release(&edges);
    check(std::is_integral_v<T> ? bw_int_bincount(&counts, &x, 0, bins, BW_INT64, nullptr, BW_ALL)
                                : bw_histogram(&counts, &edges, &x, &even, nullptr, BW_ALL, false));
  });
  check(cudaMemcpy(result->data(), counts.data, bins * sizeof(int64_t), cudaMemcpyDeviceToHost));
  for (bw_tensor *t : {&x, &counts, &edges}) bw_release(t);
  return milliseconds;
}

template <typename T> static float time_cub(const T *values, int bins, std::vector<int> *result) {
  using level = std::conditional_t<std::is_integral_v<T>, int, T>;
  int *counts;
  void *temporary = nullptr;
  size_t bytes = 0;
  check(cudaMalloc(&counts, bins * sizeof(int)));
  auto call = [&] {
    check(cub::DeviceHistogram::HistogramEven(temporary, bytes, values, counts, bins + 1, level(0),
                                              level(bins), (int)LENGTH));
  };
  call(); /* only asks for `bytes` */
  check(cudaMalloc(&temporary, bytes));
  float milliseconds = best_milliseconds(call);
  check(cudaMemcpy(result->data(), counts, bins * sizeof(int), cudaMemcpyDeviceToHost));
  check(cudaFree(temporary));
  check(cudaFree(counts));
  return milliseconds;
}

template <typename T>
static void rows(const char *name, bw_dtype dtype, std::vector<int> bin_counts) {
  T *values, *copy;
  check(cudaMalloc(&values, LENGTH * sizeof(T)));
  check(cudaMalloc(&copy, LENGTH * sizeof(T)));
  /* A copy reads and writes, so reading alone at its bandwidth takes half its time. */
  float read = best_milliseconds([&] {
                 check(cudaMemcpyAsync(copy, values, LENGTH * sizeof(T), cudaMemcpyDeviceToDevice));
               }) /
               2;
  for (int bins : bin_counts) {
    for (bool constant : {false, true}) {
      fill<<<LENGTH / 256, 256>>>(values, bins, constant);
      check(cudaGetLastError());
      std::vector<int64_t> ours(bins);
      std::vector<int> theirs(bins);
      float own = time_binwise(values, dtype, bins, &ours), cub = time_cub(values, bins, &theirs);
      if (!std::equal(ours.begin(), ours.end(), theirs.begin())) give_up("the counts differ");
      std::printf("| %s | %d | %s | %.3f ms | %.0f%% | %.2fx |\n", name, bins,
                  constant ? "constant" : "uniform", own, 100 * read / own, cub / own);
    }
  }
  check(cudaFree(values));
  check(cudaFree(copy));
}

int main() {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("%s, CUB %d.%d\n\n", device.name, CUB_MAJOR_VERSION, CUB_MINOR_VERSION);
  std::puts("| dtype | bins | data | binwise | of copy bandwidth | against CUB |");
  std::puts("| --- | --: | --- | --: | --: | --: |");
  rows<uint8_t>("uint8", BW_UINT8, {256});
  rows<int32_t>("int32", BW_INT32, {64, 256, 2048, 4096, 16384, 50000, 1 << 18});
  rows<float>("float32", BW_FLOAT32, {64, 256, 2048, 4096, 16384, 50000, 1 << 18});
}
