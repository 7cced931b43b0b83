/* Turning edges into a back end's axis. Mixed dtypes and closed ends are all settled here. */
#pragma once

#include "ops/ops.h"

typedef struct {
  bool closed_right, include_end;
} bw_closure;

#define BW_HISTOGRAM_CLOSURE ((bw_closure){.include_end = true})

/* Succeeds where arithmetic alone can place every value of `dtype` among the spacing's edges,
 * rounded to `edge_dtype`. */
bool bw_try_regular_axis(bw_axis *axis, const bw_spacing *spacing, bw_dtype edge_dtype,
                         bw_closure closure, bw_dtype dtype);

/* Gives a regular axis a cheaper formula for its edges, if one is seen to give every edge and
 * there are enough `values` to pay for looking. */
void bw_try_split_edges(bw_axis *axis, int64_t values);

/* `edges` are bins + 1 values of the dtype `edge_type`, int64 or float64. `values` says how many
 * will be counted, which decides how fine a grid is worth building. */
bw_status bw_make_grid_axis(bw_axis *axis, const bw_wide *edges, bw_dtype edge_type, int64_t bins,
                            bw_closure closure, bw_dtype dtype, int64_t values);

/* The axes of one plan, which own their grids. */
typedef struct {
  int count;
  bw_axis axis[BW_MAX_DIMS];
} bw_axes;

void bw_free_axes(bw_axes *axes);

#define BW_LOCAL_AXES(name)                                                                        \
  __attribute__((cleanup(bw_free_axes))) bw_axes name;                                             \
  (name).count = 0

/* float32 for the dtypes that it holds exactly and that get float32 edges, otherwise float64. */
static inline bw_dtype bw_edge_dtype(bw_dtype dtype) {
  return bw_is_float(dtype) && dtype != BW_FLOAT64 ? BW_FLOAT32 : BW_FLOAT64;
}
