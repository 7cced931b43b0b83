/* The cells that describe a sample: "moments", and "weighted moments".
 *
 * Plain sums of squares lose a small spread around a large mean. So the samples are summed less a
 * shift that stays near their mean (the "shifted data" algorithm), which needs no division for each
 * point as Welford's does. The plain sum is kept as well, because it is exact for integers. */
#include "cell/moments.h"

#include <math.h>

enum { COUNT, SUM, SHIFT, SHIFTED_SUM, SHIFTED_SQUARES, MIN, MAX, MISSING, SQUARED_WEIGHTS };

enum { POINTS_PER_DRIFT_CHECK = 256 };

BW_INLINE double *field(bw_cells cell, int number) { return &bw_field_of(cell, number)->real; }

static double weight_in(const bw_cell_kind *kind, bw_cells cell) {
  return bw_load_real(kind->fields[COUNT].dtype, cell.first, 0);
}

/* Extremes that are not known are NaN, which does not make a cell empty. */
BW_INLINE bool is_empty(bw_cells cell) { return *field(cell, MIN) > *field(cell, MAX); }

BW_INLINE void widen(bw_cells cell, double sample) {
  if (sample < *field(cell, MIN)) *field(cell, MIN) = sample;
  if (sample > *field(cell, MAX)) *field(cell, MAX) = sample;
}

/* ---- The shift ---- */

static void move_shift(bw_cells cell, double weight, double shift) {
  if (!isfinite(shift)) return;
  double by = *field(cell, SHIFT) - shift, moved_sum = *field(cell, SHIFTED_SUM) + weight * by;
  *field(cell, SHIFTED_SQUARES) += by * (*field(cell, SHIFTED_SUM) + moved_sum);
  *field(cell, SHIFTED_SUM) = moved_sum;
  *field(cell, SHIFT) = shift;
}

/* Moves the shift to the mean if they are about four standard deviations apart. */
BW_INLINE void follow_mean(bw_cells cell, double weight) {
  double sum = *field(cell, SHIFTED_SUM);
  if (!(weight > 0 && sum * sum > 15.0 / 16 * weight * *field(cell, SHIFTED_SQUARES))) return;
  double mean = *field(cell, SHIFT) + sum / weight; /* negative weights can put it anywhere */
  move_shift(cell, weight, fmax(*field(cell, MIN), fmin(mean, *field(cell, MAX))));
}

/* ---- Adding points ---- */

/* Says whether the sample counts. Most lie between the extremes, and cost this one test. */
BW_INLINE bool admit(bw_cells cell, double sample) {
  if (__builtin_expect(sample >= *field(cell, MIN) && sample <= *field(cell, MAX), 1)) return true;
  if (isnan(sample)) {
    ++*field(cell, MISSING);
    return false;
  }
  if (is_empty(cell) && isfinite(sample)) *field(cell, SHIFT) = sample;
  widen(cell, sample);
  return true;
}

BW_INLINE void add_sample(bw_cells cell, double sample, double weight) {
  double shifted = sample - *field(cell, SHIFT);
  *field(cell, SUM) += weight * sample;
  *field(cell, SHIFTED_SUM) += weight * shifted;
  *field(cell, SHIFTED_SQUARES) += weight * shifted * shifted;
}

static void update(bw_cells table, const bw_points *given) {
  bw_points points = *given;
  for (int i = 0; i < points.count; i++) {
    bw_cells cell = bw_cells_from(table, points.cells[i]);
    double sample = points.samples[i];
    if (!admit(cell, sample)) continue;
    int64_t count = ++cell.first->integer;
    add_sample(cell, sample, 1);
    if (__builtin_expect(count % POINTS_PER_DRIFT_CHECK == 0, 0)) follow_mean(cell, (double)count);
  }
}

static void update_weighted(bw_cells table, const bw_points *given) {
  bw_points points = *given;
  for (int i = 0; i < points.count; i++) {
    bw_cells cell = bw_cells_from(table, points.cells[i]);
    double sample = points.samples[i], weight = points.weights[i], before = *field(cell, COUNT);
    if ((weight == 0 && !isnan(sample)) || !admit(cell, sample)) continue;
    if (fabs(weight) > fabs(before)) move_shift(cell, before, sample);
    *field(cell, COUNT) += weight;
    *field(cell, SQUARED_WEIGHTS) += weight * weight;
    add_sample(cell, sample, weight);
    follow_mean(cell, before + weight);
  }
}

/* ---- Merging ---- */

