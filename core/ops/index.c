/* Gather and search: the operations that pick elements by offsets or by a mask. */
#include "ops/ops.h"

bw_status bw_check_offsets(const char *name, const bw_tensor *offsets, const bw_tensor *t,
                           int dim) {
  BW_TRY(bw_check_dim(t, dim));
  BW_TRY(bw_check_device(name, offsets, t->device));
  BW_REQUIRE(bw_is_integer(offsets->dtype), "%s must have an integer dtype, got %s%s", name,
             bw_dtype_name(offsets->dtype),
             offsets->dtype == BW_BOOL ? "; nonzero gives the offsets of a mask" : "");
  bw_extremes found;
  BW_TRY(bw_find_extremes(&found, offsets));
  return bw_check_offsets_fit(name, &found, t->shape[dim]);
}

bw_status bw_check_index(const bw_tensor *t, const bw_tensor *index, int dim) {
  BW_TRY(bw_check_offsets("index", index, t, dim));
  BW_REQUIRE(index->ndim == t->ndim, "index must have the tensor's %d dimensions, got shape %s",
             t->ndim, bw_show_shape(index->ndim, index->shape).text);
  return BW_OK;
}

bw_tensor bw_line_starts(const bw_tensor *t, const bw_tensor *index, int dim) {
  bw_tensor lines = *t;
  lines.shape[dim] = index->shape[dim];
  lines.strides[dim] = 0;
  return lines;
}

static bw_status gather(bw_tensor *out, const bw_tensor *lines, int64_t stride,
                        const bw_tensor *index) {
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, lines->ndim, lines->shape, lines->dtype, lines->device));
  if (bw_numel(&result) > 0) BW_TRY(bw_backend_of(lines)->gather(&result, lines, stride, index));
  return bw_give(out, &result);
}

bw_status bw_take_along_axis(bw_tensor *out, const bw_tensor *t, const bw_tensor *index, int dim) {
  BW_TRY(bw_check_index(t, index, dim));
  bw_tensor views[] = {bw_line_starts(t, index, dim), *index};
  BW_REQUIRE(bw_broadcast(views, 2) == BW_OK, "index of shape %s does not broadcast with shape %s",
             bw_show_shape(index->ndim, index->shape).text, bw_show_shape(t->ndim, t->shape).text);
  return gather(out, &views[0], t->strides[dim], &views[1]);
}

bw_status bw_take(bw_tensor *out, const bw_tensor *t, const bw_tensor *index, int dim) {
  if (dim == BW_ALL) {
    BW_LOCAL(flat);
    BW_TRY(bw_reshape(&flat, t, 1, &(int64_t){bw_numel(t)}));
    return bw_take(out, &flat, index, 0);
  }
  BW_TRY(bw_check_offsets("index", index, t, dim));
  bw_tensor lines = *t, offsets = *index;
  lines.ndim = offsets.ndim = t->ndim - 1 + index->ndim;
  BW_REQUIRE(lines.ndim <= BW_MAX_DIMS, "the result would have %d dimensions, past the limit of %d",
             lines.ndim, BW_MAX_DIMS);
  /* Each of the two stands still along the other's dimensions. */
  for (int d = 0; d < lines.ndim; d++) {
    bool is_indexed = d >= dim && d < dim + index->ndim;
    int own = is_indexed ? d - dim : d < dim ? d : d + 1 - index->ndim;
    lines.shape[d] = offsets.shape[d] = (is_indexed ? index : t)->shape[own];
    lines.strides[d] = is_indexed ? 0 : t->strides[own];
    offsets.strides[d] = is_indexed ? index->strides[own] : 0;
  }
  return gather(out, &lines, t->strides[dim], &offsets);
}

bw_status bw_searchsorted_as(bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x,
                             bool right, bw_dtype dtype) {
  BW_REQUIRE(sorted->ndim == 1, "sorted must have one dimension, got shape %s",
             bw_show_shape(sorted->ndim, sorted->shape).text);
  BW_TRY(bw_check_device("sorted", sorted, x->device));
  BW_TRY(bw_check_dtype(dtype));
  bw_scalar length = bw_integer(sorted->shape[0]);
  BW_REQUIRE(bw_is_integer(dtype) && bw_fits(&length, dtype),
             "dtype must be an integer dtype that holds the length %s, got %s",
             bw_show_scalar(&length).text, bw_dtype_name(dtype));
  BW_LOCAL(wide);
  BW_LOCAL(result);
  BW_TRY(bw_as_contiguous(&wide, sorted, bw_widest(sorted->dtype)));
  BW_TRY(bw_empty(&result, x->ndim, x->shape, dtype, x->device));
  if (bw_numel(x) > 0) BW_TRY(bw_backend_of(x)->search(&result, &wide, x, right));
  return bw_give(out, &result);
}

bw_status bw_searchsorted(bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x, bool right) {
  return bw_searchsorted_as(out, sorted, x, right, BW_INT64);
}

static bw_status compress(bw_tensor *out, const bw_tensor *x, const bw_tensor *mask) {
  BW_LOCAL(total);
  BW_LOCAL(result);
  bw_scalar chosen;
  BW_TRY(bw_reduce(&total, BW_SUM, mask, BW_ALL));
  BW_TRY(bw_get(&chosen, &total, NULL));
  BW_TRY(bw_empty(&result, 1, &chosen.integer, x ? x->dtype : BW_INT64, mask->device));
  if (chosen.integer > 0) BW_TRY(bw_backend_of(mask)->compress(&result, x, mask));
  return bw_give(out, &result);
}

bw_status bw_masked_select(bw_tensor *out, const bw_tensor *t, const bw_tensor *mask) {
  BW_REQUIRE(mask->dtype == BW_BOOL, "mask must have the dtype bool, got %s",
             bw_dtype_name(mask->dtype));
  BW_TRY(bw_check_device("mask", mask, t->device));
  bw_tensor operands[] = {*t, *mask};
  BW_TRY(bw_broadcast(operands, 2));
  return compress(out, &operands[0], &operands[1]);
}

bw_status bw_nonzero(bw_tensor *out, const bw_tensor *t) {
  BW_LOCAL(mask);
  BW_TRY(bw_as_truths(&mask, t));
  return compress(out, NULL, &mask);
}
