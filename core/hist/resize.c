/* Moving the cells of a histogram whose axes have grown.
 *
 * Copying the table for each new bin would take quadratic time. So a table that grows a little at
 * a time is a view into a larger one, whose other cells are empty, and most growth only widens the
 * view. */
#include "hist/hist.h"

static int64_t slot_after_growth(const bw_axis *axis, int64_t slot, const bw_axis *grown,
                                 int64_t *run) {
  *run = 1;
  if (slot > axis->bins) return slot - axis->bins + grown->bins;
  return slot == 0 ? 0 : 1 + axis->kind->bin_after_growth(axis, slot - 1, grown, run);
}

int64_t bw_run_after_growth(const bw_axis *axis, int64_t slot, const bw_axis *grown,
                            int64_t *length) {
  int64_t more, target = slot_after_growth(axis, slot, grown, length);
  while (slot + *length < axis->bins + BW_FLOW_SLOTS &&
         slot_after_growth(axis, slot + *length, grown, &more) == target + *length)
    *length += more;
  return target;
}

/* Says whether the axis has grown only at its ends, and by how many bins at each. */
static bool find_new_ends(bw_margins *added, const bw_axis *axis, const bw_axis *grown) {
  int64_t length = 0, first = axis->bins > 0 ? bw_run_after_growth(axis, 1, grown, &length) : 1;
  *added = (bw_margins){first - 1, grown->bins - axis->bins - (first - 1)};
  return length >= axis->bins && added->after >= 0;
}

/* ---- In place ---- */

static bool has_room(const bw_hist *h, int k, const bw_axis *grown) {
  bw_margins added, room = h->room[k];
  return grown == h->axes[k] || (h->table.has_room && find_new_ends(&added, h->axes[k], grown) &&
                                 added.before <= room.before && added.after <= room.after);
}

/* The slot `to` is empty, and so `from` is left empty. */
static void swap_slots(const bw_table *table, int k, int64_t from, int64_t to) {
  bw_table source = bw_narrowed(*table, k, from, 1);
  source.first = bw_merged(&source.first);
  int64_t distance = (to - from) * table->first.strides[k];
  for (int64_t i = 0, cells = distance == 0 ? 0 : bw_numel(&source.first); i < cells; i++) {
    bw_cells cell = bw_cell_at(&source, i);
    for (int field = 0; field < table->cell->field_count; field++) {
      bw_wide *word = bw_field_of(cell, field), moved = *word;
      *word = word[distance];
      word[distance] = moved;
    }
  }
}

/* The bins stay where they are, and the flow moves outwards. */
static void grow_into_room(bw_hist *h, int k, const bw_axis *grown) {
  bw_margins added;
  find_new_ends(&added, h->axes[k], grown);
  bw_tensor *view = &h->table.first;
  view->data = bw_address(view, -added.before * view->strides[k]);
  view->shape[k] += added.before + added.after;
  h->room[k].before -= added.before;
  h->room[k].after -= added.after;

  int64_t nan_slot = view->shape[k] - 1;
  swap_slots(&h->table, k, added.before, 0);
  swap_slots(&h->table, k, nan_slot - added.after, nan_slot);
  swap_slots(&h->table, k, nan_slot - 1 - added.after, nan_slot - 1);
}

/* ---- Into a new table ---- */

/* An end that has grown gets room for half as many bins again as the axis had. */
static void plan_room(bw_margins *room, const bw_hist *h, int k, const bw_axis *grown) {
  if (h->table.has_room) memcpy(room, h->room, sizeof h->room);
  bw_margins added;
  if (!find_new_ends(&added, h->axes[k], grown)) return;
  if (added.before > 0) room[k].before = h->axes[k]->bins / 2;
  if (added.after > 0) room[k].after = h->axes[k]->bins / 2;
}

static bw_status new_table_with_room(bw_table *table, const bw_hist *h, int k, const bw_axis *grown,
                                     const bw_margins *room) {
  int64_t slots[BW_MAX_DIMS], shape[BW_MAX_DIMS];
  for (int d = 0; d < h->axis_count; d++) {
    slots[d] = (d == k ? grown : h->axes[d])->bins + BW_FLOW_SLOTS;
    shape[d] = room[d].before + slots[d] + room[d].after;
  }
  BW_TRY(bw_new_table(table, h->table.cell, h->axis_count, shape, h->table.first.device));
  for (int d = 0; d < h->axis_count; d++) bw_narrow(&table->first, d, room[d].before, slots[d]);
  return BW_OK;
}

static bw_status grow_into_copy(bw_hist *h, int k, const bw_axis *grown, bw_growth growth) {
  const bw_axis *axis = h->axes[k];
  bw_margins room[BW_MAX_DIMS] = {{0}};
  if (growth == BW_WITH_ROOM) plan_room(room, h, k, grown);
  BW_LOCAL_TABLE(larger);
  BW_TRY(new_table_with_room(&larger, h, k, grown, room));

  /* Cells that are still empty are overwritten, which is much faster than merging a profile's. */
  int64_t first_empty = 0;
  for (int64_t slot = 0, length; slot < axis->bins + BW_FLOW_SLOTS; slot += length) {
    int64_t target = bw_run_after_growth(axis, slot, grown, &length);
    bw_table into = bw_narrowed(larger, k, target, length);
    bw_table from = bw_narrowed(h->table, k, slot, length);
    BW_TRY(target >= first_empty ? bw_copy_cells(&into, &from)
                                 : bw_merge_cells(&into, &from, bw_merging_of(h)));
    first_empty = bw_max(first_empty, target + length);
  }
  bw_replace_table(&h->table, &larger);
  h->table.has_room = growth == BW_WITH_ROOM;
  memcpy(h->room, room, sizeof room);
  return BW_OK;
}

bw_status bw_resize(bw_hist *h, const bw_axis_list *grown, bw_growth growth) {
  if (h->table.first.device != BW_CPU) growth = BW_EXACTLY;
  bool has_grown = false, is_in_place = growth == BW_WITH_ROOM;
  for (int k = 0; k < h->axis_count; k++) {
    has_grown = has_grown || grown->axes[k] != h->axes[k];
    is_in_place = is_in_place && has_room(h, k, grown->axes[k]);
  }
  if (!has_grown) return BW_OK;
  BW_TRY(bw_check_axes_size(h->axis_count, grown->axes));
  for (int k = 0; k < h->axis_count; k++) {
    const bw_axis *axis = grown->axes[k];
    if (axis == h->axes[k]) continue;
    if (is_in_place)
      grow_into_room(h, k, axis);
    else
      BW_TRY(grow_into_copy(h, k, axis, growth));
    bw_replace_axis(&h->axes[k], bw_axis_share(axis));
  }
  h->entries_at_growth = h->entries;
  return BW_OK;
}
