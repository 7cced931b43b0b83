/* Softmax. The 16-bit floats are computed in float32. */
#include "ops/ops.h"

/* From this many, lines that lie side by side are left there, and not copied to be contiguous. */
enum { MANY_LINES = 8 };

static bw_status of_lines_side_by_side(bw_tensor *out, const bw_tensor *t, int dim, int64_t lines) {
  BW_LOCAL(values);
  BW_LOCAL(shares);
  BW_TRY(bw_as_contiguous(&values, t, bw_promote(t->dtype, BW_FLOAT32)));
  BW_TRY(bw_empty(&shares, t->ndim, t->shape, values.dtype, t->device));
  int64_t shape[] = {bw_numel(t) / lines / t->shape[dim], t->shape[dim], lines};
  bw_set_row_major(&values, 3, shape);
  BW_TRY(bw_backend_of(t)->softmax_across(&shares, &values));
  return bw_as_contiguous(out, &shares, t->dtype);
}

bw_status bw_softmax(bw_tensor *out, const bw_tensor *t, int dim) {
  BW_REQUIRE(bw_is_float(t->dtype), "the tensor must have a float dtype, got %s; cast it first",
             bw_dtype_name(t->dtype));
  if (dim != BW_ALL) BW_TRY(bw_check_dim(t, dim));
  int64_t neighbours = 1;
  for (int d = dim + 1; dim != BW_ALL && d < t->ndim; d++) neighbours *= t->shape[d];
  if (bw_backend_of(t)->softmax_across && neighbours >= MANY_LINES && bw_numel(t) > 0)
    return of_lines_side_by_side(out, t, dim, neighbours);

  BW_LOCAL(lines);
  BW_LOCAL(shares);
  BW_TRY(bw_lines_along(&lines, t, dim, bw_promote(t->dtype, BW_FLOAT32)));
  BW_TRY(bw_empty(&shares, lines.ndim, lines.shape, lines.dtype, t->device));
  if (bw_numel(t) > 0) BW_TRY(bw_backend_of(t)->softmax(&shares, &lines));
  return bw_restore_dim(out, &shares, dim, t->dtype);
}
