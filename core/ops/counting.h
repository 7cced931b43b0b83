/* The steps that the counting operations share. */
#pragma once

#include "ops/axis.h"

/* Checks `weights` (or NULL) and `dim` against x. */
bw_status bw_check_counted(const bw_tensor *x, const bw_tensor *weights, int dim);
/* Checks the bin limit for one table of `cells` for each line of x along `dim`. */
bw_status bw_check_table(const char *cause, const bw_tensor *x, int dim, double cells);

/* Counts into a new table of int64 counts or float64 sums. `x` has one tensor for each axis. */
bw_status bw_count(bw_tensor *table, const bw_axes *axes, const bw_tensor *x,
                   const bw_tensor *weights, int dim, bw_spill *spill);
/* The table in the dtype that the caller gets: float32 for float32 weights. */
bw_status bw_give_table(bw_tensor *out, bw_tensor *table, const bw_tensor *weights);

/* How many bins `bins` asks for, once it is checked. */
bw_status bw_check_bins(int64_t *count, const bw_bins *bins);
/* The edges for x, on its device, and unless `axis` is NULL the axis that counts by them. */
bw_status bw_make_edges(bw_tensor *edges, bw_axis *axis, const bw_tensor *x, const bw_bins *bins);

/* The finite ends of some equal bins. A range of one point has yet to be widened. */
typedef struct {
  double lo, hi;
  bool is_point;
} bw_range;

/* Fills a 1-D float32 or float64 host tensor, reading the ends as the shortest decimals that
 * `range_dtype` rounds to them. Says whether the edges came out finite and distinct. */
bool bw_write_decimal_edges(const bw_tensor *edges, bw_range range, bw_dtype range_dtype);

/* Divides a table, whose last dimensions are the axes of `edges`, by its total and cell sizes. */
bw_status bw_density(bw_tensor *out, const bw_tensor *table, int axis_count,
                     const bw_tensor *edges);
