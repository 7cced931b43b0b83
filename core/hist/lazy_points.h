/* Filling histograms with points that are expressions. */
#pragma once

#include "expr/pass.h"
#include "hist/hist.h"

/* Views that stand for the expressions of some points in the checks of tensors. */
typedef struct {
  bw_tensor x[BW_MAX_DIMS + 1], weights_view;
  const bw_tensor *weights; /* or NULL */
} bw_outlines;

/* Outlines of `count` columns and any weights. One with no dimensions gets the shape of the others,
 * and one of constants gets their device. */
bw_status bw_outline_points(bw_outlines *out, const bw_lazy_points *points, int count);

/* One histogram's share of a pass. */
typedef struct {
  bw_hist *h;
  const bw_lazy_points *points;
  const bw_cell_kind *cell; /* that h has afterwards */
  bw_output *x, *weights;   /* which is NULL if there are none */
  int owner;                /* the first fill of the same histogram */
  bool is_bundled;
} bw_lazy_fill;

/* ---- Fusing: counting in the kernel that computes the columns, where the back end can ---- */

/* The back end has count_program, and there are rows. If it `is_done`, `counted` has a histogram of
 * what each fill has added. They start zeroed, and are the caller's to release in any case. */
bw_status bw_count_fused(bool *is_done, bw_hist *counted, const bw_pass *pass,
                         const bw_lazy_fill *fills, int count);

/* ---- Bundles: fills that differ only in their weights, and so locate their points once ---- */

typedef struct {
  int count;
  const bw_lazy_fill *fills[BW_MOST_WEIGHTS];
} bw_bundle;

/* `bundles` has room for as many as there are fills. Returns how many it has found. */
int bw_find_bundles(bw_bundle *bundles, bw_lazy_fill *fills, int count, const bw_backend *backend);
/* A bundle's sums, all 0. */
bw_status bw_new_bundle_sums(bw_tensor *sums, const bw_bundle *bundle);
/* Adds a batch to the sums of each bundle. `matrix` is scratch, which starts released. */
bw_status bw_count_bundles(const bw_tensor *sums, const bw_bundle *bundles, int count,
                           const bw_tensor *columns, bw_tensor *matrix);
/* A borrowed histogram of what fill k of a bundle has counted. */
bw_hist bw_view_of_bundled(const bw_bundle *bundle, const bw_tensor *sums, int k);
