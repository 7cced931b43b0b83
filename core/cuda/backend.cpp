/* The CUDA back end's table, and its tuning numbers. */
#include "cuda/backend.h"

using namespace binwise;

/* A GPU has no use for trees or split edges, and takes no spill. */
static const bw_tuning *tuning() {
  static const bw_axis_tuning for_axes = {16, 1 << 17, INT64_MAX, INT32_MAX};
  static const bw_tuning numbers = {for_axes, INT64_MAX, 0, 0, 0, true};
  return &numbers;
}

const bw_backend bw_cuda_backend = {
    convert,       convert_if_fits, map,           choose,         space,       extremes,
    reduce,        add_up,          scan,          matmul,         scatter,     gather,
    compress,      search,          count,         tuning,         merge_cells, read_statistic,
    survey,        summarize,       sort,          topk,           group,       quantiles,
    medians,       softmax,         nullptr,       nullptr,        nullptr,     nullptr,
    store_program, reduce_program,  count_program, profile_program};
