/* The stand-in for CUB's reduction. */
#pragma once

#include <cuda_runtime.h>

namespace cub {

struct DeviceReduce {
  /* CUB promises no order, so this one goes backwards. */
  template <typename Input, typename T, typename Join>
  static cudaError_t Reduce(void *temporary, size_t &bytes, Input input, T *result, int64_t count,
                            Join join, T initial, cudaStream_t stream) {
    return stand_in::call_cub(temporary, bytes, count, stream, [=] {
      *result = initial;
      for (int64_t i = count; i-- > 0;) *result = join(*result, input[i]);
    });
  }
};

} // namespace cub
