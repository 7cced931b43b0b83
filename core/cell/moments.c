#include "cell/moments.h"

enum { POINTS_PER_DRIFT_CHECK = 256 };

static double weight_in(const bw_cell_kind *kind, bw_cells cell) {
  return bw_load_real(kind->fields[BW_COUNT_FIELD].dtype, cell.first, 0);
}

/* ---- The shift ---- */

static void move_shift(bw_cells cell, double weight, double shift) {
  if (!isfinite(shift)) return;
  double by = *bw_moment(cell, BW_SHIFT_FIELD) - shift,
         moved_sum = *bw_moment(cell, BW_SHIFTED_SUM_FIELD) + weight * by;
  *bw_moment(cell, BW_SHIFTED_SQUARES_FIELD) +=
      by * (*bw_moment(cell, BW_SHIFTED_SUM_FIELD) + moved_sum);
  *bw_moment(cell, BW_SHIFTED_SUM_FIELD) = moved_sum;
  *bw_moment(cell, BW_SHIFT_FIELD) = shift;
}

__attribute__((noinline)) static void move_shift_to_mean(bw_cells cell, double weight) {
  double mean =
      *bw_moment(cell, BW_SHIFT_FIELD) +
      *bw_moment(cell, BW_SHIFTED_SUM_FIELD) / weight; /* negative weights can put it anywhere */
  move_shift(cell, weight,
             fmax(*bw_moment(cell, BW_MIN_FIELD), fmin(mean, *bw_moment(cell, BW_MAX_FIELD))));
}

/* The shift has drifted if it is about four standard deviations from the mean. */
BW_INLINE void follow_mean(bw_cells cell, double weight) {
  double sum = *bw_moment(cell, BW_SHIFTED_SUM_FIELD);
  if (weight > 0 && sum * sum > 15.0 / 16 * weight * *bw_moment(cell, BW_SHIFTED_SQUARES_FIELD))
    move_shift_to_mean(cell, weight);
}

__attribute__((noinline)) void bw_follow_mean(bw_cells cell, double weight) {
  follow_mean(cell, weight);
}

/* ---- Adding points ---- */

BW_INLINE void add_sample(bw_cells cell, double sample, double weight) {
  double shifted = sample - *bw_moment(cell, BW_SHIFT_FIELD);
  *bw_moment(cell, BW_SUM_FIELD) += weight * sample;
  *bw_moment(cell, BW_SHIFTED_SUM_FIELD) += weight * shifted;
  *bw_moment(cell, BW_SHIFTED_SQUARES_FIELD) += weight * shifted * shifted;
}

static void update(bw_cells table, const bw_points *given) {
  bw_points points = *given;
  for (int i = 0; i < points.count; i++) {
    bw_cells cell = bw_cells_from(table, points.cells[i]);
    double sample = points.samples[i];
    if (!bw_admit_sample(cell, sample)) continue;
    int64_t count = ++cell.first->integer;
    add_sample(cell, sample, 1);
    if (__builtin_expect(count % POINTS_PER_DRIFT_CHECK == 0, 0))
      bw_follow_mean(cell, (double)count);
  }
}

static void update_weighted(bw_cells table, const bw_points *given) {
  bw_points points = *given;
  for (int i = 0; i < points.count; i++) {
    bw_cells cell = bw_cells_from(table, points.cells[i]);
    double sample = points.samples[i], weight = points.weights[i],
           before = *bw_moment(cell, BW_COUNT_FIELD);
    if ((weight == 0 && !isnan(sample)) || !bw_admit_sample(cell, sample)) continue;
    if (fabs(weight) > fabs(before)) move_shift(cell, before, sample);
    *bw_moment(cell, BW_COUNT_FIELD) += weight;
    *bw_moment(cell, BW_SQUARED_WEIGHTS_FIELD) += weight * weight;
    add_sample(cell, sample, weight);
    follow_mean(cell, before + weight);
  }
}

/* ---- Merging ---- */

