/* The public views: each edits a borrowed copy, then shares its storage. */
#include "tensor/tensor.h"

static bw_status share(bw_tensor *out, const bw_tensor *view) {
  bw_share(out, view);
  return BW_OK;
}

bw_status bw_slice(bw_tensor *out, const bw_tensor *t, int dim, int64_t start, int64_t stop,
                   int64_t step) {
  BW_TRY(bw_check_dim(t, dim));
  BW_REQUIRE(step >= 1, "step must be at least 1, got %s", bw_show_integer(step).text);
  BW_REQUIRE(start >= 0 && start <= stop && stop <= t->shape[dim],
             "start and stop must be in order within the length %s, got %s and %s",
             bw_show_integer(t->shape[dim]).text, bw_show_integer(start).text,
             bw_show_integer(stop).text);
  bw_tensor view = *t;
  bw_narrow(&view, dim, start, start == stop ? 0 : (stop - start - 1) / step + 1);
  if (view.shape[dim] > 1) view.strides[dim] *= step;
  return share(out, &view);
}

bw_status bw_select(bw_tensor *out, const bw_tensor *t, int dim, int64_t position) {
  BW_TRY(bw_check_dim(t, dim));
  BW_REQUIRE(position >= 0 && position < t->shape[dim], "position %s is outside the length %s",
             bw_show_integer(position).text, bw_show_integer(t->shape[dim]).text);
  bw_tensor view = *t;
  bw_narrow(&view, dim, position, 1);
  bw_drop_dim(&view, dim);
  return share(out, &view);
}

bw_status bw_transpose(bw_tensor *out, const bw_tensor *t, int dim1, int dim2) {
  BW_TRY(bw_check_dim(t, dim1));
  BW_TRY(bw_check_dim(t, dim2));
  bw_tensor view = *t;
  view.shape[dim1] = t->shape[dim2];
  view.shape[dim2] = t->shape[dim1];
  view.strides[dim1] = t->strides[dim2];
  view.strides[dim2] = t->strides[dim1];
  return share(out, &view);
}

bw_status bw_diagonal(bw_tensor *out, const bw_tensor *t, int64_t offset, int dim1, int dim2) {
  BW_TRY(bw_check_dim(t, dim1));
  BW_TRY(bw_check_dim(t, dim2));
  BW_REQUIRE(dim1 != dim2, "the two dimensions of a diagonal must differ");
  offset = bw_clamp(offset, -t->shape[dim1], t->shape[dim2]);
  int64_t row = bw_max(-offset, 0), column = bw_max(offset, 0);
  int64_t length = bw_min(t->shape[dim1] - row, t->shape[dim2] - column);
  bw_tensor view = *t;
  bw_narrow(&view, dim1, row, length);
  bw_narrow(&view, dim2, column, length);
  view.strides[dim1] += view.strides[dim2];
  bw_drop_dim(&view, dim2);
  bw_move_dim_last(&view, dim1 - (dim1 > dim2));
  return share(out, &view);
}

bw_status bw_flip(bw_tensor *out, const bw_tensor *t, int dim) {
  BW_TRY(bw_check_dim(t, dim));
  bw_tensor view = *t;
  if (bw_numel(t) > 0) view.data = bw_address(t, (t->shape[dim] - 1) * t->strides[dim]);
  view.strides[dim] = -t->strides[dim];
  return share(out, &view);
}

bw_status bw_expand(bw_tensor *out, const bw_tensor *t, int ndim, const int64_t *shape) {
  bw_tensor view = *t;
  BW_TRY(bw_broadcast_to(&view, "a tensor", ndim, shape));
  return share(out, &view);
}
