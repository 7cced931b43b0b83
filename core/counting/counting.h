/* What the calls that count in one go share. Each uses a bw_hist on the stack. */
#pragma once

#include "axis/edges.h"
#include "hist/hist.h"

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
bw_status bw_count_ids(bw_tensor *table, bw_dtype dtype, const bw_tensor *x, int64_t low,
                       int64_t bins, const bw_tensor *weights, int dim, bw_spill *spill);

/* An axis for one call, and its edges. Both tensors are the holder's to release. */
typedef struct {
  union {
    bw_axis axis;
    bw_regular regular;
    bw_variable variable;
  };
  bw_tensor edges;    /* as the caller gets them, on the data's device */
  bw_tensor borrowed; /* by a variable axis */
} bw_binning;

/* How many bins `bins` asks for, once it is checked. */
bw_status bw_check_bins(int64_t *count, const bw_bins *bins);
bw_status bw_make_binning(bw_binning *out, const bw_tensor *x, const bw_bins *bins);