/* All but the counts, which are given. The lighter cell takes the shift of the heavier. */
static void merge_samples(bw_cells into, double into_weight, bw_cells from, double from_weight) {
  *field(into, MISSING) += *field(from, MISSING);
  if (is_empty(from)) return;
  bw_wide words[MISSING];
  for (int number = 0; number < MISSING; number++) words[number] = *bw_field_of(from, number);
  bw_cells more = {words, 1};
  if (is_empty(into)) *field(into, SHIFT) = *field(more, SHIFT);
  if (fabs(from_weight) > fabs(into_weight))
    move_shift(into, into_weight, *field(more, SHIFT));
  else
    move_shift(more, from_weight, *field(into, SHIFT));

  *field(into, SUM) += *field(more, SUM);
  *field(into, SHIFTED_SUM) += *field(more, SHIFTED_SUM);
  *field(into, SHIFTED_SQUARES) += *field(more, SHIFTED_SQUARES);
  widen(into, *field(more, MIN));
  widen(into, *field(more, MAX));
  if (isnan(*field(more, MIN))) *field(into, MIN) = *field(into, MAX) = NAN;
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
  merge_samples(into, *field(into, COUNT), from, *field(from, COUNT));
  *field(into, COUNT) += *field(from, COUNT);
  *field(into, SQUARED_WEIGHTS) += *field(from, SQUARED_WEIGHTS);
  return true;
}

#define SAMPLE_FIELDS                                                                              \
  [SUM] = {.name = "sums", .dtype = BW_FLOAT64},                                                   \
  [SHIFT] = {.name = "shifts", .dtype = BW_FLOAT64},                                               \
  [SHIFTED_SUM] = {.name = "shifted_sums", .dtype = BW_FLOAT64},                                   \
  [SHIFTED_SQUARES] = {.name = "shifted_squares", .dtype = BW_FLOAT64},                            \
  [MIN] = {.name = "mins", .dtype = BW_FLOAT64, .empty.real = INFINITY},                           \
  [MAX] = {.name = "maxs", .dtype = BW_FLOAT64, .empty.real = -INFINITY},                          \
  [MISSING] = {.name = "missing", .dtype = BW_FLOAT64}

const bw_cell_kind bw_moments_cell = {
    .name = "moments",
    .field_count = MISSING + 1,
    .fields = {[COUNT] = {.name = "counts", .dtype = BW_INT64}, SAMPLE_FIELDS},
    .takes_samples = true,
    .with_weights = &bw_weighted_moments_cell,
    .update = update,
    .merge = merge,
};

const bw_cell_kind bw_weighted_moments_cell = {
    .name = "weighted moments",
    .field_count = SQUARED_WEIGHTS + 1,
    .fields = {[COUNT] = {.name = "counts", .dtype = BW_FLOAT64},
               SAMPLE_FIELDS,
               [SQUARED_WEIGHTS] = {.name = "variances", .dtype = BW_FLOAT64}},
    .takes_weights = true,
    .takes_samples = true,
    .update = update_weighted,
    .merge = merge_weighted,
};

/* ---- Reading ---- */

static double mean_of(bw_cells cell, double weight) {
  double least = *field(cell, MIN), mean = *field(cell, SUM) / weight;
  if (weight == 0) return NAN;
  if (least == *field(cell, MAX)) return least;
  /* The sum of a loaded mean has been rounded, and any sum can overflow where the mean does not. */
  bool trusts_sum = !isnan(least) && isfinite(mean);
  return trusts_sum ? mean : *field(cell, SHIFT) + *field(cell, SHIFTED_SUM) / weight;
}

static double variance_of(const bw_cell_kind *kind, bw_cells cell, double weight, double ddof) {
  /* Rounding must not leave one weighted point a divisor above 0. */
  double divisor = kind->takes_weights
                       ? (weight * weight - ddof * *field(cell, SQUARED_WEIGHTS)) / weight
                       : weight - ddof;
  double sum = *field(cell, SHIFTED_SUM);
  double squares = *field(cell, SHIFTED_SQUARES) - sum / weight * sum;
  return divisor > 0 ? squares / divisor : NAN;
}

double bw_cell_statistic(const bw_cell_kind *kind, bw_cells cell, bw_statistic statistic,
                         double ddof) {
  double weight = weight_in(kind, cell);
  if (statistic == BW_STATISTIC_COUNT) return weight;
  if (statistic == BW_STATISTIC_SUM) return *field(cell, SUM);
  if (is_empty(cell)) return NAN;
  switch (statistic) {
  case BW_STATISTIC_MEAN: return mean_of(cell, weight);
  case BW_STATISTIC_STD: return sqrt(variance_of(kind, cell, weight, ddof));
  case BW_STATISTIC_VARIANCE: return variance_of(kind, cell, weight, ddof);
  default: return *field(cell, statistic == BW_STATISTIC_MIN ? MIN : MAX);
  }
}
