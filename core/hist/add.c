/* Adding one point. That takes a few nanoseconds, unless the histogram has to change first. */
#include "axis/category.h"
#include "hist/hist.h"

/* Whether a prepared axis can take the value as a float64. */
static bool is_plain(const bw_scalar *value) {
  return value->is_integer ? fabs((double)value->integer) < 0x1p53 : !isnan(value->real);
}

BW_INLINE uint32_t prepared_slot(const bw_prepared_axis *axis, const bw_scalar *value) {
  return bw_slot(axis, axis->method, BW_FLOAT64, (bw_wide){.real = bw_nearest_real(value)});
}

const bw_prepared_axis *bw_prepared_for_points(const bw_axis *axis) {
  const bw_prepared_axis *kept = bw_kept_prepared(axis, BW_FLOAT64);
  return kept ? kept : bw_prepare_and_keep(axis, BW_FLOAT64, &bw_cpu_backend.tuning()->axes);
}

/* NULL if axis k has no fast method, or there is no memory for it. A rising stream makes an axis
 * grow again and again, so one that has grown is searched until preparing it would have paid. */
static const bw_prepared_axis *fast_axis(const bw_hist *h, int k) {
  const bw_axis *axis = h->axes[k];
  const bw_prepared_axis *prepared = bw_kept_prepared(axis, BW_FLOAT64);
  if (!prepared && (!axis->kind->grow || h->entries - h->entries_at_growth > (uint64_t)axis->bins))
    prepared = bw_prepared_for_points(axis);
  return prepared && prepared->method != BW_METHOD_GENERIC ? prepared : NULL;
}

BW_INLINE bw_status find_slot(uint32_t *slot, const bw_hist *h, int k, const bw_value *value) {
  const bw_prepared_axis *fast = !value->text && is_plain(&value->number) ? fast_axis(h, k) : NULL;
  if (!fast) return bw_slot_of_value(slot, h->axes[k], value);
  *slot = prepared_slot(fast, &value->number);
  return BW_OK;
}

static bw_status grow_by_value(const bw_axis **reference, const bw_value *value) {
  const bw_axis *axis = *reference, *grown;
  if (axis->kind->is_unordered) {
    bw_value category;
    BW_TRY(bw_as_category(&category, value));
    BW_TRY(bw_append_categories(&grown, axis, &category, 1));
  } else {
    bw_wide number = bw_wide_of(&value->number);
    BW_TRY(axis->kind->grow(&grown, axis, bw_type_of(&value->number), &number, 1));
  }
  bw_replace_axis(reference, grown);
  return BW_OK;
}

/* The table is on the host, and its cells take any weight. It can fail only at a cell that is full,
 * which a new bin's is not. */
BW_INLINE bw_status update_cell(bw_hist *h, const uint32_t *slots, const bw_value *point,
                                const double *weight) {
  const bw_cell_kind *kind = h->table.cell;
  bw_cells cell = bw_cell_in_slots(h, slots);
  uint64_t entries = bw_more_entries(h->entries, 1);
  if (bw_could_overflow(kind, entries) && cell.first->integer == INT64_MAX)
    return bw_refuse_overflow();

  double amount = weight ? *weight : 1;
  double sample = kind->takes_samples ? bw_nearest_real(&point[h->axis_count].number) : 0;
  kind->update(cell, &(bw_points){1, &(uint32_t){0}, &amount, &sample});
  h->entries = entries;
  if (h->is_sketch) {
    bw_summary one = bw_empty_summary();
    bw_summarize(&one, bw_nearest_real(&point->number), amount);
    bw_add_to_summary(h, one);
  }
  return BW_OK;
}

/* For a histogram that must move, grow or take its first weight. */
__attribute__((cold)) static bw_status change_and_add(bw_hist *h, const bw_value *point,
                                                      const double *weight) {
  const bw_cell_kind *cell;
  BW_TRY(bw_cell_to_fill(&cell, h, weight));
  BW_LOCAL_HIST(changed);
  bw_share_hist(&changed, h);
  BW_TRY(bw_convert_hist(&changed, cell, BW_CPU));
  BW_LOCAL_AXES(grown, h);
  uint32_t slots[BW_MAX_DIMS] = {0};
  for (int k = 0; k < h->axis_count; k++) {
    BW_TRY(bw_slot_of_value(&slots[k], h->axes[k], &point[k]));
    if (!bw_must_grow(h->axes[k], slots[k], &point[k])) continue;
    BW_TRY(grow_by_value(&grown.axes[k], &point[k]));
    BW_TRY(bw_slot_of_value(&slots[k], grown.axes[k], &point[k]));
  }
  BW_TRY(bw_resize(&changed, &grown, BW_WITH_ROOM));
  BW_TRY(update_cell(&changed, slots, point, weight));
  bw_replace_hist(h, &changed);
  return BW_OK;
}

__attribute__((noinline)) static bw_status add_any_point(bw_hist *h, const bw_value *point,
                                                         const double *weight) {
  const bw_value *sample = &point[h->axis_count];
  BW_REQUIRE(!h->table.cell->takes_samples || !sample->text, "the sample must be a number, got %s",
             bw_show_value(sample).text);
  if (h->table.first.device != BW_CPU || (weight && !h->table.cell->takes_weights))
    return change_and_add(h, point, weight);
  uint32_t slots[BW_MAX_DIMS];
  for (int k = 0; k < h->axis_count; k++) {
    BW_TRY(find_slot(&slots[k], h, k, &point[k]));
    if (bw_must_grow(h->axes[k], slots[k], &point[k])) return change_and_add(h, point, weight);
  }
  if (h->axis_count == 1 && h->table.cell == &bw_count_cell) h->only_axis = fast_axis(h, 0);
  return update_cell(h, slots, point, weight);
}

/* Says whether it could. */
BW_INLINE bool add_to_only_axis(bw_hist *h, const bw_scalar *value) {
  if (!h->only_axis || h->entries >= INT64_MAX || !is_plain(value)) return false;
  uint32_t slot = prepared_slot(h->only_axis, value);
  if (h->axes[0]->kind->grow) {
    double real = bw_nearest_real(value);
    if (!bw_bin_holds(h->axes[0], slot, real)) return false;
    if (h->is_sketch) bw_add_to_summary(h, (bw_summary){real, real, real});
  }
  bw_cells_of(&h->table).first[slot].integer++;
  h->entries++;
  return true;
}

bw_status bw_hist_add_values(bw_hist *h, const bw_value *point, const double *weight) {
  if (!weight && !point->text && add_to_only_axis(h, &point->number)) return BW_OK;
  return add_any_point(h, point, weight);
}

__attribute__((noinline)) static bw_status add_numbers(bw_hist *h, const bw_scalar *point,
                                                       const double *weight) {
  bw_value values[BW_MAX_DIMS + 1];
  size_t count = (size_t)bw_values_per_point(h);
  memset(values, 0, count * sizeof *values);
  for (size_t k = 0; k < count; k++) values[k].number = point[k];
  return add_any_point(h, values, weight);
}

bw_status bw_hist_add(bw_hist *h, const bw_scalar *point, const double *weight) {
  return !weight && add_to_only_axis(h, point) ? BW_OK : add_numbers(h, point, weight);
}
