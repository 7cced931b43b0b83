/* The stand-in for CUB's histogram, with which the benchmark can be tried out. */
#pragma once

#include <algorithm>
#include <cuda_runtime.h>

namespace cub {

struct DeviceHistogram {
  template <typename T, typename Level>
  static cudaError_t HistogramEven(void *temporary, size_t &bytes, const T *values, int *counts,
                                   int levels, Level lo, Level hi, int count) {
    return stand_in::call_cub(temporary, bytes, count, nullptr, [=] {
      std::fill_n(counts, levels - 1, 0);
      for (int i = 0; i < count; i++)
        if (values[i] >= lo && values[i] < hi)
          counts[(int)(((double)values[i] - lo) * (levels - 1) / (hi - lo))]++;
    });
  }

  template <typename T>
  static cudaError_t HistogramRange(void *temporary, size_t &bytes, const T *values, int *counts,
                                    int levels, const T *edges, int count) {
    return stand_in::call_cub(temporary, bytes, count, nullptr, [=] {
      std::fill_n(counts, levels - 1, 0);
      for (int i = 0; i < count; i++)
        if (values[i] >= edges[0] && values[i] < edges[levels - 1])
          counts[std::upper_bound(edges, edges + levels, values[i]) - edges - 1]++;
    });
  }
};

} // namespace cub
