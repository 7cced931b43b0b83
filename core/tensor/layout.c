/* Arithmetic on shapes and strides. Nothing here touches elements. */
#include <stdlib.h>

#include "tensor/tensor.h"

int64_t bw_numel(const bw_tensor *t) {
  int64_t count = 1;
  for (int d = 0; d < t->ndim; d++) count *= t->shape[d];
  return count;
}

bw_status bw_check_shape(int ndim, const int64_t *shape) {
  BW_REQUIRE(ndim >= 0 && ndim <= BW_MAX_DIMS, "shape must have at most %d dimensions, got %d",
             BW_MAX_DIMS, ndim);
  int64_t count = 1;
  for (int d = 0; d < ndim; d++) {
    BW_REQUIRE(shape[d] >= 0, "shape must not be negative, got %s",
               bw_show_shape(ndim, shape).text);
    bool overflows = __builtin_mul_overflow(count, bw_max(shape[d], 1), &count);
    BW_REQUIRE(!overflows && count <= BW_MAX_ELEMENTS,
               "shape %s is past the limit of 2^48 elements", bw_show_shape(ndim, shape).text);
  }
  return BW_OK;
}

bw_status bw_check_dim(const bw_tensor *t, int dim) {
  BW_REQUIRE(dim >= 0 && dim < t->ndim, "dim must be one of the %d dimensions, got %d", t->ndim,
             dim);
  return BW_OK;
}

bw_status bw_check_device(const char *name, const bw_tensor *t, int device) {
  BW_REQUIRE(t->device == device, "%s must be on the device %s, as the other tensors are, got %s",
             name, bw_show_device(device).text, bw_show_device(t->device).text);
  return BW_OK;
}

bool bw_same_shape(const bw_tensor *a, const bw_tensor *b) {
  if (a->ndim != b->ndim) return false;
  for (int d = 0; d < a->ndim; d++)
    if (a->shape[d] != b->shape[d]) return false;
  return true;
}

bool bw_is_same_view(const bw_tensor *a, const bw_tensor *b) {
  return a->data == b->data && a->dtype == b->dtype && bw_same_shape(a, b) &&
         memcmp(a->strides, b->strides, (size_t)a->ndim * sizeof *a->strides) == 0;
}

bw_status bw_check_same_points(const bw_tensor *x, const bw_tensor *first) {
  BW_REQUIRE(bw_same_shape(x, first), "every x must have one shape, got %s and %s",
             bw_show_shape(first->ndim, first->shape).text, bw_show_shape(x->ndim, x->shape).text);
  return bw_check_device("every x", x, first->device);
}

bool bw_is_contiguous(const bw_tensor *t) {
  bw_tensor flat = bw_merged(t);
  return flat.ndim == 1 && flat.strides[0] == 1;
}

void bw_reach(const bw_tensor *t, int64_t *lowest, int64_t *highest) {
  *lowest = *highest = 0;
  for (int d = 0; d < t->ndim; d++)
    *(t->strides[d] < 0 ? lowest : highest) += bw_max(t->shape[d] - 1, 0) * t->strides[d];
}

bool bw_may_overlap(const bw_tensor *a, const bw_tensor *b) {
  if (a->device != b->device || bw_numel(a) == 0 || bw_numel(b) == 0) return false;
  int64_t a_low, a_high, b_low, b_high;
  bw_reach(a, &a_low, &a_high);
  bw_reach(b, &b_low, &b_high);
  return (uintptr_t)bw_address(a, a_low) < (uintptr_t)bw_address(b, b_high + 1) &&
         (uintptr_t)bw_address(b, b_low) < (uintptr_t)bw_address(a, a_high + 1);
}

void bw_set_row_major(bw_tensor *view, int ndim, const int64_t *shape) {
  int64_t stride = 1;
  view->ndim = ndim;
  for (int d = ndim - 1; d >= 0; d--) {
    view->shape[d] = shape[d];
    view->strides[d] = stride;
    stride *= bw_max(shape[d], 1);
  }
}

