/* Adding one histogram to another, and moving the cells of one whose axis grows. */
#include "axis/edges.h"
#include "hist/hist.h"

static bool can_join(const bw_axis *axis, const bw_axis *other) {
  return axis->kind->join && strcmp(axis->kind->name, other->kind->name) == 0;
}

static int64_t slot_after_growth(const bw_axis *axis, int64_t slot, const bw_axis *grown,
                                 int64_t *run) {
  *run = 1;
  if (slot > axis->bins) return slot - axis->bins + grown->bins;
  return slot == 0 ? 0 : 1 + axis->kind->bin_after_growth(axis, slot - 1, grown, run);
}

/* The same for the longest run of slots from this one that stay neighbours. */
static int64_t run_after_growth(const bw_axis *axis, int64_t slot, const bw_axis *grown,
                                int64_t *length) {
  int64_t more, target = slot_after_growth(axis, slot, grown, length);
  while (slot + *length < axis->bins + BW_FLOW_SLOTS &&
         slot_after_growth(axis, slot + *length, grown, &more) == target + *length)
    *length += more;
  return target;
}

/* Merges views of the two tables, which already match along the axes before k. */
static bw_status merge_from_axis(const bw_hist *h, const bw_hist *other, int k, bw_table into,
                                 bw_table from) {
  if (k == h->axis_count) return bw_merge_cells(&into, &from, bw_merging_of(h));
  const bw_axis *grown = h->axes[k], *axis = other->axes[k];
  if (grown == axis || !can_join(grown, axis)) return merge_from_axis(h, other, k + 1, into, from);
  for (int64_t slot = 0, length; slot < axis->bins + BW_FLOW_SLOTS; slot += length) {
    int64_t target = run_after_growth(axis, slot, grown, &length);
    BW_TRY(merge_from_axis(h, other, k + 1, bw_narrowed(into, k, target, length),
                           bw_narrowed(from, k, slot, length)));
  }
  return BW_OK;
}

/* Cells that are still empty are overwritten, which is much faster than merging those of a profile.
 */
static bw_status move_cells(const bw_hist *larger, const bw_hist *h, int k) {
  int64_t first_empty = 0;
  for (int64_t slot = 0, length; slot < h->axes[k]->bins + BW_FLOW_SLOTS; slot += length) {
    int64_t target = run_after_growth(h->axes[k], slot, larger->axes[k], &length);
    bw_table into = bw_narrowed(larger->table, k, target, length);
    bw_table from = bw_narrowed(h->table, k, slot, length);
    BW_TRY(target >= first_empty ? bw_copy_cells(&into, &from)
                                 : bw_merge_cells(&into, &from, bw_merging_of(h)));
    first_empty = bw_max(first_empty, target + length);
  }
  return BW_OK;
}

bw_status bw_grow_axis(bw_hist *h, int k, const bw_axis *grown) {
  BW_LOCAL_HIST(larger);
  bw_share_hist(&larger, h);
  bw_axis_release(larger.axes[k]);
  larger.axes[k] = grown;
  if (grown == h->axes[k]) return BW_OK;
  larger.entries_at_growth = h->entries;
  BW_TRY(bw_check_hist_size(&larger));
  BW_TRY(bw_renew_table(&larger, h->table.cell, h->table.first.device));
  BW_TRY(move_cells(&larger, h, k));
  bw_replace_hist(h, &larger);
  return BW_OK;
}

static bw_status match_axis(bw_hist *h, int k, const bw_axis *other) {
  const bw_axis *axis = h->axes[k], *joined;
  if (can_join(axis, other)) {
    BW_TRY(axis->kind->join(&joined, axis, other));
    return bw_grow_axis(h, k, joined);
  }
  BW_REQUIRE(!axis->kind->grow || (axis->bins == other->bins && axis->bins > 0),
             "other must have equal axes, but the %s axis cannot take the bins of the %s axis",
             axis->kind->name, other->kind->name);
  return bw_check_same_bins(axis, other, k, h->axis_count);
}

bw_status bw_match_axes(bw_hist *h, const bw_hist *other) {
  BW_REQUIRE(other->axis_count == h->axis_count,
             "other must have equal axes, got %d and %d of them", h->axis_count, other->axis_count);
  for (int k = 0; k < h->axis_count; k++) BW_TRY(match_axis(h, k, other->axes[k]));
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
  BW_TRY(bw_match_axes(&sum, other));
  if (h->is_sketch) bw_join_summaries(&sum.summary, other->summary);
  sum.entries = bw_more_entries(h->entries, other->entries);
  bool may_fail = bw_could_overflow(cell, sum.entries); /* halfway, so it needs a copy */
  int device = may_fail ? BW_CPU : h->table.first.device;
  BW_TRY(may_fail ? bw_copy_table(&sum.table, &sum.table, cell, device)
                  : bw_convert_hist(&sum, cell, device));
  BW_TRY(bw_convert_hist(&more, cell, device));
  BW_TRY(merge_from_axis(&sum, &more, 0, sum.table, more.table));
  bw_replace_hist(h, &sum);
  return BW_OK;
}
