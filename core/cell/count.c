/* The cell that counts points. */
#include "cell/cell.h"

static void update(bw_cells table, const bw_points *points) {
  for (int i = 0; i < points->count; i++) table.first[points->cells[i]].integer++;
}

static bool merge(bw_cells into, bw_cells from) {
  int64_t sum;
  if (__builtin_add_overflow(into.first->integer, from.first->integer, &sum)) return false;
  into.first->integer = sum;
  return true;
}

const bw_cell_kind bw_count_cell = {
    .name = "count",
    .field_count = 1,
    .fields = {{.name = "counts", .dtype = BW_INT64}},
    .with_weights = &bw_weighted_cell,
    .update = update,
    .merge = merge,
    .merges_by_adding = true,
};
