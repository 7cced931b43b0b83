/* The cells that add up weights: "sum", and "weighted", which adds their squares too. */
#include "cell/cell.h"
#include "cell/runs.h"

/* Each addition of a run would wait for the store of the one before, so a run is summed in a
 * register, in the same order. */
BW_INLINE void add_weights(bw_wide *sums, const bw_points *points, bool squared) {
  const uint32_t *cells = points->cells;
  const double *weights = points->weights;
  int n = points->count;
  if (!bw_means_long_runs(bw_sample_repeats(cells, n))) {
    for (int i = 0; i < n; i++)
      sums[cells[i]].real += squared ? weights[i] * weights[i] : weights[i];
    return;
  }
  for (int i = 0; i < n;) {
    uint32_t cell = cells[i];
    double sum = sums[cell].real;
    for (; i < n && cells[i] == cell; i++) sum += squared ? weights[i] * weights[i] : weights[i];
    sums[cell].real = sum;
  }
}

static void update_sum(bw_cells table, const bw_points *points) {
  add_weights(table.first, points, false);
}

static void update_weighted(bw_cells table, const bw_points *points) {
  update_sum(table, points);
  add_weights(bw_field_of(table, 1), points, true);
}

static bool merge_sum(bw_cells into, bw_cells from) {
  into.first->real += from.first->real;
  return true;
}

static bool merge_weighted(bw_cells into, bw_cells from) {
  bw_field_of(into, 1)->real += bw_field_of(from, 1)->real;
  return merge_sum(into, from);
}

const bw_cell_kind bw_sum_cell = {
    .name = "sum",
    .field_count = 1,
    .fields = {{.name = "counts", .dtype = BW_FLOAT64}},
    .takes_weights = true,
    .update = update_sum,
    .merge = merge_sum,
    .merges_by_adding = true,
};

const bw_cell_kind bw_weighted_cell = {
    .name = "weighted",
    .field_count = 2,
    .fields = {{.name = "counts", .dtype = BW_FLOAT64}, {.name = "variances", .dtype = BW_FLOAT64}},
    .takes_weights = true,
    .update = update_weighted,
    .merge = merge_weighted,
    .merges_by_adding = true,
};
