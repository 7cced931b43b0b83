/* Making, copying and merging tables of any kind of cell. */
#pragma once

#include "ops/ops.h"

static inline void bw_release_table(bw_table *table) { bw_release(&table->first); }

/* Declares a table that is released when its scope ends. */
#define BW_LOCAL_TABLE(name)                                                                       \
  __attribute__((cleanup(bw_release_table))) bw_table name;                                        \
  (name).first.storage = NULL

/* Releases what `table` held, and moves a local table there. */
static inline void bw_replace_table(bw_table *table, bw_table *local) {
  bw_release_table(table);
  *table = *local;
  local->first.storage = NULL;
}

static inline bw_table bw_narrowed(bw_table view, int dim, int64_t start, int64_t length) {
  bw_narrow(&view.first, dim, start, length);
  return view;
}

/* A contiguous table of empty cells. Like the other results here, it replaces what `out` held. */
bw_status bw_new_table(bw_table *out, const bw_cell_kind *cell, int ndim, const int64_t *shape,
                       int device);
/* Empties the cells of a contiguous table. */
bw_status bw_empty_table(const bw_table *table);
/* Overwrites cells, which are of the same kind as `from`, or what that becomes with weights. */
bw_status bw_copy_cells(const bw_table *into, const bw_table *from);
/* A contiguous copy. `cell` is the table's own kind, or what that becomes with weights. */
bw_status bw_copy_table(bw_table *out, const bw_table *table, const bw_cell_kind *cell, int device);

/* By the back end's sums, or as the kind's own `merge` does, which refuses an overflow. */
typedef enum { BW_BY_ADDING, BW_CELL_BY_CELL } bw_merging;

/* Merges each cell of `from` into the same cell of `into`. An overflow leaves that half done. */
bw_status bw_merge_cells(const bw_table *into, const bw_table *from, bw_merging how);
/* A contiguous table of the first `kept` dimensions, with the cells along the others merged. */
bw_status bw_reduce_cells(bw_table *out, const bw_table *table, int kept, bw_merging how);