static void swap_with_next(bw_tensor *view, int d) {
  int64_t length = view->shape[d], stride = view->strides[d];
  view->shape[d] = view->shape[d + 1];
  view->strides[d] = view->strides[d + 1];
  view->shape[d + 1] = length;
  view->strides[d + 1] = stride;
}

void bw_move_dim_last(bw_tensor *view, int dim) {
  for (int d = dim; d + 1 < view->ndim; d++) swap_with_next(view, d);
}

void bw_move_last_dim(bw_tensor *view, int dim) {
  for (int d = view->ndim - 2; d >= dim; d--) swap_with_next(view, d);
}

void bw_drop_dim(bw_tensor *view, int dim) {
  bw_move_dim_last(view, dim);
  view->ndim--;
}

void bw_narrow(bw_tensor *view, int dim, int64_t start, int64_t length) {
  view->shape[dim] = length;
  if (bw_numel(view) > 0) view->data = bw_address(view, start * view->strides[dim]);
}

void bw_follow_memory(bw_tensor *view) {
  if (bw_numel(view) == 0) return;
  for (int d = 0; d < view->ndim; d++) {
    if (view->strides[d] < 0) {
      view->data = bw_address(view, (view->shape[d] - 1) * view->strides[d]);
      view->strides[d] = -view->strides[d];
    }
    for (int e = d - 1; e >= 0 && view->strides[e] < view->strides[e + 1]; e--)
      swap_with_next(view, e);
  }
}

void bw_merge_dims(bw_tensor *view, const bw_tensor *t, int first, int end) {
  int kept = 0;
  bool empty = false;
  view->shape[0] = view->strides[0] = 1;
  for (int d = first; d < end; d++) {
    empty = empty || t->shape[d] == 0;
    if (t->shape[d] == 1) continue;
    if (kept > 0 && view->strides[kept - 1] == t->shape[d] * t->strides[d])
      view->shape[kept - 1] *= t->shape[d];
    else
      view->shape[kept++] = t->shape[d];
    view->strides[kept - 1] = t->strides[d];
  }
  view->ndim = kept > 0 ? kept : 1;
  if (empty) bw_set_row_major(view, 1, &(int64_t){0});
  view->data = t->data;
  view->storage = t->storage;
  view->dtype = t->dtype;
  view->device = t->device;
}

bw_status bw_broadcast_to(bw_tensor *view, const char *name, int ndim, const int64_t *shape) {
  BW_TRY(bw_check_shape(ndim, shape));
  int added = ndim - view->ndim;
  bool fits = added >= 0;
  for (int d = 0; fits && d < view->ndim; d++)
    fits = view->shape[d] == 1 || view->shape[d] == shape[d + added];
  BW_REQUIRE(fits, "%s of shape %s cannot be broadcast to shape %s", name,
             bw_show_shape(view->ndim, view->shape).text, bw_show_shape(ndim, shape).text);
  for (int d = ndim - 1; d >= 0; d--) {
    bool kept = d >= added && view->shape[d - added] == shape[d];
    view->strides[d] = kept ? view->strides[d - added] : 0;
    view->shape[d] = shape[d];
  }
  view->ndim = ndim;
  return BW_OK;
}

bw_status bw_broadcast(bw_tensor *views, int count) {
  int ndim = 0;
  int64_t shape[BW_MAX_DIMS];
  for (int k = 0; k < count; k++) ndim = (int)bw_max(ndim, views[k].ndim);
  for (int d = 0; d < ndim; d++) {
    shape[d] = 1;
    for (int k = 0; k < count && shape[d] == 1; k++) {
      int own = d - (ndim - views[k].ndim);
      if (own >= 0) shape[d] = views[k].shape[own];
    }
  }
  for (int k = 0; k < count; k++) BW_TRY(bw_broadcast_to(&views[k], "an operand", ndim, shape));
  return BW_OK;
}
