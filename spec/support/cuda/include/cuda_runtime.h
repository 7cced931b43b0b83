/* The stand-in for launches, and for what a kernel can use. */
#pragma once

#include <cmath>
#include <cstdlib>
#include <functional>

#include "cuda_runtime_api.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's own names */
#define __global__
#define __host__
#define __device__
#define __shared__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes)
#define __launch_bounds__(...)
/* The name under which kernels declare their shared memory, as an array of double. */
#define block_memory (*stand_in_block_memory)

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned length = 1) : x(length), y(1), z(1) {}
};

struct alignas(8) uint2 {
  unsigned x, y;
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

#pragma GCC visibility push(default)
extern dim3 threadIdx, blockIdx, blockDim, gridDim;
extern double block_memory[];
void __syncthreads();

namespace stand_in {

cudaError_t opt_in(const void *kernel, int shared_bytes);
cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, size_t parameter_bytes,
                   const std::function<void()> &thread);
/* Queues the work of a call of CUB, or with no `temporary` says how much of that it needs. */
cudaError_t call_cub(void *temporary, size_t &bytes, int64_t items, cudaStream_t stream,
                     const std::function<void()> &work);
/* Ends the process unless a kernel may touch these bytes: aligned, and device or shared memory. */
void check_access(const void *address, size_t bytes);
bool is_shared_memory(const void *address);

} // namespace stand_in
#pragma GCC visibility pop

template <typename... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute, int bytes) {
  return stand_in::opt_in(reinterpret_cast<const void *>(kernel), bytes);
}

template <typename... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               const Parameters &...arguments) {
  return stand_in::launch(*config, reinterpret_cast<const void *>(kernel),
                          (sizeof(Parameters) + ...), [=] { kernel(arguments...); });
}

template <typename T> T __ldg(const T *address) {
  stand_in::check_access(address, sizeof(T));
  return *address;
}

inline float __double2float_ru(double value) {
  float nearest = (float)value;
  return nearest < value ? std::nextafter(nearest, INFINITY) : nearest;
}

inline float __double2float_rd(double value) { return -__double2float_ru(-value); }
/* NOLINTEND(bugprone-reserved-identifier) */

namespace stand_in {

/* Threads change over only at barriers. The access is atomic so that ThreadSanitizer allows it. */
template <typename T, typename Update> T atomically(T *address, Update update) {
  check_access(address, sizeof(T));
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  T next = update(old);
  __atomic_store(address, &next, __ATOMIC_RELAXED);
  return old;
}

} // namespace stand_in

template <typename T> T atomicAdd(T *address, T value) {
  return stand_in::atomically(address, [&](T old) { return old + value; });
}

/* In global memory, a GPU takes subnormal operands and results of this as zero. */
inline float atomicAdd(float *address, float value) {
  bool flushes = !stand_in::is_shared_memory(address);
  auto seen = [&](float x) { return flushes && std::fpclassify(x) == FP_SUBNORMAL ? 0 * x : x; };
  return stand_in::atomically(address, [&](float old) { return seen(seen(old) + seen(value)); });
}

template <typename T> T atomicMax(T *address, T value) {
  return stand_in::atomically(address, [&](T old) { return old > value ? old : value; });
}

template <typename T> T atomicCAS(T *address, T expected, T value) {
  return stand_in::atomically(address, [&](T old) { return old == expected ? value : old; });
}
