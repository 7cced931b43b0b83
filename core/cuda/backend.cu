/* The CUDA back end's table, and its tuning numbers. */
#include "cuda/runtime.cuh"

using namespace binwise;

/* A GPU has no use for trees or split edges, and takes no spill. */
static const bw_tuning *tuning() {
  static const bw_axis_tuning for_axes = {16, 1 << 17, INT64_MAX, INT32_MAX};
  static const bw_tuning numbers = {for_axes, INT64_MAX, 0, 0, 0};
  return &numbers;
}

const bw_backend bw_cuda_backend = {convert,  convert_if_fits, map,     choose,  space,
                                    extremes, reduce,          cumsum,  scatter, gather,
                                    compress, search,          count,   tuning,  nullptr,
                                    nullptr,  nullptr,         nullptr, nullptr, nullptr};
