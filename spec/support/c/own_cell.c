/* A cell of the specs' own, which shows all that a new kind needs. It counts its points and keeps
 * their greatest sample, so it cannot be merged by adding, and is not empty at zero. */
#include "own_kinds.h"

enum { COUNT, GREATEST };

static void take(bw_cells cell, int64_t count, double sample) {
  bw_field_of(cell, COUNT)->integer += count;
  bw_field_of(cell, GREATEST)->real = fmax(bw_field_of(cell, GREATEST)->real, sample);
}

static void update(bw_cells table, const bw_points *points) {
  for (int i = 0; i < points->count; i++)
    take(bw_cells_from(table, points->cells[i]), 1, points->samples[i]);
}

static bool merge(bw_cells into, bw_cells from) {
  take(into, bw_field_of(from, COUNT)->integer, bw_field_of(from, GREATEST)->real);
  return true;
}

const bw_cell_kind maximum_cell = {
    .name = "maximum",
    .field_count = 2,
    .fields = {{.name = "counts", .dtype = BW_INT64},
               {.name = "greatest", .dtype = BW_FLOAT64, .empty.real = -INFINITY}},
    .takes_samples = true,
    .update = update,
    .merge = merge,
};
