/* The stand-in for CUB's selection. */
#pragma once

#include <cuda_runtime.h>

#define CUB_VERSION 300000

namespace cub {

struct DeviceSelect {
  template <typename Input, typename T, typename Choose>
  static cudaError_t If(void *temporary, size_t &bytes, Input input, T *out, int64_t *chosen,
                        int64_t count, Choose choose, cudaStream_t stream) {
    return stand_in::call_cub(temporary, bytes, count, stream, [=] {
      *chosen = 0;
      for (int64_t i = 0; i < count; i++)
        if (choose(input[i])) out[(*chosen)++] = input[i];
    });
  }
};

} // namespace cub
