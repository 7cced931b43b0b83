/* The extremes of contiguous values, which many calls need before they can count. */
#include <limits>

#include "cuda/extremes.cuh"
#include "cuda/vectors.cuh"

namespace binwise {
namespace {

__device__ void keep_greatest_of_warp(word *greatest, word own) {
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    own = max(own, __shfl_down_sync(~0u, own, distance));
  if (threadIdx.x % WARP == 0) atomicMax(greatest, own);
}

/* The values are compared as Value. CUDA's min and max pass over a NaN. */
template <bw_dtype DTYPE, typename Value>
__global__ void __launch_bounds__(MOST_THREADS, 1)
    extremes_kernel(extreme_words *found, const void *x, int64_t length, Value least,
                    Value greatest) {
  bool has_nan = false;
  read_vectors<DTYPE, 4>(x, length, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x,
                         [&](bw_wide one, int64_t, int) {
                           Value value = bw_is_float(DTYPE) ? (Value)one.real : (Value)one.integer;
                           least = min(least, value), greatest = max(greatest, value);
                           if constexpr (std::is_floating_point_v<Value>) has_nan |= isnan(value);
                         });
  keep_greatest_of_warp(&found->not_least, ~ordered_word(DTYPE, widened(least)));
  keep_greatest_of_warp(&found->greatest, ordered_word(DTYPE, widened(greatest)));
  keep_greatest_of_warp(&found->has_nan, has_nan);
}

template <bw_dtype DTYPE, typename Value>
bw_status find_as(extreme_words *found, const bw_tensor *x) {
  constexpr int64_t BYTES_PER_BLOCK = MOST_THREADS * sizeof(uint4) * 4;
  using limits = std::numeric_limits<Value>;
  Value top = limits::has_infinity ? limits::infinity() : limits::max();
  Value bottom = limits::has_infinity ? -limits::infinity() : limits::min();
  device_scope scope(x->device);
  BW_TRY(scope.status);
  int64_t length = x->shape[0], tasks = bw_divide_up(length * bw_size_of(DTYPE), BYTES_PER_BLOCK);
  int64_t threads = bw_min(bw_divide_up(length, WARP) * WARP, MOST_THREADS);
  return launch(scope, extremes_kernel<DTYPE, Value>,
                {bw_min(tasks, scope.facts.multiprocessors), threads, 0}, found,
                static_cast<const void *>(x->data), length, top, bottom);
}

} // namespace

bw_status find_extremes(extreme_words *found, const bw_tensor *x) {
  switch (x->dtype) {
  case BW_BOOL:
  case BW_UINT8: return find_as<BW_UINT8, int32_t>(found, x);
  case BW_INT8: return find_as<BW_INT8, int32_t>(found, x);
  case BW_UINT16: return find_as<BW_UINT16, int32_t>(found, x);
  case BW_INT16: return find_as<BW_INT16, int32_t>(found, x);
  case BW_UINT32: return find_as<BW_UINT32, int64_t>(found, x);
  case BW_INT32: return find_as<BW_INT32, int32_t>(found, x);
  case BW_INT64: return find_as<BW_INT64, int64_t>(found, x);
  case BW_FLOAT16: return find_as<BW_FLOAT16, float>(found, x);
  case BW_BFLOAT16: return find_as<BW_BFLOAT16, float>(found, x);
  case BW_FLOAT32: return find_as<BW_FLOAT32, float>(found, x);
  default: return find_as<BW_FLOAT64, double>(found, x);
  }
}

} // namespace binwise
