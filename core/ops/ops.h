/* What the operations share. Each checks its arguments, sizes its result and calls a back end. */
#pragma once

#include "backend/backend.h"
#include "tensor/scalar.h"
#include "tensor/tensor.h"

/* A contiguous copy with no check that the values fit. */
bw_status bw_convert(bw_tensor *out, const bw_tensor *t, bw_dtype dtype);
/* The same, but t itself where that already is contiguous and of that dtype. */
bw_status bw_as_contiguous(bw_tensor *out, const bw_tensor *t, bw_dtype dtype);
/* t as bool, with no copy if it already is. */
bw_status bw_as_truths(bw_tensor *out, const bw_tensor *t);
/* Leaves out the expanded dimensions from `first` on, which add nothing to an extreme. */
void bw_drop_repeats(bw_tensor *view, int first);
/* A tensor of no dimensions. */
bw_status bw_constant(bw_tensor *out, bw_scalar value, bw_dtype dtype, int device);
/* `source` in t's dtype and in memory that writing to t leaves alone. */
bw_status bw_prepare_source(bw_tensor *out, const bw_tensor *source, const bw_tensor *t);

/* t with `dim` last, or flattened for BW_ALL, contiguous and in `dtype`. */
bw_status bw_lines_along(bw_tensor *lines, const bw_tensor *t, int dim, bw_dtype dtype);
/* A tensor with a line of `length` for each of `lines`. */
bw_status bw_empty_lines(bw_tensor *out, const bw_tensor *lines, int64_t length, bw_dtype dtype);
/* `lines` with their last dimension moved to `dim`, contiguous and in `dtype`. */
bw_status bw_restore_dim(bw_tensor *out, const bw_tensor *lines, int dim, bw_dtype dtype);
