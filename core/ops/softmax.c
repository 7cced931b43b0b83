/* Softmax. The 16-bit floats are computed in float32. */
#include "ops/ops.h"

bw_status bw_softmax(bw_tensor *out, const bw_tensor *t, int dim) {
  BW_REQUIRE(bw_is_float(t->dtype), "the tensor must have a float dtype, got %s; cast it first",
             bw_dtype_name(t->dtype));
  BW_LOCAL(lines);
  BW_LOCAL(shares);
  BW_TRY(bw_lines_along(&lines, t, dim, bw_promote(t->dtype, BW_FLOAT32)));
  BW_TRY(bw_empty(&shares, lines.ndim, lines.shape, lines.dtype, t->device));
  if (bw_numel(t) > 0) BW_TRY(bw_backend_of(t)->softmax(&shares, &lines));
  return bw_restore_dim(out, &shares, dim, t->dtype);
}
