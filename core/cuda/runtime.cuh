/* What the CUDA back end's files share: statuses, the current device, launches and scratch. */
#pragma once

#include <cuda_runtime.h>
#include <math.h>
#include <string.h>

extern "C" {
#include "backend/backend.h"
#include "tensor/tensor.h"
}

namespace binwise {

bw_status check(cudaError_t error, const char *action);

struct device_facts {
  int multiprocessors;
  int shared_bytes; /* the most that a block can opt in to */
  cudaMemPool_t pool;
};

/* Makes a device current, and puts the caller's back afterwards. Check `status` first. */
class device_scope {
public:
  explicit device_scope(int device);
  ~device_scope();
  device_scope(const device_scope &) = delete;
  device_scope &operator=(const device_scope &) = delete;

  bw_status status;
  device_facts facts = {};
  cudaStream_t stream = nullptr;

private:
  int previous = -1;
};

/* Device memory for the length of a call. It is freed in stream order, after the call's kernels. */
class scratch {
public:
  scratch() = default;
  ~scratch() {
    if (memory) bw_gpu.free(memory, device);
  }
  scratch(const scratch &) = delete;
  scratch &operator=(const scratch &) = delete;

  template <typename T> bw_status allocate(T **array, int on, int64_t count, bool zeroed = false) {
    device = on;
    BW_TRY(bw_gpu.allocate(&memory, device, (size_t)count * sizeof(T), zeroed));
    *array = static_cast<T *>(memory);
    return BW_OK;
  }

private:
  void *memory = nullptr;
  int device = 0;
};

constexpr int SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10;

template <typename... Parameters>
bw_status launch(const device_scope &scope, void (*kernel)(Parameters...), int64_t blocks,
                 int threads, int64_t shared_bytes, const Parameters &...arguments) {
  /* Always the maximum, so that two host threads cannot lower it for one another. */
  if (shared_bytes > SHARED_BYTES_WITHOUT_OPT_IN)
    BW_TRY(check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      scope.facts.shared_bytes),
                 "ask for shared memory"));
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3((unsigned)blocks);
  config.blockDim = dim3((unsigned)threads);
  config.dynamicSmemBytes = (size_t)shared_bytes;
  config.stream = scope.stream;
  return check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

__device__ inline int64_t thread_number() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int64_t thread_count() { return (int64_t)gridDim.x * blockDim.x; }

template <typename Body>
__global__ void each_kernel(int64_t count, const __grid_constant__ Body body) {
  for (int64_t i = thread_number(); i < count; i += thread_count()) body(i);
}

/* Runs body(i) for each i below `count`, which is not 0, on a grid that fills the chip once. */
template <typename Body> bw_status for_each(int device, int64_t count, const Body &body) {
  constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8;
  device_scope scope(device);
  BW_TRY(scope.status);
  int64_t blocks = bw_min(bw_divide_up(count, THREADS),
                          (int64_t)scope.facts.multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
  return launch(scope, each_kernel<Body>, blocks, THREADS, 0, count, body);
}

/* The element that comes `position`th in row-major order, as a value of `as`. */
__device__ inline bw_wide read(const bw_tensor &t, int64_t position, bw_dtype as) {
  return bw_load_as(as, t.dtype, t.data, bw_offset_at(&t, position));
}

__device__ inline void write(const bw_tensor &t, int64_t position, bw_dtype from, bw_wide value) {
  bw_store(t.dtype, t.data, bw_offset_at(&t, position), from, value);
}

/* The entries of the back-end table. backend/backend.h says what each does. */
bw_status convert(const bw_tensor *out, const bw_tensor *x);
bw_status convert_if_fits(bool *fits, const bw_tensor *out, const bw_tensor *x);
bw_status map(const bw_tensor *out, bw_op op, bw_dtype type, const bw_tensor *a,
              const bw_tensor *b);
bw_status choose(const bw_tensor *out, const bw_tensor *mask, const bw_tensor *a,
                 const bw_tensor *b);
bw_status space(const bw_tensor *out, const bw_spacing *spacing);
bw_status extremes(bw_extremes *found, const bw_tensor *x);
bw_status reduce(const bw_tensor *out, bw_reduction reduction, bw_dtype type, const bw_tensor *x);
bw_status cumsum(const bw_tensor *out, const bw_tensor *x);
bw_status scatter(const bw_tensor *lines, int dim, int64_t length, int64_t stride,
                  const bw_tensor *index, const bw_tensor *values, bw_put put);
bw_status gather(const bw_tensor *out, const bw_tensor *lines, int64_t stride,
                 const bw_tensor *index);
bw_status compress(const bw_tensor *out, const bw_tensor *x, const bw_tensor *mask);
bw_status search(const bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x, bool right);
bw_status count(const bw_plan *plan);

} // namespace binwise
