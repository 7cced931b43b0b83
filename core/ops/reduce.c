/* Sums, means, extremes and running sums. */
#include "ops/ops.h"

static bw_dtype sum_dtype(bw_dtype dtype) { return bw_is_float(dtype) ? dtype : BW_INT64; }

/* Reduces the dimensions of `lines` after the first `kept`. */
static bw_status reduce_lines(bw_tensor *out, bw_reduction reduction, bw_dtype type,
                              const bw_tensor *lines, int kept, bw_dtype dtype) {
  if (bw_numel(lines) == 0) return bw_zeros(out, kept, lines->shape, dtype, lines->device);
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, kept, lines->shape, dtype, lines->device));
  BW_TRY(bw_backend_of(lines)->reduce(&result, reduction, type, lines));
  return bw_give(out, &result);
}

static bw_status mean(bw_tensor *out, const bw_tensor *lines, int kept, int64_t length,
                      bw_dtype dtype) {
  BW_LOCAL(sums);
  BW_LOCAL(divisor);
  BW_LOCAL(means);
  BW_TRY(reduce_lines(&sums, BW_SUM, BW_FLOAT64, lines, kept, BW_FLOAT64));
  BW_TRY(bw_constant(&divisor, bw_integer(length), BW_FLOAT64, lines->device));
  BW_TRY(bw_binary(&means, BW_DIVIDE, &sums, &divisor));
  return bw_as_contiguous(out, &means, dtype);
}

bw_status bw_reduce(bw_tensor *out, bw_reduction reduction, const bw_tensor *t, int dim) {
  BW_REQUIRE((unsigned)reduction <= BW_ARGMAX, "reduction must be a bw_reduction, got %d",
             (int)reduction);
  bw_tensor lines = *t;
  bw_dtype type = bw_widest(t->dtype), dtype = dim == BW_ALL ? type : t->dtype;
  if (dim != BW_ALL) {
    BW_TRY(bw_check_dim(t, dim));
    bw_move_dim_last(&lines, dim);
  } else if (reduction != BW_ARGMAX) {
    bw_follow_memory(&lines);
  }
  int kept = dim == BW_ALL ? 0 : t->ndim - 1;
  int64_t length = dim == BW_ALL ? bw_numel(t) : t->shape[dim];

  if (reduction == BW_MEAN)
    return mean(out, &lines, kept, length, bw_is_float(dtype) ? dtype : BW_FLOAT64);
  if (reduction == BW_SUM) return reduce_lines(out, BW_SUM, type, &lines, kept, sum_dtype(dtype));
  BW_REQUIRE(length > 0, "there are no elements to choose from in the empty shape %s",
             bw_show_shape(t->ndim, t->shape).text);
  if (reduction != BW_ARGMAX) bw_drop_repeats(&lines, kept);
  return reduce_lines(out, reduction, type, &lines, kept,
                      reduction == BW_ARGMAX ? BW_INT64 : dtype);
}

bw_status bw_cumsum(bw_tensor *out, const bw_tensor *t, int dim) {
  if (dim == BW_ALL) {
    BW_LOCAL(flat);
    BW_TRY(bw_reshape(&flat, t, 1, &(int64_t){-1}));
    return bw_cumsum(out, &flat, 0);
  }
  BW_TRY(bw_check_dim(t, dim));
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, t->ndim, t->shape, sum_dtype(t->dtype), t->device));
  bw_tensor to = result, from = *t;
  bw_move_dim_last(&to, dim);
  bw_move_dim_last(&from, dim);
  if (bw_numel(t) > 0) BW_TRY(bw_backend_of(t)->cumsum(&to, &from));
  return bw_give(out, &result);
}
