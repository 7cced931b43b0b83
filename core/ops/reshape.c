/* Reshaping: a view where the strides allow one, otherwise a copy. */
#include "ops/ops.h"

/* Replaces a -1 by the length that makes `count` elements. */
static bw_status resolve_shape(int64_t *resolved, int ndim, const int64_t *shape, int64_t count) {
  BW_REQUIRE(ndim >= 0 && ndim <= BW_MAX_DIMS, "shape must have at most %d dimensions, got %d",
             BW_MAX_DIMS, ndim);
  int unknown = -1;
  for (int d = 0; d < ndim; d++) {
    BW_REQUIRE(shape[d] >= 0 || (shape[d] == -1 && unknown < 0),
               "shape may hold one -1 and nothing else negative, got %s",
               bw_show_shape(ndim, shape).text);
    if (shape[d] == -1) unknown = d;
    resolved[d] = shape[d] == -1 ? 1 : shape[d];
  }
  BW_TRY(bw_check_shape(ndim, resolved));
  int64_t known = 1;
  for (int d = 0; d < ndim; d++) known *= resolved[d];
  BW_REQUIRE(unknown < 0 ? known == count : known > 0 && count % known == 0,
             "shape %s does not fit %s elements", bw_show_shape(ndim, shape).text,
             bw_show_integer(count).text);
  if (unknown >= 0) resolved[unknown] = count / known;
  return BW_OK;
}

/* Finds strides for the view's shape. Possible if each of its dimensions lies within one of the
 * merged dimensions of t. */
static bool restride(bw_tensor *view, const bw_tensor *t) {
  bw_tensor spans = bw_merged(t);
  int span = spans.ndim - 1;
  int64_t left = spans.shape[span], stride = spans.strides[span];
  for (int d = view->ndim - 1; d >= 0 && left > 0; d--) {
    if (left == 1 && span > 0) {
      span--;
      left = spans.shape[span];
      stride = spans.strides[span];
    }
    if (left % view->shape[d] != 0) return false;
    view->strides[d] = stride;
    left /= view->shape[d];
    stride *= view->shape[d];
  }
  return true;
}

bw_status bw_reshape(bw_tensor *out, const bw_tensor *t, int ndim, const int64_t *shape) {
  int64_t resolved[BW_MAX_DIMS];
  BW_TRY(resolve_shape(resolved, ndim, shape, bw_numel(t)));
  bw_tensor view = *t;
  bw_set_row_major(&view, ndim, resolved);
  if (restride(&view, t)) {
    bw_share(out, &view);
    return BW_OK;
  }
  BW_TRY(bw_contiguous(out, t));
  bw_set_row_major(out, ndim, resolved);
  return BW_OK;
}
