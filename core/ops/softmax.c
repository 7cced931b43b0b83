/* Softmax. The 16-bit floats are computed in float32. */
#include "ops/ops.h"

/* From this many, lines that lie side by side are left there, and not copied to be contiguous. */
enum { MANY_LINES = 4 };

static bw_status of_contiguous_lines(bw_tensor *out, const bw_tensor *t, int dim, bw_dtype type) {
  BW_LOCAL(lines);
  BW_LOCAL(shares);
  BW_TRY(bw_lines_along(&lines, t, dim, type));
  BW_TRY(bw_empty(&shares, lines.ndim, lines.shape, type, t->device));
  if (bw_numel(t) > 0) BW_TRY(bw_backend_of(t)->softmax(&shares, &lines));
  return bw_restore_dim(out, &shares, dim, t->dtype);
}

/* Applies an operation to each element of x and the result for its line. */
static bw_status map_lines(const bw_tensor *out, bw_op op, const bw_tensor *x,
                           const bw_tensor *results, int dim) {
  bw_tensor beside = bw_beside_lines(results, dim);
  BW_TRY(bw_broadcast_to(&beside, "the results", x->ndim, x->shape));
  return bw_backend_of(x)->map(out, bw_unchecked(op, out->dtype), x, &beside);
}

static bw_status of_lines_side_by_side(bw_tensor *out, const bw_tensor *t, int dim, bw_dtype type) {
  BW_LOCAL(greatest);
  BW_LOCAL(exponents);
  BW_LOCAL(shares);
  BW_LOCAL(sums);
  BW_TRY(bw_reduce(&greatest, BW_MAX, t, dim));
  BW_TRY(bw_empty(&exponents, t->ndim, t->shape, type, t->device));
  BW_TRY(map_lines(&exponents, BW_SUBTRACT, t, &greatest, dim));
  BW_TRY(bw_unary(&shares, BW_EXP, &exponents));
  BW_TRY(bw_reduce(&sums, BW_SUM, &shares, dim));
  BW_TRY(map_lines(&shares, BW_DIVIDE, &shares, &sums, dim));
  return bw_as_contiguous(out, &shares, t->dtype);
}

bw_status bw_softmax(bw_tensor *out, const bw_tensor *t, int dim) {
  BW_REQUIRE(bw_is_float(t->dtype), "the tensor must have a float dtype, got %s; cast it first",
             bw_dtype_name(t->dtype));
  if (dim != BW_ALL) BW_TRY(bw_check_dim(t, dim));
  int64_t neighbours = 1;
  for (int d = dim + 1; dim != BW_ALL && d < t->ndim; d++) neighbours *= t->shape[d];
  bool are_side_by_side = neighbours >= MANY_LINES && bw_numel(t) > 0;
  return (are_side_by_side ? of_lines_side_by_side
                           : of_contiguous_lines)(out, t, dim, bw_promote(t->dtype, BW_FLOAT32));
}
