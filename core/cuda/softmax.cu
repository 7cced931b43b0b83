/* Softmax, with a block for each line. A short line gets a block of one warp. */
#include "cuda/launch.cuh"

namespace binwise {
namespace {

constexpr int VALUES_PER_THREAD = 4;

/* Joins one value from each thread of a block, whose size is a power of two, in a fixed order. */
template <typename T, typename Join> __device__ T join_in_block(T own, const Join &join) {
  T *values = shared_array<T>();
  values[threadIdx.x] = own;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half)
      values[threadIdx.x] = join(values[threadIdx.x], values[threadIdx.x + half]);
    __syncthreads();
  }
  T all = values[0];
  __syncthreads();
  return all;
}

template <typename T>
__global__ void __launch_bounds__(MOST_THREADS)
    softmax_lines(T *results, const T *values, int64_t lines, int64_t length) {
  for (int64_t line = blockIdx.x; line < lines; line += gridDim.x) {
    const T *x = values + line * length;
    T *out = results + line * length, greatest = -INFINITY;
    for (int64_t i = threadIdx.x; i < length; i += blockDim.x) greatest = fmax(greatest, x[i]);
    greatest = join_in_block(greatest, [](T a, T b) { return fmax(a, b); });
    double sum = 0;
    for (int64_t i = threadIdx.x; i < length; i += blockDim.x) sum += exp(x[i] - greatest);
    T factor = (T)(1 / join_in_block(sum, [](double a, double b) { return a + b; }));
    for (int64_t i = threadIdx.x; i < length; i += blockDim.x)
      out[i] = exp(x[i] - greatest) * factor;
  }
}

template <typename T> bw_status launch_softmax(const bw_tensor *out, const bw_tensor *x) {
  device_scope scope(x->device);
  BW_TRY(scope.status);
  int64_t length = x->shape[x->ndim - 1], lines = bw_numel(x) / length, threads = WARP;
  while (threads < MOST_THREADS && threads * VALUES_PER_THREAD < length) threads *= 2;
  grid size = {blocks_for(lines), threads, threads * (int64_t)sizeof(double)};
  return launch(scope, softmax_lines<T>, size, static_cast<T *>(out->data),
                static_cast<const T *>(x->data), lines, length);
}

} // namespace

bw_status softmax(const bw_tensor *out, const bw_tensor *x) {
  return (x->dtype == BW_FLOAT32 ? launch_softmax<float> : launch_softmax<double>)(out, x);
}

} // namespace binwise
