/* For the operations that work on each line along a dimension. */
#include "ops/ops.h"

bw_tensor bw_beside_lines(const bw_tensor *results, int dim) {
  bw_tensor view = *results;
  if (dim == BW_ALL) return view;
  view.shape[view.ndim] = view.strides[view.ndim] = 1;
  view.ndim++;
  bw_move_last_dim(&view, dim);
  return view;
}

bw_status bw_lines_along(bw_tensor *lines, const bw_tensor *t, int dim, bw_dtype dtype) {
  bw_tensor moved = *t;
  if (dim != BW_ALL) {
    BW_TRY(bw_check_dim(t, dim));
    bw_move_dim_last(&moved, dim);
  }
  BW_TRY(bw_as_contiguous(lines, &moved, dtype));
  if (dim == BW_ALL) bw_set_row_major(lines, 1, &(int64_t){bw_numel(t)});
  return BW_OK;
}

bw_status bw_empty_lines(bw_tensor *out, const bw_tensor *lines, int64_t length, bw_dtype dtype) {
  bw_tensor like = *lines;
  like.shape[like.ndim - 1] = length;
  return bw_empty(out, like.ndim, like.shape, dtype, like.device);
}

bw_status bw_restore_dim(bw_tensor *out, const bw_tensor *lines, int dim, bw_dtype dtype) {
  bw_tensor moved = *lines;
  if (dim != BW_ALL) bw_move_last_dim(&moved, dim);
  return bw_as_contiguous(out, &moved, dtype);
}
