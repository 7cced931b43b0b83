#include "ops/counting.h"

#include "base/free_list.h"

bw_status bw_check_counted(const bw_tensor *x, const bw_tensor *weights, int dim) {
  if (dim != BW_ALL) BW_TRY(bw_check_dim(x, dim));
  if (!weights) return BW_OK;
  BW_REQUIRE(bw_same_shape(x, weights), "weights must have the shape %s, got %s",
             bw_show_shape(x->ndim, x->shape).text,
             bw_show_shape(weights->ndim, weights->shape).text);
  return bw_check_device("weights", weights, x->device);
}

bw_status bw_check_table(const char *cause, const bw_tensor *x, int dim, double cells) {
  for (int d = 0; dim != BW_ALL && d < x->ndim; d++)
    if (d != dim && x->shape[d] > 0) cells *= (double)x->shape[d];
  return bw_check_bin_limit(cause, cells);
}

bw_status bw_count(bw_tensor *table, const bw_axes *axes, const bw_tensor *x,
                   const bw_tensor *weights, int dim, bw_spill *spill) {
  bw_tensor views[BW_MAX_DIMS + 1];
  int view_count = axes->count + (weights != NULL);
  bw_borrow(&views[0], x);
  for (int k = 1; k < view_count; k++) views[k] = k < axes->count ? x[k] : *weights;
  for (int k = 0; k < view_count && dim != BW_ALL; k++) bw_move_dim_last(&views[k], dim);
  if (view_count == 1 && dim == BW_ALL) bw_follow_memory(&views[0]);

  int line_dims = dim == BW_ALL ? 0 : x->ndim - 1;
  int64_t shape[BW_MAX_DIMS];
  double bytes = sizeof(bw_wide);
  for (int d = 0; d < line_dims + axes->count; d++) {
    shape[d] = d < line_dims ? views[0].shape[d] : axes->axis[d - line_dims].bins;
    bytes *= (double)shape[d];
  }
  /* A table too large to be reused is in fresh pages, which the system clears as they are touched.
   */
  bool overwrite = bw_numel(x) > 0 && bytes <= BW_LARGEST_REUSED;
  BW_LOCAL(result);
  BW_TRY((overwrite ? bw_empty : bw_zeros)(&result, line_dims + axes->count, shape,
                                           weights ? BW_FLOAT64 : BW_INT64, x->device));

  bw_plan plan = {.axis_count = axes->count,
                  .axes = axes->axis,
                  .x = views,
                  .weights = weights ? &views[axes->count] : NULL,
                  .line_dims = line_dims,
                  .overwrite = overwrite,
                  .table = &result,
                  .spill = spill};
  if (bw_numel(x) > 0 && bw_numel(&result) > 0) BW_TRY(bw_backend_of(x)->count(&plan));
  return bw_give(table, &result);
}

bw_status bw_give_table(bw_tensor *out, bw_tensor *table, const bw_tensor *weights) {
  if (weights && weights->dtype == BW_FLOAT32) return bw_convert(out, table, BW_FLOAT32);
  return bw_give(out, table);
}
