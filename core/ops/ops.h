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
bw_status bw_find_extremes(bw_extremes *found, const bw_tensor *t);
/* Writes one element in host memory, unless an integer dtype cannot hold the value. */
bw_status bw_store_scalar(void *element, bw_dtype dtype, const bw_scalar *value);
/* A tensor of no dimensions. */
bw_status bw_constant(bw_tensor *out, bw_scalar value, bw_dtype dtype, int device);
/* `source` in t's dtype and in memory that writing to t leaves alone. */
bw_status bw_prepare_source(bw_tensor *out, const bw_tensor *source, const bw_tensor *t);

/* t times a number, in float64. */
bw_status bw_scale(bw_tensor *out, const bw_tensor *t, double factor);

/* Checks that an argument holds offsets along `dim` of t. */
bw_status bw_check_offsets(const char *name, const bw_tensor *offsets, const bw_tensor *t, int dim);
/* Checks an index that has t's number of dimensions, and offsets along `dim`. */
bw_status bw_check_index(const bw_tensor *t, const bw_tensor *index, int dim);
/* Checks the arguments of a call that puts elements in `groups` by their ids. */
bw_status bw_check_groups(const bw_tensor *ids, int64_t groups);
/* For each index, the first element of the line along `dim` that it indexes. */
bw_tensor bw_line_starts(const bw_tensor *t, const bw_tensor *index, int dim);

/* Sums or means in `type`, which is int64 or float64. An overflow is not noticed. */
bw_status bw_add_up(bw_tensor *out, bw_reduction reduction, bw_dtype type, const bw_tensor *t,
                    int dim);

static inline bw_dtype bw_mean_dtype(const bw_tensor *t, int dim) {
  return dim != BW_ALL && bw_is_float(t->dtype) ? t->dtype : BW_FLOAT64;
}

/* The greatest absolute value, NaN left out, or 0 if there is none. */
bw_status bw_largest_size(double *size, const bw_tensor *t);
/* Whether a sum of `length` of these integers could pass int64. */
bw_status bw_sums_could_wrap(bool *could_wrap, const bw_tensor *terms, int64_t length);
/* Refuses int64 results that are far from the same results in float64. `what` is "sum" or
 * "product". */
bw_status bw_check_not_wrapped(const char *what, const bw_tensor *results,
                               const bw_tensor *estimates);
/* The same for the gap between one result and its estimate. */
bw_status bw_check_gap(const char *what, double gap);

static inline bw_status bw_check_ddof(double ddof) {
  BW_REQUIRE(isfinite(ddof), "ddof must be finite, got %s", bw_show_real(ddof).text);
  return BW_OK;
}

/* Dividing by this makes any value so small that no sum of squares overflows. */
#define BW_SHRINKING 0x1p600

/* Gives a float64 for each line along `dim`. */
typedef bw_status bw_line_statistic(bw_tensor *out, const bw_tensor *t, int dim, double ddof);
/* Calls `find`, and again on smaller values for any line that has overflowed. Multiplying the
 * values by c must multiply the statistic by c to the power `degree`. */
bw_status bw_without_overflow(bw_tensor *out, bw_line_statistic *find, int degree,
                              const bw_tensor *t, int dim, double ddof);

/* A view of one result for each line along `dim`, which broadcasts against the lines. */
bw_tensor bw_beside_lines(const bw_tensor *results, int dim);
/* t with `dim` last, or flattened for BW_ALL, contiguous and in `dtype`. */
bw_status bw_lines_along(bw_tensor *lines, const bw_tensor *t, int dim, bw_dtype dtype);
/* A tensor with a line of `length` for each of `lines`. */
bw_status bw_empty_lines(bw_tensor *out, const bw_tensor *lines, int64_t length, bw_dtype dtype);
/* `lines` with their last dimension moved to `dim`, contiguous and in `dtype`. */
bw_status bw_restore_dim(bw_tensor *out, const bw_tensor *lines, int dim, bw_dtype dtype);
