#include "cell/moments_arithmetic.h"

enum { POINTS_PER_DRIFT_CHECK = 256 };

__attribute__((noinline)) static void move_shift_to_mean(bw_cells cell, double weight) {
  bw_move_shift_to_mean(cell, weight);
}

BW_INLINE void follow_mean(bw_cells cell, double weight) {
  if (bw_has_drifted(cell, weight)) move_shift_to_mean(cell, weight);
}

__attribute__((noinline)) void bw_follow_mean(bw_cells cell, double weight) {
  follow_mean(cell, weight);
}

/* ---- Adding points ---- */

static void update(bw_cells table, const bw_points *given) {
  bw_points points = *given;
  for (int i = 0; i < points.count; i++) {
    bw_cells cell = bw_cells_from(table, points.cells[i]);
    double sample = points.samples[i];
    if (!bw_admit_sample(cell, sample)) continue;
    int64_t count = ++cell.first->integer;
    bw_add_sample(cell, (double)(count - 1), sample, 1);
    if (__builtin_expect(count % POINTS_PER_DRIFT_CHECK == 0, 0))
      bw_follow_mean(cell, (double)count);
  }
}

static void update_weighted(bw_cells table, const bw_points *given) {
  bw_points points = *given;
  for (int i = 0; i < points.count; i++) {
    bw_cells cell = bw_cells_from(table, points.cells[i]);
    double sample = points.samples[i], weight = points.weights[i];
    double before = BW_MOMENT(cell, COUNT);
    if ((weight == 0 && !isnan(sample)) || !bw_admit_sample(cell, sample)) continue;
    if (fabs(weight) > fabs(before)) bw_move_shift(cell, before, sample);
    BW_MOMENT(cell, COUNT) += weight;
    BW_MOMENT(cell, SQUARED_WEIGHTS) += weight * weight;
    bw_add_sample(cell, before, sample, weight);
    follow_mean(cell, before + weight);
  }
}

/* ---- Merging ---- */

static bool merge(bw_cells into, bw_cells from) {
  int64_t count;
  if (__builtin_add_overflow(into.first->integer, from.first->integer, &count)) return false;
  bw_merge_moments(into, from, false);
  return true;
}

static bool merge_weighted(bw_cells into, bw_cells from) {
  bw_merge_moments(into, from, true);
  return true;
}

#define SAMPLE_FIELDS                                                                              \
  [BW_SUM_FIELD] = {.name = "sums", .dtype = BW_FLOAT64},                                          \
  [BW_SHIFT_FIELD] = {.name = "shifts", .dtype = BW_FLOAT64},                                      \
  [BW_SHIFTED_SUM_FIELD] = {.name = "shifted_sums", .dtype = BW_FLOAT64},                          \
  [BW_SHIFTED_SQUARES_FIELD] = {.name = "shifted_squares", .dtype = BW_FLOAT64},                   \
  [BW_MIN_FIELD] = {.name = "mins", .dtype = BW_FLOAT64, .empty.real = INFINITY},                  \
  [BW_MAX_FIELD] = {.name = "maxs", .dtype = BW_FLOAT64, .empty.real = -INFINITY},                 \
  [BW_MISSING_FIELD] = {.name = "missing", .dtype = BW_FLOAT64}

const bw_cell_kind bw_moments_cell = {
    .name = "moments",
    .field_count = BW_MISSING_FIELD + 1,
    .fields = {[BW_COUNT_FIELD] = {.name = "counts", .dtype = BW_INT64}, SAMPLE_FIELDS},
    .takes_samples = true,
    .with_weights = &bw_weighted_moments_cell,
    .update = update,
    .merge = merge,
};

const bw_cell_kind bw_weighted_moments_cell = {
    .name = "weighted moments",
    .field_count = BW_SQUARED_WEIGHTS_FIELD + 1,
    .fields = {[BW_COUNT_FIELD] = {.name = "counts", .dtype = BW_FLOAT64},
               SAMPLE_FIELDS,
               [BW_SQUARED_WEIGHTS_FIELD] = {.name = "variances", .dtype = BW_FLOAT64}},
    .takes_weights = true,
    .takes_samples = true,
    .update = update_weighted,
    .merge = merge_weighted,
};
