/* Cells, and what a kind of cell has to provide. docs/architecture.md walks through adding one. */
#pragma once

#include "tensor/element.h"
#include "tensor/tensor.h"

enum { BW_MOST_FIELDS = 9 };

/* Some cells. Each field has its own array, `field_gap` words after the last. */
typedef struct {
  bw_wide *first;
  int64_t field_gap;
} bw_cells;

BW_INLINE bw_wide *bw_field_of(bw_cells cells, int field) {
  return cells.first + field * cells.field_gap;
}

BW_INLINE bw_cells bw_cells_from(bw_cells cells, int64_t offset) {
  cells.first += offset;
  return cells;
}

/* Points whose cells have been found. */
typedef struct {
  int count;
  const uint32_t *cells;
  const double *weights; /* if the kind takes them */
  const double *samples; /* likewise */
} bw_points;

typedef struct bw_cell_kind {
  const char *name;
  int field_count;
  /* The first field says how much a cell holds, for totals, quantiles and density. */
  struct {
    const char *name;
    bw_dtype dtype; /* int64 or float64 */
    bw_wide empty;
  } fields[BW_MOST_FIELDS];

  bool takes_weights; /* a point that has none gets the weight 1 */
  bool takes_samples;
  /* NULL, or what it becomes at its first weight. Each field of that starts as this one's field of
   * the same name, or else as its first. */
  const struct bw_cell_kind *with_weights;

  /* Adds the points to their cells, in order. */
  void (*update)(bw_cells table, const bw_points *points);
  /* Adds the first cell of `from` to the first of `into`, which may be the same. False if the
   * result would overflow. */
  bool (*merge)(bw_cells into, bw_cells from);
  /* Opts in to merging by the back ends' sums, which any device has. Its empty cell is zeros. */
  bool merges_by_adding;
} bw_cell_kind;

extern const bw_cell_kind bw_count_cell, bw_sum_cell, bw_weighted_cell;

bw_status bw_find_cell_kind(const bw_cell_kind **kind, const char *name);
/* The number of the field of that name, or -1. */
int bw_find_field(const bw_cell_kind *kind, const char *name);
/* Empties n cells. */
void bw_empty_cells(const bw_cell_kind *kind, bw_cells cells, int64_t n);

static inline bw_status bw_refuse_overflow(void) {
  return BW_FAIL(BW_INVALID, "a count would pass 2^63 - 1, the most that int64 holds");
}

/* A strided table of cells, on any device. Like a tensor, it is borrowed when it is assigned. */
typedef struct {
  const bw_cell_kind *cell;
  bw_tensor first; /* the first field; its storage holds them all */
  int64_t field_gap;
  bool has_room; /* it lies among empty cells, for a histogram to grow into */
} bw_table;

/* A borrowed view of one field. */
static inline bw_tensor bw_field(const bw_table *table, int field) {
  bw_tensor view = table->first;
  view.data = bw_address(&view, field * table->field_gap);
  view.dtype = table->cell->fields[field].dtype;
  return view;
}

BW_INLINE bw_cells bw_cells_of(const bw_table *table) {
  bw_cells cells = {(bw_wide *)table->first.data, table->field_gap};
  return cells;
}

/* The cell that comes `position`th in row-major order. */
BW_INLINE bw_cells bw_cell_at(const bw_table *table, int64_t position) {
  return bw_cells_from(bw_cells_of(table), bw_offset_at(&table->first, position));
}
