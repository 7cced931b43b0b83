/* What the calls that count in one go share. Each uses a bw_hist on the stack. */
#pragma once

#include "axis/edges.h"
#include "hist/lazy_points.h"

/* The points of one call. With expressions, `x` and `weights` are only their outlines. */
typedef struct {
  const bw_tensor *x; /* one for each axis, and then any samples */
  const bw_tensor *weights;
  const bw_lazy_points *lazy; /* NULL for tensors */
} bw_input;

/* The input borrows the outlines. */
bw_status bw_lazy_input(bw_input *input, bw_outlines *outlines, const bw_lazy_points *points,
                        int count);
/* Values of the dtype of column k that have its extremes: the tensor itself, or for an expression
 * just those, in host memory. */
bw_status bw_values_for_range(bw_tensor *values, const bw_input *input, int k, int dim);
/* bw_count_once, for either kind of input. */
bw_status bw_count_input(bw_tensor *counts, bw_dtype dtype, bw_hist *h, const bw_input *input,
                         int dim, bw_spill *spill);
/* Fills a local histogram with expressions. It gets the flow of h, and copies of its axes, each of
 * which is a bw_local_axis. */
bw_status bw_fill_once(bw_hist *filled, const bw_hist *h, const bw_cell_kind *cell,
                       const bw_input *input, const bw_lazy_points *points);

/* Checks the bin limit for one table of `cells` for each line of x along `dim`. */
static inline bw_status bw_check_table(const char *cause, const bw_tensor *x, int dim,
                                       double cells) {
  for (int d = 0; dim != BW_ALL && d < x->ndim; d++)
    if (d != dim && x->shape[d] > 0) cells *= (double)x->shape[d];
  return bw_check_bin_limit(cause, cells);
}

/* The dtype of the counts that the caller gets. */
static inline bw_dtype bw_counts_dtype(const bw_tensor *weights) {
  return !weights ? BW_INT64 : weights->dtype == BW_FLOAT32 ? BW_FLOAT32 : BW_FLOAT64;
}

/* A table for the `bins` ids from `low`. Nothing is checked. */
bw_status bw_count_ids(bw_tensor *table, bw_dtype dtype, const bw_input *input, int64_t low,
                       int64_t bins, int dim, bw_spill *spill);

/* An axis for one call, and its edges. Both tensors are the holder's to release. */
typedef struct {
  bw_local_axis local;
  bw_tensor edges;    /* as the caller gets them, on the data's device */
  bw_tensor borrowed; /* by a variable axis */
} bw_binning;

/* How many bins `bins` asks for, once it is checked. */
bw_status bw_check_bins(int64_t *count, const bw_bins *bins);
/* For column k of the input. */
bw_status bw_make_binning(bw_binning *out, const bw_input *input, int k, int dim,
                          const bw_bins *bins);
