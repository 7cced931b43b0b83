/* Launching kernels, and what most of them use. */
#pragma once

#include <cuda_runtime.h>

#include "cuda/backend.h"

/* As much as the launch has asked for. */
extern __shared__ __align__(16) double block_memory[];

namespace binwise {

/* The 64-bit type that CUDA's atomics take. */
using word = unsigned long long;

constexpr int SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10, MOST_PARAMETER_BYTES = 4096;

struct grid {
  int64_t blocks, threads, shared_bytes;
};

template <typename... Parameters>
bw_status launch(const device_scope &scope, void (*kernel)(Parameters...), grid size,
                 const Parameters &...arguments) {
  static_assert((sizeof(Parameters) + ...) <= MOST_PARAMETER_BYTES);
  /* Always the maximum, so that two host threads cannot lower it for one another. */
  if (size.shared_bytes > SHARED_BYTES_WITHOUT_OPT_IN)
    BW_TRY(check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      scope.facts.shared_bytes),
                 "ask for shared memory"));
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3((unsigned)size.blocks);
  config.blockDim = dim3((unsigned)size.threads);
  config.dynamicSmemBytes = (size_t)size.shared_bytes;
  config.stream = scope.stream;
  return scope.queued(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

/* A block for each task, which the GPU starts as others end. A grid that is sized to fill the chip
 * once would have to know how many blocks of each kernel fit, or have a half-empty second wave. */
inline int64_t blocks_for(int64_t tasks) { return bw_min(tasks, INT32_MAX); }

template <typename T> __device__ T *shared_array() { return reinterpret_cast<T *>(block_memory); }

template <typename Body>
__global__ void each_kernel(int64_t count, const __grid_constant__ Body body) {
  int64_t threads = (int64_t)gridDim.x * blockDim.x;
  for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads) body(i);
}

/* Runs body(i) for each i below `count`, which is not 0. */
template <typename Body> bw_status for_each(int device, int64_t count, const Body &body) {
  constexpr int64_t THREADS = 256;
  device_scope scope(device);
  BW_TRY(scope.status);
  grid size = {blocks_for(bw_divide_up(count, THREADS)), THREADS, 0};
  return launch(scope, each_kernel<Body>, size, count, body);
}

/* The element that comes `position`th in row-major order, as a value of `as`. */
__device__ inline bw_wide read(const bw_tensor &t, int64_t position, bw_dtype as) {
  return bw_load_as(as, t.dtype, t.data, bw_offset_at(&t, position));
}

__device__ inline void write(const bw_tensor &t, int64_t position, bw_dtype from, bw_wide value) {
  bw_store(t.dtype, t.data, bw_offset_at(&t, position), from, value);
}

__host__ __device__ inline bw_wide wide_real(double x) {
  bw_wide wide;
  wide.real = x;
  return wide;
}

template <typename T> __device__ bw_wide widened(T value) {
  return std::is_integral_v<T> ? bw_wide{(int64_t)value} : wide_real((double)value);
}

/* Words that order as the values do, for atomicMax. A float is not NaN. */
__device__ inline word ordered_word(bw_dtype dtype, bw_wide value) {
  return (word)value.integer ^ (bw_is_float(dtype) && value.integer < 0 ? ~word{0} : word{1} << 63);
}

__host__ __device__ inline bw_wide value_of_word(bw_dtype dtype, word ordered) {
  return {
      (int64_t)(ordered ^ (bw_is_float(dtype) && ordered >> 63 == 0 ? ~word{0} : word{1} << 63))};
}

/* How many bits the numbers up to `greatest` need. */
inline int bits_for(int64_t greatest) { return 64 - __builtin_clzll((uint64_t)greatest | 1); }

/* A binary search for the first number below `end` for which is_past holds, or else `end`. */
template <typename IsPast> __device__ int64_t first_where(int64_t end, const IsPast &is_past) {
  int64_t first = 0;
  while (first < end) {
    int64_t middle = first + (end - first) / 2;
    if (is_past(middle))
      end = middle;
    else
      first = middle + 1;
  }
  return first;
}

} // namespace binwise
