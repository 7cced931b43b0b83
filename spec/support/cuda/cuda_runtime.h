/* A stand-in for the part of the CUDA runtime that core/cuda/ uses, so that those files compile as
 * C++ and run on the CPU. It finds faults in indexing, barriers and launches. It says nothing of
 * races or speed, and is never installed. */
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>

/* NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's own names */
#define __global__
#define __device__
#define __shared__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned length = 1) : x(length), y(1), z(1) {}
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorInsufficientDriver,
  cudaErrorInvalidDevice,
  cudaErrorInvalidResourceHandle,
  cudaErrorLaunchFailure,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount, cudaDevAttrMaxSharedMemoryPerBlockOptin };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold };
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeDevice };
enum { cudaMemAllocationTypePinned = 1, cudaMemLocationTypeDevice = 1, cudaEventDisableTiming = 2 };

using cudaStream_t = struct stand_in_stream *;
using cudaEvent_t = struct stand_in_event *;
using cudaMemPool_t = struct stand_in_pool *;

struct cudaMemPoolProps {
  int allocType;
  struct {
    int type, id;
  } location;
};

struct cudaPointerAttributes {
  cudaMemoryType type;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept);
cudaError_t cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer);

namespace stand_in {

cudaError_t opt_in(const void *kernel, int shared_bytes);
cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, size_t parameter_bytes,
                   const std::function<void()> &thread);
/* Ends the process unless a kernel may touch these bytes: aligned, and device or shared memory. */
void check_access(const void *address, size_t bytes);

/* Threads change over only at barriers, so plain code is atomic. */
template <typename T, typename Update> T atomically(T *address, Update update) {
  check_access(address, sizeof(T));
  T old = *address;
  *address = update(old);
  return old;
}

} // namespace stand_in

template <typename... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute, int bytes) {
  return stand_in::opt_in(reinterpret_cast<const void *>(kernel), bytes);
}

template <typename... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               const Parameters &...arguments) {
  return stand_in::launch(*config, reinterpret_cast<const void *>(kernel),
                          (sizeof(Parameters) + ...), [&] { kernel(arguments...); });
}

void __syncthreads();

template <typename T> T __ldg(const T *address) {
  stand_in::check_access(address, sizeof(T));
  return *address;
}
/* NOLINTEND(bugprone-reserved-identifier) */

template <typename T> T atomicAdd(T *address, T value) {
  return stand_in::atomically(address, [&](T old) { return old + value; });
}

template <typename T> T atomicMax(T *address, T value) {
  return stand_in::atomically(address, [&](T old) { return old > value ? old : value; });
}

template <typename T> T atomicCAS(T *address, T expected, T value) {
  return stand_in::atomically(address, [&](T old) { return old == expected ? value : old; });
}
