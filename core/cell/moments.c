#include "cell/moments.h"

#define FIELD(cell, name) (*bw_moment(cell, BW_##name##_FIELD))

enum { POINTS_PER_DRIFT_CHECK = 256 };

static double weight_in(const bw_cell_kind *kind, bw_cells cell) {
  return bw_load_real(kind->fields[BW_COUNT_FIELD].dtype, cell.first, 0);
}

/* ---- The shift ---- */

static void move_shift(bw_cells cell, double weight, double shift) {
  if (!isfinite(shift)) return;
  double by = FIELD(cell, SHIFT) - shift;
  double moved_sum = FIELD(cell, SHIFTED_SUM) + weight * by;
  FIELD(cell, SHIFTED_SQUARES) += by * (FIELD(cell, SHIFTED_SUM) + moved_sum);
  FIELD(cell, SHIFTED_SUM) = moved_sum;
  FIELD(cell, SHIFT) = shift;
}

/* Negative weights can put the mean anywhere, so the shift stops at the extremes. */
__attribute__((noinline)) static void move_shift_to_mean(bw_cells cell, double weight) {
  double mean = FIELD(cell, SHIFT) + FIELD(cell, SHIFTED_SUM) / weight;
  move_shift(cell, weight, fmax(FIELD(cell, MIN), fmin(mean, FIELD(cell, MAX))));
}

/* The shift has drifted if it is about four standard deviations from the mean. */
BW_INLINE void follow_mean(bw_cells cell, double weight) {
  double sum = FIELD(cell, SHIFTED_SUM);
  if (weight > 0 && sum * sum > 15.0 / 16 * weight * FIELD(cell, SHIFTED_SQUARES))
    move_shift_to_mean(cell, weight);
}

__attribute__((noinline)) void bw_follow_mean(bw_cells cell, double weight) {
  follow_mean(cell, weight);
}

/* ---- Adding points ---- */

BW_INLINE void add_sample(bw_cells cell, double sample, double weight) {
  double shifted = sample - FIELD(cell, SHIFT);
  FIELD(cell, SUM) += weight * sample;
  FIELD(cell, SHIFTED_SUM) += weight * shifted;
  FIELD(cell, SHIFTED_SQUARES) += weight * shifted * shifted;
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
    double sample = points.samples[i], weight = points.weights[i];
    double before = FIELD(cell, COUNT);
    if ((weight == 0 && !isnan(sample)) || !bw_admit_sample(cell, sample)) continue;
    if (fabs(weight) > fabs(before)) move_shift(cell, before, sample);
    FIELD(cell, COUNT) += weight;
    FIELD(cell, SQUARED_WEIGHTS) += weight * weight;
    add_sample(cell, sample, weight);
    follow_mean(cell, before + weight);
  }
}

/* ---- Merging ---- */

/* All but the counts, which are given. The lighter cell takes the shift of the heavier. */
static void merge_samples(bw_cells into, double into_weight, bw_cells from, double from_weight) {
  FIELD(into, MISSING) += FIELD(from, MISSING);
  if (bw_has_no_samples(from)) return;
  bw_wide words[BW_MISSING_FIELD];
  for (int number = 0; number < BW_MISSING_FIELD; number++)
    words[number] = *bw_field_of(from, number);
  bw_cells more = {words, 1};
  if (bw_has_no_samples(into)) FIELD(into, SHIFT) = FIELD(more, SHIFT);
  if (fabs(from_weight) > fabs(into_weight))
    move_shift(into, into_weight, FIELD(more, SHIFT));
  else
    move_shift(more, from_weight, FIELD(into, SHIFT));

  FIELD(into, SUM) += FIELD(more, SUM);
  FIELD(into, SHIFTED_SUM) += FIELD(more, SHIFTED_SUM);
  FIELD(into, SHIFTED_SQUARES) += FIELD(more, SHIFTED_SQUARES);
  bw_widen_samples(into, FIELD(more, MIN));
  bw_widen_samples(into, FIELD(more, MAX));
  if (isnan(FIELD(more, MIN))) FIELD(into, MIN) = FIELD(into, MAX) = NAN;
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
  merge_samples(into, FIELD(into, COUNT), from, FIELD(from, COUNT));
  FIELD(into, COUNT) += FIELD(from, COUNT);
  FIELD(into, SQUARED_WEIGHTS) += FIELD(from, SQUARED_WEIGHTS);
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
  double least = FIELD(cell, MIN), mean = FIELD(cell, SUM) / weight;
  if (weight == 0 || isnan(weight)) return NAN;
  if (least == FIELD(cell, MAX)) return least;
  /* The sum of a loaded mean has been rounded, and any sum can overflow where the mean does not. */
  bool trusts_sum = !isnan(least) && isfinite(mean);
  return trusts_sum ? mean : FIELD(cell, SHIFT) + FIELD(cell, SHIFTED_SUM) / weight;
}

static double variance_of(const bw_cell_kind *kind, bw_cells cell, double weight, double ddof) {
  /* Rounding must not leave one weighted point a divisor above 0. */
  double divisor = kind->takes_weights
                       ? (weight * weight - ddof * FIELD(cell, SQUARED_WEIGHTS)) / weight
                       : weight - ddof;
  double sum = FIELD(cell, SHIFTED_SUM);
  double squares = FIELD(cell, SHIFTED_SQUARES) - sum / weight * sum;
  return divisor > 0 ? squares / divisor : NAN;
}

double bw_cell_statistic(const bw_cell_kind *kind, bw_cells cell, bw_statistic statistic,
                         double ddof) {
  double weight = weight_in(kind, cell);
  if (statistic == BW_STATISTIC_COUNT) return weight;
  if (statistic == BW_STATISTIC_SUM) return FIELD(cell, SUM);
  if (bw_has_no_samples(cell)) return NAN;
  switch (statistic) {
  case BW_STATISTIC_MEAN: return mean_of(cell, weight);
  case BW_STATISTIC_STD: return sqrt(variance_of(kind, cell, weight, ddof));
  case BW_STATISTIC_VARIANCE: return variance_of(kind, cell, weight, ddof);
  default: return statistic == BW_STATISTIC_MIN ? FIELD(cell, MIN) : FIELD(cell, MAX);
  }
}
