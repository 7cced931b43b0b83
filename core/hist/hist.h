/* The histogram: axes, and a table with a cell for each combination of their slots. */
#pragma once

#include "cell/moments.h"
#include "hist/ranks.h"
#include "hist/table.h"

/* Numbers of slots at the two ends of an axis. */
typedef struct {
  int64_t before, after;
} bw_margins;

struct bw_hist {
  int axis_count;
  const bw_axis *axes[BW_MAX_DIMS];
  /* Whether each axis has slots for underflow, overflow and NaN. bw_count_once does without. */
  bool flow;
  bw_table table;                 /* contiguous, unless it has room */
  bw_margins room[BW_MAX_DIMS];   /* around the table, if it has any */
  const bw_cell_kind *first_cell; /* the kind before any weight came */
  /* How many points it has taken, up to UINT64_MAX. No sum of counts is larger. */
  uint64_t entries;
  uint64_t entries_at_growth; /* when an axis last grew */
  /* NULL, or bw_hist_add has found one axis, prepared as this, and counts on the host. */
  const bw_prepared_axis *only_axis;
  bool is_sketch;
  bw_summary summary; /* of a sketch */
  double sum_error;   /* what rounding has taken from the summary's sum */
  bw_ranks *ranks;    /* for a histogram that has been handed over; they follow it in memory */
};

static inline void bw_add_to_summary(bw_hist *h, bw_summary more) {
  h->sum_error = bw_add_term((bw_sum){h->summary.sum, h->sum_error}, more.sum).error;
  bw_join_summaries(&h->summary, more);
}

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
/* Makes a local histogram on the axes that h has now, with no points. */
bw_status bw_empty_like(bw_hist *local, const bw_hist *h, const bw_cell_kind *cell, int device);
/* Checks the bins of a histogram on these axes against the limit. */
bw_status bw_check_axes_size(int axis_count, const bw_axis *const *axes);
/* Gives h a copy of its table, unless that already has these cells and is on this device. */
bw_status bw_convert_hist(bw_hist *h, const bw_cell_kind *cell, int device);
/* The kind of cell that h needs for points with or without weights. */
bw_status bw_cell_to_fill(const bw_cell_kind **cell, const bw_hist *h, bool has_weights);
bw_status bw_check_axis_number(const bw_hist *h, int k);

static inline uint64_t bw_more_entries(uint64_t entries, uint64_t more) {
  return entries + more < entries ? UINT64_MAX : entries + more;
}

static inline bool bw_could_overflow(const bw_cell_kind *cell, uint64_t entries) {
  return entries > INT64_MAX && cell->fields[0].dtype == BW_INT64;
}

/* Only the host can call a kind's own functions, and notice an overflow. */
static inline bool bw_suits_gpu(const bw_cell_kind *cell, uint64_t entries) {
  return (cell->merges_by_adding || bw_is_moments(cell)) && !bw_could_overflow(cell, entries);
}

static inline bw_merging bw_merging_for(const bw_cell_kind *cell, uint64_t entries) {
  return cell->merges_by_adding && !bw_could_overflow(cell, entries) ? BW_BY_ADDING
                                                                     : BW_CELL_BY_CELL;
}

static inline bw_merging bw_merging_of(const bw_hist *h) {
  return bw_merging_for(h->table.cell, h->entries);
}

/* ---- Reading and writing cells ---- */

/* The cell at a slot of each axis. */
static inline bw_cells bw_cell_in_slots(const bw_hist *h, const uint32_t *slots) {
  int64_t offset = 0;
  for (int k = 0; k < h->axis_count; k++) offset += slots[k] * h->table.first.strides[k];
  return bw_cells_from(bw_cells_of(&h->table), offset);
}

/* Narrows a view of all slots along dimension k to those of BW_WITH_FLOW. */
static inline bw_table bw_with_flow(bw_table view, int k, const bw_axis *axis) {
  int64_t first = axis->kind->is_unordered;
  return bw_narrowed(view, k, first, axis->bins + 2 - first);
}

