/* Adding one histogram to another. */
#include "axis/edges.h"
#include "hist/hist.h"

static bool can_join(const bw_axis *axis, const bw_axis *other) {
  return axis->kind->join && strcmp(axis->kind->name, other->kind->name) == 0;
}

/* Merges views of the two tables, which already match along the axes before k. */
static bw_status merge_from_axis(const bw_hist *h, const bw_hist *other, int k, bw_table into,
                                 bw_table from) {
  if (k == h->axis_count) return bw_merge_cells(&into, &from, bw_merging_of(h));
  const bw_axis *grown = h->axes[k], *axis = other->axes[k];
  if (grown == axis || !can_join(grown, axis)) return merge_from_axis(h, other, k + 1, into, from);
  for (int64_t slot = 0, length; slot < axis->bins + BW_FLOW_SLOTS; slot += length) {
    int64_t target = bw_run_after_growth(axis, slot, grown, &length);
    BW_TRY(merge_from_axis(h, other, k + 1, bw_narrowed(into, k, target, length),
                           bw_narrowed(from, k, slot, length)));
  }
  return BW_OK;
}

static bw_status match_axis(bw_axis_list *list, int k, const bw_axis *other) {
  const bw_axis *axis = list->axes[k], *joined;
  if (axis == other) return BW_OK;
  if (can_join(axis, other)) {
    BW_TRY(axis->kind->join(&joined, axis, other));
    bw_replace_axis(&list->axes[k], joined);
    return BW_OK;
  }
  BW_REQUIRE(!axis->kind->grow || (axis->bins == other->bins && axis->bins > 0),
             "other must have equal axes, but the %s axis cannot take the bins of the %s axis",
             axis->kind->name, other->kind->name);
  return bw_check_same_bins(axis, other, k, list->count);
}

bw_status bw_match_axes(bw_axis_list *list, const bw_hist *other) {
  BW_REQUIRE(other->axis_count == list->count, "other must have equal axes, got %d and %d of them",
             list->count, other->axis_count);
  for (int k = 0; k < list->count; k++) BW_TRY(match_axis(list, k, other->axes[k]));
  return BW_OK;
}

bw_status bw_hist_merge(bw_hist *h, const bw_hist *other) {
  BW_REQUIRE(other->is_sketch || !h->is_sketch, "other must be a sketch too");
  const bw_cell_kind *own = h->table.cell, *theirs = other->table.cell;
  BW_REQUIRE(own == theirs || own->with_weights == theirs || theirs->with_weights == own,
             "other must have the same kind of cell, got %s and %s", own->name, theirs->name);
  const bw_cell_kind *cell = own->with_weights == theirs ? theirs : own;

  BW_LOCAL_HIST(sum);
  BW_LOCAL_HIST(more);
  bw_share_hist(&sum, h);
  bw_share_hist(&more, other);
  BW_LOCAL_AXES(matched, h);
  BW_TRY(bw_match_axes(&matched, other));
  if (h->is_sketch) bw_add_to_summary(&sum, other->summary);
  sum.sum_error += other->sum_error;
  sum.entries = bw_more_entries(h->entries, other->entries);
  bool may_fail = bw_could_overflow(cell, sum.entries); /* halfway, so it needs a copy */
  int device = may_fail ? BW_CPU : h->table.first.device;
  BW_TRY(may_fail ? bw_copy_table(&sum.table, &sum.table, cell, device)
                  : bw_convert_hist(&sum, cell, device));
  BW_TRY(bw_convert_hist(&more, cell, device));
  BW_TRY(bw_resize(&sum, &matched, BW_WITH_ROOM));
  BW_TRY(merge_from_axis(&sum, &more, 0, sum.table, more.table));
  bw_replace_hist(h, &sum);
  return BW_OK;
}
