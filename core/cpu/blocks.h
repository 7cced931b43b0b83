/* The one strided loop. Any tensor is read and written as contiguous blocks of any dtype, in
 * row-major order, through buffers that stay in L1. Pass tensors through bw_merged first. */
#pragma once

#include "cpu/kernels.h"
#include "tensor/tensor.h"

typedef struct {
  _Alignas(64) bw_wide values[BW_BLOCK];
} bw_block;

static inline int bw_block_length(int64_t start, int64_t end) {
  return (int)bw_min(BW_BLOCK, end - start);
}

/* Whether t's own memory serves as blocks of `as`, which may then be of any length. */
static inline bool bw_is_direct(const bw_tensor *t, bw_dtype as) {
  return t->dtype == as && t->ndim == 1 && t->strides[0] == 1;
}

const void *bw_read_indirect(const bw_tensor *t, int64_t start, int64_t n, bw_dtype as,
                             bw_block *buffer);

/* The n elements from `start`, in t's own memory or in `buffer`. */
static inline const void *bw_read(const bw_tensor *t, int64_t start, int64_t n, bw_dtype as,
                                  bw_block *buffer) {
  return bw_is_direct(t, as) ? bw_address(t, start) : bw_read_indirect(t, start, n, as, buffer);
}

/* Where to compute a block that bw_write will then be given. */
static inline void *bw_destination(const bw_tensor *t, int64_t start, bw_dtype as,
                                   bw_block *buffer) {
  return bw_is_direct(t, as) ? (void *)bw_address(t, start) : buffer;
}

void bw_write(const bw_tensor *t, int64_t start, int64_t n, bw_dtype from, const void *values);

/* The offsets from t->data of the n elements from `start`. */
void bw_block_offsets(const bw_tensor *t, int64_t start, int n, int64_t *offsets);

/* The block after the one at `start`. */
static inline bw_lookahead bw_look_ahead(const bw_tensor *t, int64_t start) {
  int64_t step = t->ndim == 1 ? t->strides[0] * bw_size_of(t->dtype) : 0;
  return (bw_lookahead){(uintptr_t)t->data + (uintptr_t)((start + BW_BLOCK) * step),
                        (uintptr_t)step};
}
