/* The least and greatest value, which many operations check before they start. */
#include "ops/ops.h"

void bw_drop_repeats(bw_tensor *view, int first) {
  for (int d = first; d < view->ndim; d++)
    if (view->strides[d] == 0) view->shape[d] = 1;
}

bw_status bw_find_extremes(bw_extremes *found, const bw_tensor *t) {
  *found = bw_no_extremes(t->dtype);
  if (bw_numel(t) == 0) return BW_OK;
  bw_tensor distinct;
  bw_borrow(&distinct, t);
  bw_drop_repeats(&distinct, 0);
  bw_follow_memory(&distinct);
  return bw_backend_of(t)->extremes(found, &distinct);
}

bw_status bw_bounds(bw_scalar *least, bw_scalar *greatest, bool *has_nan, const bw_tensor *t) {
  bw_extremes found;
  BW_TRY(bw_find_extremes(&found, t));
  *least = bw_scalar_of(t->dtype, found.least);
  *greatest = bw_scalar_of(t->dtype, found.greatest);
  *has_nan = found.has_nan;
  return BW_OK;
}