/* A local table of the chosen slots. Unless they are BW_WITH_FLOW, it shares the histogram's. */
bw_status bw_choose_slots(bw_table *out, const bw_hist *h, bw_slots slots);
/* bw_hist_write, which leaves the summary of a sketch to the caller. */
bw_status bw_write_cells(bw_hist *h, const char *cell, const bw_tensor *fields);

/* ---- Growing a local histogram ---- */

/* References to a histogram's axes, which are replaced as they grow. Its table follows last. */
typedef struct {
  int count;
  const bw_axis *axes[BW_MAX_DIMS];
} bw_axis_list;

bw_axis_list bw_share_axes(const bw_hist *h);
void bw_release_axes(bw_axis_list *list);

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them */
#define BW_LOCAL_AXES(name, h)                                                                     \
  __attribute__((cleanup(bw_release_axes))) bw_axis_list name = bw_share_axes(h)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef enum {
  BW_EXACTLY, /* into a new, contiguous table */
  /* This may move cells of the table that h shares with its original. So after it has succeeded,
   * nothing may fail before h replaces that. */
  BW_WITH_ROOM,
} bw_growth;

/* Gives h the axes that its own have grown into, and a table that fits them. */
bw_status bw_resize(bw_hist *h, const bw_axis_list *grown, bw_growth growth);
/* The slot of `grown` that takes over a slot of `axis`, and the length of the run from there that
 * stay neighbours. */
int64_t bw_run_after_growth(const bw_axis *axis, int64_t slot, const bw_axis *grown,
                            int64_t *length);

/* Grows the axes to hold the bins of another histogram, or checks that they do. */
bw_status bw_match_axes(bw_axis_list *list, const bw_hist *other);
/* x is not empty. If the axis grows by extremes, `found` gets the survey of x. */
bw_status bw_grow_to_hold(const bw_axis **axis, const bw_tensor *x, bw_survey *found);
/* Replaces a reference to an axis by one that has seen each value of x, which is not empty. */
bw_status bw_grow_by_all(const bw_axis **axis, const bw_tensor *x);

/* ---- Counting ---- */

/* Checks `weights` (or NULL) and `dim` against x. */
bw_status bw_check_counted(const bw_tensor *x, const bw_tensor *weights, int dim);
/* The same for `count` tensors that hold the same points. */
bw_status bw_check_points(const bw_tensor *x, int count, const bw_tensor *weights);
/* Checks all that bw_hist_fill_codes is given but the values, and finds the cell that it needs. */
bw_status bw_check_fill(const bw_cell_kind **cell, const bw_hist *h, const bw_tensor *x,
                        const bw_axis *const *dictionaries, const bw_tensor *weights);
/* Views of a checked x and its weights, or else x again, of one shape and with `dim` last. */
void bw_view_lines(bw_tensor *lines, bw_tensor *line_weights, const bw_tensor *x,
                   const bw_tensor *weights, int dim);

/* A shared axis as bw_hist_add prepares it, for float64. NULL if there is no memory for that. */
BW_EXPORT const bw_prepared_axis *bw_prepared_for_points(const bw_axis *axis);

/* Adds points to the table as it is. x has a tensor for each axis, and then any samples. On
 * the CPU it cannot fail. */
bw_status bw_count_into(const bw_hist *h, const bw_tensor *x, const bw_tensor *weights);

/* Locates points on the axes of h, and adds to `sums` as the back end's entry of this name does. */
bw_status bw_count_with_many_weights(const bw_hist *h, const bw_tensor *sums, const bw_tensor *x,
                                     const bw_tensor *weights);

/* Counts into a new table without flow. Its `dtype` is int64 or int32, or with weights float64 or
 * float32. h needs only its axes. A `dim` other than BW_ALL gives a table for each line along it,
 * and `spill` may be NULL. */
bw_status bw_count_once(bw_tensor *counts, bw_dtype dtype, bw_hist *h, const bw_tensor *x,
                        const bw_tensor *weights, int dim, bw_spill *spill);

/* Divides a table of counts, whose last dimensions are the bins of h, by its total and the cells'
 * sizes. */
bw_status bw_density(bw_tensor *out, const bw_hist *h, const bw_tensor *table);
