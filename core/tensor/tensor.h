/* Tensors inside the library.
 *
 * A bw_tensor copied by assignment is a borrowed view: it costs no reference, must not outlive the
 * original, and is never released. The layout functions edit such views in place. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "tensor/dtype.h"

/* Keeps every count of elements or bytes far from overflow, and exact as a Lua number. */
#define BW_MAX_ELEMENTS ((int64_t)1 << 48)

/* Declares a tensor that is released when its scope ends, so that BW_TRY may return anywhere. */
#define BW_LOCAL(name)                                                                             \
  __attribute__((cleanup(bw_release))) bw_tensor name;                                             \
  (name).storage = NULL

/* As `*view = *t`, but without the unused dimensions, which would slow a small call. */
static inline void bw_borrow(bw_tensor *view, const bw_tensor *t) {
  if (t->ndim != 1) {
    *view = *t;
    return;
  }
  memcpy(view, t, offsetof(bw_tensor, shape[1]));
  view->strides[0] = t->strides[0];
}

/* A borrowed view of an array in host memory. */
static inline bw_tensor bw_host_view(void *data, bw_dtype dtype, int64_t length) {
  return (bw_tensor){.data = data,
                     .storage = NULL,
                     .dtype = dtype,
                     .device = BW_CPU,
                     .ndim = 1,
                     .shape = {length},
                     .strides = {1}};
}

/* Hands a local tensor over as a result. */
static inline bw_status bw_give(bw_tensor *out, bw_tensor *local) {
  bw_borrow(out, local);
  local->storage = NULL;
  return BW_OK;
}

static inline char *bw_address(const bw_tensor *t, int64_t offset) {
  return (char *)t->data + offset * bw_size_of(t->dtype);
}

static inline int64_t bw_inner_step(const bw_tensor *t) { return llabs(t->strides[t->ndim - 1]); }

/* The offset of the element that comes `position`th in row-major order. */
BW_INLINE int64_t bw_offset_at(const bw_tensor *t, int64_t position) {
  int64_t offset = 0;
  for (int d = t->ndim - 1; d > 0; d--) {
    offset += position % t->shape[d] * t->strides[d];
    position /= t->shape[d];
  }
  return t->ndim > 0 ? offset + position * t->strides[0] : 0;
}

bw_status bw_check_shape(int ndim, const int64_t *shape);
bw_status bw_check_dim(const bw_tensor *t, int dim);
/* `name` is the argument that t was given as. */
bw_status bw_check_device(const char *name, const bw_tensor *t, int device);
/* Checks that two columns of points have one shape and one device. */
bw_status bw_check_same_points(const bw_tensor *x, const bw_tensor *first);
bw_status bw_check_writable(const bw_tensor *t);

/* These hold for every view of t's storage. */
void bw_forbid_writing(const bw_tensor *t);
bool bw_is_read_only(const bw_tensor *t);
/* Another library may have work queued on it until the end. */
void bw_note_export(const bw_tensor *t);

bool bw_same_shape(const bw_tensor *a, const bw_tensor *b);
/* Whether the two have the same elements in the same places. */
bool bw_is_same_view(const bw_tensor *a, const bw_tensor *b);
bool bw_is_contiguous(const bw_tensor *t);
/* Whether the spans of memory that the two reach intersect. */
bool bw_may_overlap(const bw_tensor *a, const bw_tensor *b);
/* The offsets of the lowest and highest element. */
void bw_reach(const bw_tensor *t, int64_t *lowest, int64_t *highest);

void bw_set_row_major(bw_tensor *view, int ndim, const int64_t *shape);
void bw_drop_dim(bw_tensor *view, int dim);
void bw_move_dim_last(bw_tensor *view, int dim);
/* Undoes that. */
void bw_move_last_dim(bw_tensor *view, int dim);
/* Keeps `length` positions along `dim`, from `start`. */
void bw_narrow(bw_tensor *view, int dim, int64_t start, int64_t length);
/* Reorders the elements to follow memory, for work that does not depend on their order. */
void bw_follow_memory(bw_tensor *view);
/* Dimensions `first` up to `end` of t, in the same element order, merged into as few as can be
 * and at least one. */
void bw_merge_dims(bw_tensor *view, const bw_tensor *t, int first, int end);

static inline bw_tensor bw_merged(const bw_tensor *t) {
  bw_tensor view;
  bw_merge_dims(&view, t, 0, t->ndim);
  return view;
}

/* Expands a view to a shape by NumPy's rule. */
bw_status bw_broadcast_to(bw_tensor *view, const char *name, int ndim, const int64_t *shape);
/* Expands `count` views to their common shape. */
bw_status bw_broadcast(bw_tensor *views, int count);
