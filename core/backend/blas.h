/* How CBLAS and cuBLAS are told where the elements of a matrix lie. */
#pragma once

#include "base/inline.h"
#include "binwise.h"

typedef struct {
  bool is_transposed; /* its columns are contiguous, and not its rows */
  /* The distance between contiguous rows or columns, or 0 if BLAS cannot read the matrix. */
  int leading;
} bw_blas_layout;

/* Gives the layout of t's last two dimensions, whose lengths must fit an int. */
static inline bw_blas_layout bw_layout_for_blas(const bw_tensor *t) {
  bw_blas_layout layout = {false, 0};
  for (int turned = 0; turned < 2 && layout.leading == 0; turned++) {
    int inner = t->ndim - 1 - turned, outer = t->ndim - 2 + turned;
    int64_t length = t->shape[inner], gap = t->shape[outer] == 1 ? length : t->strides[outer];
    layout.is_transposed = turned;
    if ((length == 1 || t->strides[inner] == 1) && gap >= length && gap <= INT32_MAX)
      layout.leading = (int)gap;
  }
  return layout;
}
