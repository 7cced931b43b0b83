/* Adding one point. That takes a few nanoseconds, unless the histogram has to change first. */
#include "hist/hist.h"

/* For a histogram that must move, grow, take its first weight or watch for an overflow. */
__attribute__((cold)) static bw_status add_by_filling(bw_hist *h, const bw_scalar *point,
                                                      const double *weight) {
  bw_tensor x[BW_MAX_DIMS + 1];
  for (int k = 0; k < bw_values_per_point(h); k++)
    x[k] = point[k].is_integer ? bw_host_view((void *)&point[k].integer, BW_INT64, 1)
                               : bw_host_view((void *)&point[k].real, BW_FLOAT64, 1);
  bw_tensor weights = bw_host_view((void *)weight, BW_FLOAT64, 1);
  return bw_hist_fill(h, x, weight ? &weights : NULL);
}

/* Whether a prepared axis can take the value as a float64. */
static bool is_plain(const bw_scalar *value) {
  return value->is_integer ? fabs((double)value->integer) < 0x1p53 : !isnan(value->real);
}

BW_INLINE uint32_t prepared_slot(const bw_prepared_axis *axis, const bw_scalar *value) {
  return bw_slot(axis, axis->method, BW_FLOAT64, (bw_wide){.real = bw_nearest_real(value)});
}

/* NULL if the axis has no fast method, or there is no memory for it. */
static const bw_prepared_axis *fast_axis(const bw_axis *axis) {
  const bw_prepared_axis *prepared = bw_kept_prepared(axis, BW_FLOAT64);
  if (!prepared) prepared = bw_prepare_and_keep(axis, BW_FLOAT64, &bw_cpu_backend.tuning()->axes);
  return prepared && prepared->method != BW_METHOD_GENERIC ? prepared : NULL;
}

__attribute__((noinline)) static bw_status add_any_point(bw_hist *h, const bw_scalar *point,
                                                         const double *weight) {
  const bw_cell_kind *kind = h->table.cell;
  uint64_t entries = bw_more_entries(h->entries, 1);
  if (h->table.first.device != BW_CPU || (weight && !kind->takes_weights) ||
      bw_could_overflow(kind, entries))
    return add_by_filling(h, point, weight);

  uint32_t cell = 0;
  const bw_prepared_axis *fast = NULL;
  for (int k = 0; k < h->axis_count; k++) {
    const bw_axis *axis = h->axes[k];
    fast = fast_axis(axis);
    uint32_t slot = fast && is_plain(&point[k]) ? prepared_slot(fast, &point[k])
                                                : bw_flow_slot_of(axis, &point[k]);
    if (axis->kind->grow && slot - 1 >= axis->bins) return add_by_filling(h, point, weight);
    cell = cell * (uint32_t)h->table.first.shape[k] + slot;
  }
  double one = 1, sample = kind->takes_samples ? bw_nearest_real(&point[h->axis_count]) : 0;
  kind->update(bw_cells_of(&h->table), &(bw_points){1, &cell, weight ? weight : &one, &sample});
  h->entries = entries;
  if (h->axis_count == 1 && kind == &bw_count_cell && !h->axes[0]->kind->grow) h->only_axis = fast;
  return BW_OK;
}

bw_status bw_hist_add(bw_hist *h, const bw_scalar *point, const double *weight) {
  if (!h->only_axis || weight || h->entries >= INT64_MAX || !is_plain(point))
    return add_any_point(h, point, weight);
  bw_cells_of(&h->table).first[prepared_slot(h->only_axis, point)].integer++;
  h->entries++;
  return BW_OK;
}