/* All but the counts, which are given. The lighter cell takes the shift of the heavier. */
static void merge_samples(bw_cells into, double into_weight, bw_cells from, double from_weight) {
  *bw_moment(into, BW_MISSING_FIELD) += *bw_moment(from, BW_MISSING_FIELD);
  if (bw_has_no_samples(from)) return;
  bw_wide words[BW_MISSING_FIELD];
  for (int number = 0; number < BW_MISSING_FIELD; number++)
    words[number] = *bw_field_of(from, number);
  bw_cells more = {words, 1};
  if (bw_has_no_samples(into)) *bw_moment(into, BW_SHIFT_FIELD) = *bw_moment(more, BW_SHIFT_FIELD);
  if (fabs(from_weight) > fabs(into_weight))
    move_shift(into, into_weight, *bw_moment(more, BW_SHIFT_FIELD));
  else
    move_shift(more, from_weight, *bw_moment(into, BW_SHIFT_FIELD));

  *bw_moment(into, BW_SUM_FIELD) += *bw_moment(more, BW_SUM_FIELD);
  *bw_moment(into, BW_SHIFTED_SUM_FIELD) += *bw_moment(more, BW_SHIFTED_SUM_FIELD);
  *bw_moment(into, BW_SHIFTED_SQUARES_FIELD) += *bw_moment(more, BW_SHIFTED_SQUARES_FIELD);
  bw_widen_samples(into, *bw_moment(more, BW_MIN_FIELD));
  bw_widen_samples(into, *bw_moment(more, BW_MAX_FIELD));
  if (isnan(*bw_moment(more, BW_MIN_FIELD)))
    *bw_moment(into, BW_MIN_FIELD) = *bw_moment(into, BW_MAX_FIELD) = NAN;
  follow_mean(into, into_weight + from_weight);
}

static bool merge(bw_cells into, bw_cells from) {
  int64_t count;
  if (__builtin_add_overflow(into.first->integer, from.first->integer, &count)) return false;
  merge_samples(into, (double)into.first->integer, from, (double)from.first->integer);
  into.first->integer = count;
  return true;
}

static bool merge_weighted(bw_cells into, bw_cells from) {
  merge_samples(into, *bw_moment(into, BW_COUNT_FIELD), from, *bw_moment(from, BW_COUNT_FIELD));
  *bw_moment(into, BW_COUNT_FIELD) += *bw_moment(from, BW_COUNT_FIELD);
  *bw_moment(into, BW_SQUARED_WEIGHTS_FIELD) += *bw_moment(from, BW_SQUARED_WEIGHTS_FIELD);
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

/* ---- Reading ---- */

static double mean_of(bw_cells cell, double weight) {
  double least = *bw_moment(cell, BW_MIN_FIELD), mean = *bw_moment(cell, BW_SUM_FIELD) / weight;
  if (weight == 0 || isnan(weight)) return NAN;
  if (least == *bw_moment(cell, BW_MAX_FIELD)) return least;
  /* The sum of a loaded mean has been rounded, and any sum can overflow where the mean does not. */
  bool trusts_sum = !isnan(least) && isfinite(mean);
  return trusts_sum
             ? mean
             : *bw_moment(cell, BW_SHIFT_FIELD) + *bw_moment(cell, BW_SHIFTED_SUM_FIELD) / weight;
}

static double variance_of(const bw_cell_kind *kind, bw_cells cell, double weight, double ddof) {
  /* Rounding must not leave one weighted point a divisor above 0. */
  double divisor =
      kind->takes_weights
          ? (weight * weight - ddof * *bw_moment(cell, BW_SQUARED_WEIGHTS_FIELD)) / weight
          : weight - ddof;
  double sum = *bw_moment(cell, BW_SHIFTED_SUM_FIELD);
  double squares = *bw_moment(cell, BW_SHIFTED_SQUARES_FIELD) - sum / weight * sum;
  return divisor > 0 ? squares / divisor : NAN;
}

double bw_cell_statistic(const bw_cell_kind *kind, bw_cells cell, bw_statistic statistic,
                         double ddof) {
  double weight = weight_in(kind, cell);
  if (statistic == BW_STATISTIC_COUNT) return weight;
  if (statistic == BW_STATISTIC_SUM) return *bw_moment(cell, BW_SUM_FIELD);
  if (bw_has_no_samples(cell)) return NAN;
  switch (statistic) {
  case BW_STATISTIC_MEAN: return mean_of(cell, weight);
  case BW_STATISTIC_STD: return sqrt(variance_of(kind, cell, weight, ddof));
  case BW_STATISTIC_VARIANCE: return variance_of(kind, cell, weight, ddof);
  default: return *bw_moment(cell, statistic == BW_STATISTIC_MIN ? BW_MIN_FIELD : BW_MAX_FIELD);
  }
}
