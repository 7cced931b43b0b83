/* Making, copying, emptying and freeing histograms. */
#include "hist/hist.h"

#include "base/memory.h"

enum { CELLS_PER_ALLOWED_BIN = 4, CELLS_ALWAYS_ALLOWED = 1 << 20 };

void bw_release_hist(bw_hist *h) {
  for (int k = 0; k < h->axis_count; k++) bw_axis_release(h->axes[k]);
  bw_release_table(&h->table);
}

void bw_share_hist(bw_hist *local, const bw_hist *h) {
  *local = *h;
  local->only_axis = NULL; /* it is about to change */
  local->ranks = NULL;
  for (int k = 0; k < h->axis_count; k++) bw_axis_share(h->axes[k]);
  bw_share(&local->table.first, &h->table.first);
}

bw_axis_list bw_share_axes(const bw_hist *h) {
  bw_axis_list list = {.count = h->axis_count};
  for (int k = 0; k < list.count; k++) list.axes[k] = bw_axis_share(h->axes[k]);
  return list;
}

void bw_release_axes(bw_axis_list *list) {
  for (int k = 0; k < list->count; k++) bw_axis_release(list->axes[k]);
}

static void move_hist(bw_hist *h, bw_hist *local) {
  *h = *local;
  local->axis_count = 0;
  local->table.first.storage = NULL;
}

void bw_replace_hist(bw_hist *h, bw_hist *local) {
  local->ranks = h->ranks;
  bw_release_hist(h);
  move_hist(h, local);
  if (h->ranks) bw_renew_ranks(h);
}

bw_status bw_give_hist(bw_hist **out, bw_hist *local) {
  struct {
    bw_hist h;
    bw_ranks ranks;
  } * given;
  BW_TRY(bw_allocate((void **)&given, sizeof *given, true));
  local->ranks = &given->ranks;
  move_hist(*out = &given->h, local);
  bw_renew_ranks(*out);
  return BW_OK;
}

bw_status bw_renew_table(bw_hist *h, const bw_cell_kind *cell, int device) {
  int64_t shape[BW_MAX_DIMS];
  for (int k = 0; k < h->axis_count; k++)
    shape[k] = h->axes[k]->bins + (h->flow ? BW_FLOW_SLOTS : 0);
  return bw_new_table(&h->table, cell, h->axis_count, shape, device);
}

bw_status bw_empty_like(bw_hist *local, const bw_hist *h, const bw_cell_kind *cell, int device) {
  bw_share_hist(local, h);
  local->entries = local->entries_at_growth = 0;
  local->summary = bw_empty_summary();
  local->sum_error = 0;
  return bw_renew_table(local, cell, device);
}

bw_status bw_convert_hist(bw_hist *h, const bw_cell_kind *cell, int device) {
  if (cell == h->table.cell && device == h->table.first.device) return BW_OK;
  return bw_copy_table(&h->table, &h->table, cell, device);
}

bw_status bw_cell_to_fill(const bw_cell_kind **cell, const bw_hist *h, bool has_weights) {
  const bw_cell_kind *own = h->table.cell;
  bool changes = has_weights && !own->takes_weights;
  BW_REQUIRE(!changes || own->with_weights, "weights cannot be given to %s cells", own->name);
  *cell = changes ? own->with_weights : own;
  return BW_OK;
}

bw_status bw_check_axis_number(const bw_hist *h, int k) {
  BW_REQUIRE(k >= 0 && k < h->axis_count, "the axis must be from 0 to %d, got %d",
             h->axis_count - 1, k);
  return BW_OK;
}

/* Many short axes are mostly flow, which the limit must not overlook. */
bw_status bw_check_axes_size(int axis_count, const bw_axis *const *axes) {
  double bins = 1, cells = 1, limit = (double)bw_max_bins();
  for (int k = 0; k < axis_count; k++) {
    bins *= (double)axes[k]->bins;
    cells *= (double)axes[k]->bins + BW_FLOW_SLOTS;
  }
  double most_cells = fmin(fmax(CELLS_PER_ALLOWED_BIN * limit, CELLS_ALWAYS_ALLOWED), BW_MAX_CELLS);
  BW_REQUIRE(bins <= limit && cells <= most_cells,
             "the axes would need %s bins, %s with flow, past the limit of %s; see bw_set_max_bins",
             bw_show_real(bins).text, bw_show_real(cells).text, bw_show_real(limit).text);
  return BW_OK;
}

bw_status bw_hist_of_cells(bw_hist **out, int axis_count, const bw_axis *const *axes,
                           const bw_cell_kind *cell) {
  BW_REQUIRE(axis_count >= 1 && axis_count <= BW_MAX_DIMS, "there must be 1 to %d axes, got %d",
             BW_MAX_DIMS, axis_count);
  BW_LOCAL_HIST(h);
  h = (bw_hist){
      .axis_count = axis_count, .flow = true, .first_cell = cell, .summary = bw_empty_summary()};
  for (int k = 0; k < axis_count; k++) h.axes[k] = bw_axis_share(axes[k]);
  BW_TRY(bw_check_axes_size(axis_count, axes));
  BW_TRY(bw_renew_table(&h, cell, BW_CPU));
  return bw_give_hist(out, &h);
}

bw_status bw_hist_new(bw_hist **out, int axis_count, const bw_axis *const *axes, const char *cell) {
  const bw_cell_kind *kind;
  BW_TRY(bw_find_cell_kind(&kind, cell));
  return bw_hist_of_cells(out, axis_count, axes, kind);
}

bw_status bw_hist_clone(bw_hist **out, const bw_hist *h) {
  BW_LOCAL_HIST(copy);
  bw_share_hist(&copy, h);
  BW_TRY(bw_copy_table(&copy.table, &h->table, h->table.cell, h->table.first.device));
  return bw_give_hist(out, &copy);
}

void bw_hist_free(bw_hist *h) {
  if (!h) return;
  bw_release_hist(h);
  bw_free_ranks(h->ranks);
  bw_free(h);
}

/* The kind before any weight has no more fields than the kind after, so the table has room. */
static bw_status empty_in_place(bw_hist *h) {
  h->table.cell = h->first_cell;
  h->table.first.dtype = h->first_cell->fields[0].dtype;
  return bw_empty_table(&h->table);
}

bw_status bw_hist_reset(bw_hist *h) {
  BW_LOCAL_HIST(emptied);
  bw_share_hist(&emptied, h);
  bool has_new_axes = false;
  for (int k = 0; k < h->axis_count; k++) {
    const bw_axis *axis = h->axes[k], *first;
    if (!axis->kind->undo_growth) continue;
    BW_TRY(axis->kind->undo_growth(&first, axis));
    bw_replace_axis(&emptied.axes[k], first);
    has_new_axes = true;
  }
  BW_TRY(has_new_axes ? bw_renew_table(&emptied, h->first_cell, h->table.first.device)
                      : empty_in_place(&emptied));
  emptied.entries = emptied.entries_at_growth = 0;
  emptied.summary = bw_empty_summary();
  emptied.sum_error = 0;
  bw_replace_hist(h, &emptied);
  return BW_OK;
}

const bw_axis *bw_hist_axis(const bw_hist *h, int k) {
  return k >= 0 && k < h->axis_count ? h->axes[k] : NULL;
}

const char *bw_hist_cell(const bw_hist *h) { return h->table.cell->name; }

int bw_hist_device(const bw_hist *h) { return h->table.first.device; }
