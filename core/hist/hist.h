/* The histogram: axes, and a table with a cell for each combination of their slots. */
#pragma once

#include "hist/table.h"

struct bw_hist {
  int axis_count;
  const bw_axis *axes[BW_MAX_DIMS];
  /* Whether each axis has slots for underflow, overflow and NaN. bw_count_once does without. */
  bool flow;
  bw_table table;                 /* contiguous */
  const bw_cell_kind *first_cell; /* the kind before any weight came */
  /* How many points it has taken, up to UINT64_MAX. No sum of counts is larger. */
  uint64_t entries;
  /* NULL, or bw_hist_add has found one fixed axis, prepared as this, and counts on the host. */
  const bw_prepared_axis *only_axis;
};

static inline int bw_values_per_point(const bw_hist *h) {
  return h->axis_count + h->table.cell->takes_samples;
}

/* bw_hist_new, for a kind of cell that need not be in the table of kinds. */
bw_status bw_hist_of_cells(bw_hist **out, int axis_count, const bw_axis *const *axes,
                           const bw_cell_kind *cell);
void bw_release_hist(bw_hist *h);

/* Declares a histogram that is released when its scope ends, so that BW_TRY may return anywhere. */
#define BW_LOCAL_HIST(name)                                                                        \
  __attribute__((cleanup(bw_release_hist))) bw_hist name;                                          \
  (name).axis_count = 0;                                                                           \
  (name).table.first.storage = NULL

/* A change that can fail halfway is made to a local histogram, which first shares the axes and
 * table of h, and then takes its place. */
void bw_share_hist(bw_hist *local, const bw_hist *h);
void bw_replace_hist(bw_hist *h, bw_hist *local);
/* Hands a local histogram over as a result. */
bw_status bw_give_hist(bw_hist **out, bw_hist *local);

/* Gives h an empty table that fits its axes, in place of any that it has. */
bw_status bw_renew_table(bw_hist *h, const bw_cell_kind *cell, int device);
/* Checks the bins of its axes against the limit. */
bw_status bw_check_hist_size(const bw_hist *h);
/* Gives h a copy of its table, unless that already has these cells and is on this device. */
bw_status bw_convert_hist(bw_hist *h, const bw_cell_kind *cell, int device);
/* Replaces an axis by one that it has grown into, and takes over the reference to that. */
bw_status bw_grow_axis(bw_hist *h, int k, const bw_axis *grown);

static inline uint64_t bw_more_entries(uint64_t entries, uint64_t more) {
  return entries + more < entries ? UINT64_MAX : entries + more;
}

static inline bool bw_could_overflow(const bw_cell_kind *cell, uint64_t entries) {
  return cell == &bw_count_cell && entries > INT64_MAX;
}

/* How cells can be merged. A histogram that must go cell by cell stays on the host. */
static inline bw_merging bw_merging_for(const bw_cell_kind *cell, uint64_t entries) {
  return cell->merges_by_adding && !bw_could_overflow(cell, entries) ? BW_BY_ADDING
                                                                     : BW_CELL_BY_CELL;
}

static inline bw_merging bw_merging_of(const bw_hist *h) {
  return bw_merging_for(h->table.cell, h->entries);
}

/* ---- Counting ---- */

/* Checks `weights` (or NULL) and `dim` against x. */
bw_status bw_check_counted(const bw_tensor *x, const bw_tensor *weights, int dim);
/* The same for `count` tensors that hold the same points. */
bw_status bw_check_points(const bw_tensor *x, int count, const bw_tensor *weights);

/* Adds points to the table as it is. x has a tensor for each axis, and then any samples. */
bw_status bw_count_into(const bw_hist *h, const bw_tensor *x, const bw_tensor *weights);

/* Counts into a new table without flow, of int64 counts or float64 sums. h needs only its axes. A
 * `dim` other than BW_ALL gives a table for each line along it, and `spill` may be NULL. */
bw_status bw_count_once(bw_tensor *counts, bw_hist *h, const bw_tensor *x, const bw_tensor *weights,
                        int dim, bw_spill *spill);

/* Divides a table of counts, whose last dimensions are the bins of h, by its total and the cells'
 * sizes. */
bw_status bw_density(bw_tensor *out, const bw_hist *h, const bw_tensor *table);
