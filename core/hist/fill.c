/* Filling a histogram with tensors of points, or with one point. */
#include "hist/hist.h"

static int tensors_per_point(const bw_hist *h) {
  return h->axis_count + h->table.cell->takes_samples;
}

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
  BW_TRY(bw_check_points(x, tensors_per_point(h), weights));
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

/* ---- One point ---- */

__attribute__((cold)) static bw_status add_by_filling(bw_hist *h, const bw_scalar *point,
                                                      const double *weight) {
  bw_tensor x[BW_MAX_DIMS + 1];
  for (int k = 0; k < tensors_per_point(h); k++)
    x[k] = point[k].is_integer ? bw_host_view((void *)&point[k].integer, BW_INT64, 1)
                               : bw_host_view((void *)&point[k].real, BW_FLOAT64, 1);
  bw_tensor weights = bw_host_view((void *)weight, BW_FLOAT64, 1);
  return bw_hist_fill(h, x, weight ? &weights : NULL);
}

static uint32_t slot_of(const bw_axis *axis, const bw_scalar *value) {
  bw_wide x = {.real = bw_nearest_real(value)};
  bool is_number = value->is_integer ? fabs(x.real) < 0x1p53 : !isnan(x.real);
  const bw_prepared_axis *prepared =
      bw_kept_prepared(axis, BW_FLOAT64, &bw_cpu_backend.tuning()->axes);
  if (!is_number || !prepared || prepared->method == BW_METHOD_GENERIC)
    return bw_flow_slot_of(axis, value);
  return bw_slot(prepared, prepared->method, BW_FLOAT64, x);
}

bw_status bw_hist_add(bw_hist *h, const bw_scalar *point, const double *weight) {
  const bw_cell_kind *kind = h->table.cell;
  if (h->table.first.device != BW_CPU || (weight && !kind->takes_weights) ||
      bw_could_overflow(kind, bw_more_entries(h->entries, 1)))
    return add_by_filling(h, point, weight);

  uint32_t cell = 0;
  for (int k = 0; k < h->axis_count; k++) {
    const bw_axis *axis = h->axes[k];
    uint32_t slot = slot_of(axis, &point[k]);
    if (axis->kind->grow && slot - 1 >= axis->bins) return add_by_filling(h, point, weight);
    cell = cell * (uint32_t)h->table.first.shape[k] + slot;
  }
  double one = 1, sample = kind->takes_samples ? bw_nearest_real(&point[h->axis_count]) : 0;
  kind->update(bw_cells_of(&h->table), &(bw_points){1, &cell, weight ? weight : &one, &sample});
  h->entries = bw_more_entries(h->entries, 1);
  return BW_OK;
}
