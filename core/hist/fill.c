/* Filling a histogram with tensors of points. */
#include "hist/hist.h"

bw_status bw_check_points(const bw_tensor *x, int count, const bw_tensor *weights) {
  for (int k = 1; k < count; k++) {
    BW_REQUIRE(bw_same_shape(&x[k], x), "every x must have one shape, got %s and %s",
               bw_show_shape(x->ndim, x->shape).text, bw_show_shape(x[k].ndim, x[k].shape).text);
    BW_TRY(bw_check_device("every x", &x[k], x->device));
  }
  return bw_check_counted(x, weights, BW_ALL);
}

static bw_status grow_to_hold(bw_hist *h, int k, const bw_tensor *x) {
  BW_LOCAL(on_host);
  BW_LOCAL(values);
  BW_TRY(bw_to_device(&on_host, x, BW_CPU));
  BW_TRY(bw_as_contiguous(&values, &on_host, bw_widest(x->dtype)));
  const bw_axis *grown;
  BW_TRY(h->axes[k]->kind->grow(&grown, h->axes[k], values.dtype, values.data, bw_numel(x)));
  return bw_grow_axis(h, k, grown);
}

static bw_status count_with_unit_weights(const bw_hist *h, const bw_tensor *x) {
  BW_LOCAL(one);
  BW_TRY(bw_constant(&one, bw_real(1), BW_FLOAT64, x->device));
  bw_tensor ones = one;
  BW_TRY(bw_broadcast_to(&ones, "weights", x->ndim, x->shape));
  return bw_count_into(h, x, &ones);
}

/* Counting cannot notice an overflow, but merging can. */
static bw_status fill_by_merging(bw_hist *h, const bw_tensor *x) {
  BW_LOCAL_HIST(more);
  bw_share_hist(&more, h);
  more.entries = 0;
  BW_TRY(bw_renew_table(&more, h->table.cell, x->device));
  BW_TRY(bw_hist_fill(&more, x, NULL));
  return bw_hist_merge(h, &more);
}

bw_status bw_hist_fill(bw_hist *h, const bw_tensor *x, const bw_tensor *weights) {
  BW_TRY(bw_check_points(x, bw_values_per_point(h), weights));
  const bw_cell_kind *cell = h->table.cell;
  if (weights && !cell->takes_weights) cell = cell->with_weights;
  BW_REQUIRE(cell, "weights cannot be given to %s cells", h->table.cell->name);
  BW_REQUIRE(cell->merges_by_adding || x->device == BW_CPU,
             "%s cells can be filled only on the CPU", cell->name);
  uint64_t entries = bw_more_entries(h->entries, (uint64_t)bw_numel(x));
  if (bw_could_overflow(cell, entries)) return fill_by_merging(h, x);

  BW_LOCAL_HIST(filled);
  bw_share_hist(&filled, h);
  BW_TRY(bw_convert_hist(&filled, cell, x->device));
  for (int k = 0; k < h->axis_count; k++)
    if (h->axes[k]->kind->grow) BW_TRY(grow_to_hold(&filled, k, &x[k]));
  BW_TRY(cell->takes_weights && !weights ? count_with_unit_weights(&filled, x)
                                         : bw_count_into(&filled, x, weights));
  filled.entries = entries;
  bw_replace_hist(h, &filled);
  return BW_OK;
}
