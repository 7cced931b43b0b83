/* Axes whose bins lie between edges: the rule that they share, and the built-in kinds. */
#pragma once

#include "axis/axis.h"
#include "axis/spacing.h"

static inline double bw_real_edge(const bw_axis *axis, int64_t i) {
  bw_wide edge = axis->kind->edge(axis, i);
  return axis->edge_dtype == BW_INT64 ? (double)edge.integer : edge.real;
}

/* The binning rule. A value that equals edge k is in the bin below it if this says so, and
 * otherwise in the bin above. Every method of finding a bin takes it from here. */
static inline bool bw_edge_is_in_bin_below(const bw_axis *axis, int64_t k) {
  if (axis->flags == BW_CLOSED_OUTWARD) return !signbit(bw_real_edge(axis, k));
  bool closed_right = axis->flags & BW_CLOSED_RIGHT;
  bool is_included_end = !(axis->flags & BW_OPEN_END) && k == (closed_right ? 0 : axis->bins);
  return closed_right != is_included_end;
}

/* float32 for the dtypes that it holds exactly and that get float32 edges, otherwise float64. */
static inline bw_dtype bw_edge_dtype(bw_dtype dtype) {
  return bw_is_float(dtype) && dtype != BW_FLOAT64 ? BW_FLOAT32 : BW_FLOAT64;
}

/* `what` is the thing that needs edges. */
bw_status bw_check_has_edges(const bw_axis *axis, const char *what);
/* Checks that the bins of `other` can be added to those of `axis`, which is number k of `count`.
 * Rounding does not prevent that, and neither does BW_OPEN_END. */
bw_status bw_check_same_bins(const bw_axis *axis, const bw_axis *other, int k, int count);
/* An axis of `bins` bins that does not grow, on the edges whose increasing numbers are `kept`. On a
 * category axis those must be neighbours. */
bw_status bw_subset_axis(const bw_axis **out, const bw_axis *axis, const int64_t *kept,
                         int64_t bins);

/* ---- For the table of a kind with edges ---- */

/* Its `index`: a binary search. */
void bw_search_edges(const bw_axis *axis, bw_dtype type, const bw_wide *values, int n,
                     uint32_t *slots);
/* Its `prepare`, for any edges. */
bw_status bw_prepare_lookup(bw_prepared_axis *prepared, const bw_axis *axis,
                            const bw_workload *load);
/* The same where a formula gives all its edges but the last. That is faster, if its error can be
 * bounded. */
bw_status bw_prepare_by_formula(bw_prepared_axis *prepared, const bw_axis *axis,
                                const bw_edge_formula *formula, const bw_workload *load);
/* The same for integer values, where it has one bin for each integer from `low`. */
void bw_prepare_ids(bw_prepared_axis *prepared, int64_t low, int64_t bins, bw_dtype dtype);

/* ---- The built-in kinds. These calls make them on the stack, and check nothing. ---- */

typedef struct {
  bw_axis axis;
  bw_spacing spacing;
} bw_regular;

typedef struct {
  bw_axis axis;
  const bw_wide *edges;
} bw_variable;

typedef struct {
  bw_axis axis;
  int64_t low;
} bw_integers;

/* Any of those, so that one can be copied without knowing which it is. */
typedef union {
  bw_axis axis;
  bw_regular regular;
  bw_variable variable;
  bw_integers integers;
} bw_local_axis;

bw_regular bw_local_regular(const bw_spacing *spacing, int flags);
/* It borrows the edges, which must not decrease. */
bw_variable bw_local_variable(const bw_wide *edges, bw_dtype edge_dtype, int64_t bins, int flags);
bw_integers bw_local_integers(int64_t low, int64_t bins);

/* For any kind whose struct starts with a bw_variable: its `edge`, and a bw_copy_axis with room for
 * the `edges`, which the caller has yet to write. */
bw_wide bw_stored_edge(const bw_axis *axis, int64_t i);
bw_status bw_copy_with_edges(const bw_axis **out, bw_wide **edges, const bw_variable *local,
                             size_t bytes);

extern const bw_axis_kind bw_circular_kind, bw_exponential_kind;
/* An exponential axis with its scale lowered by this many steps, or as far as it goes. */
bw_status bw_coarser_axis(const bw_axis **out, const bw_axis *axis, int steps);
