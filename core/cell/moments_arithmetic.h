/* The arithmetic of cells of moments. Compiled by C and by CUDA. */
#pragma once

#include "cell/moments.h"

#define BW_MOMENT(cell, name) (*bw_moment(cell, BW_##name##_FIELD))

BW_INLINE double bw_weight_in(bw_cells cell, bool is_weighted) {
  return is_weighted ? cell.first->real : (double)cell.first->integer;
}

/* ---- Samples that are too far apart to subtract ---- */

/* Whether sums of differences like this one could overflow. Their squares do long before. */
BW_INLINE bool bw_are_far_apart(double a, double b) { return fabs(a - b) > 0x1p900; }

BW_INLINE double bw_shifted_mean(bw_cells cell, double weight) {
  return BW_MOMENT(cell, SHIFT) + BW_MOMENT(cell, SHIFTED_SUM) / weight;
}

/* Keeps the mean right by a weighted average, which cannot overflow. The variance is infinite. */
BW_INLINE void bw_blend_means(bw_cells cell, double weight, double other_mean,
                              double other_weight) {
  double total = weight + other_weight, own = weight == 0 ? 0 : bw_shifted_mean(cell, weight);
  double mean = own * (weight / total) + other_mean * (other_weight / total);
  if (isfinite(mean)) BW_MOMENT(cell, SHIFT) = mean;
  BW_MOMENT(cell, SHIFTED_SUM) = isfinite(mean) ? 0 : mean;
  BW_MOMENT(cell, SHIFTED_SQUARES) = HUGE_VAL;
}

/* ---- Adding ---- */

/* Adds the sample to the sums, and leaves the count to the caller. `before` is the count so far. */
BW_INLINE void bw_add_sample(bw_cells cell, double before, double sample, double weight) {
  BW_MOMENT(cell, SUM) += weight * sample;
  if (__builtin_expect(bw_are_far_apart(sample, BW_MOMENT(cell, SHIFT)), 0)) {
    bw_blend_means(cell, before, sample, weight);
    return;
  }
  double shifted = sample - BW_MOMENT(cell, SHIFT);
  BW_MOMENT(cell, SHIFTED_SUM) += weight * shifted;
  BW_MOMENT(cell, SHIFTED_SQUARES) += weight * shifted * shifted;
}

/* ---- The shift ---- */

BW_INLINE void bw_move_shift(bw_cells cell, double weight, double shift) {
  if (!isfinite(shift) || bw_are_far_apart(BW_MOMENT(cell, SHIFT), shift)) return;
  double by = BW_MOMENT(cell, SHIFT) - shift;
  double moved_sum = BW_MOMENT(cell, SHIFTED_SUM) + weight * by;
  BW_MOMENT(cell, SHIFTED_SQUARES) += by * (BW_MOMENT(cell, SHIFTED_SUM) + moved_sum);
  BW_MOMENT(cell, SHIFTED_SUM) = moved_sum;
  BW_MOMENT(cell, SHIFT) = shift;
}

/* Negative weights can put the mean anywhere, so the shift stops at the extremes. */
BW_INLINE void bw_move_shift_to_mean(bw_cells cell, double weight) {
  double mean = bw_shifted_mean(cell, weight);
  bw_move_shift(cell, weight, fmax(BW_MOMENT(cell, MIN), fmin(mean, BW_MOMENT(cell, MAX))));
}

/* The shift has drifted if it is about four standard deviations from the mean. */
BW_INLINE bool bw_has_drifted(bw_cells cell, double weight) {
  double sum = BW_MOMENT(cell, SHIFTED_SUM);
  return weight > 0 && sum * sum > 15.0 / 16 * weight * BW_MOMENT(cell, SHIFTED_SQUARES);
}

/* ---- Merging ---- */

/* All but the counts, which are given. The lighter cell takes the shift of the heavier. */
BW_INLINE void bw_merge_samples(bw_cells into, double into_weight, bw_cells from,
                                double from_weight) {
  BW_MOMENT(into, MISSING) += BW_MOMENT(from, MISSING);
  if (bw_has_no_samples(from)) return;
  bw_wide words[BW_MISSING_FIELD];
  for (int number = 0; number < BW_MISSING_FIELD; number++)
    words[number] = *bw_field_of(from, number);
  bw_cells more = {words, 1};
  if (bw_has_no_samples(into)) BW_MOMENT(into, SHIFT) = BW_MOMENT(more, SHIFT);
  if (fabs(from_weight) > fabs(into_weight))
    bw_move_shift(into, into_weight, BW_MOMENT(more, SHIFT));
  else
    bw_move_shift(more, from_weight, BW_MOMENT(into, SHIFT));

  BW_MOMENT(into, SUM) += BW_MOMENT(more, SUM);
  if (bw_are_far_apart(BW_MOMENT(into, SHIFT), BW_MOMENT(more, SHIFT))) {
    bw_blend_means(into, into_weight, bw_shifted_mean(more, from_weight), from_weight);
  } else {
    BW_MOMENT(into, SHIFTED_SUM) += BW_MOMENT(more, SHIFTED_SUM);
    BW_MOMENT(into, SHIFTED_SQUARES) += BW_MOMENT(more, SHIFTED_SQUARES);
  }
  bw_widen_samples(into, BW_MOMENT(more, MIN));
  bw_widen_samples(into, BW_MOMENT(more, MAX));
  if (isnan(BW_MOMENT(more, MIN))) BW_MOMENT(into, MIN) = BW_MOMENT(into, MAX) = NAN;
  if (bw_has_drifted(into, into_weight + from_weight))
    bw_move_shift_to_mean(into, into_weight + from_weight);
}

/* The counts must not overflow. */
BW_INLINE void bw_merge_moments(bw_cells into, bw_cells from, bool is_weighted) {
  bw_merge_samples(into, bw_weight_in(into, is_weighted), from, bw_weight_in(from, is_weighted));
  if (is_weighted) {
    BW_MOMENT(into, COUNT) += BW_MOMENT(from, COUNT);
    BW_MOMENT(into, SQUARED_WEIGHTS) += BW_MOMENT(from, SQUARED_WEIGHTS);
  } else {
    into.first->integer += from.first->integer;
  }
}

/* ---- Reading ---- */

BW_INLINE bool bw_is_whole(double value) { return value == rint(value); }

/* Whether the shifted sum is closer to the truth than the plain one. That is exact for integers
 * while it stays below 2^53, but otherwise loses digits to an offset, and can overflow. */
BW_INLINE bool bw_prefers_shifted_sum(bw_cells cell, double weight) {
  double sum = BW_MOMENT(cell, SUM), least = BW_MOMENT(cell, MIN), greatest = BW_MOMENT(cell, MAX);
  if (!isfinite(sum)) return isfinite(least) && isfinite(greatest) && isfinite(weight);
  bool is_exact = bw_is_whole(sum) && bw_is_whole(least) && bw_is_whole(greatest) &&
                  bw_is_whole(weight) && fmax(-least, greatest) * weight < 0x1p53;
  return !is_exact &&
         fabs(BW_MOMENT(cell, SHIFT)) > 4 * sqrt(BW_MOMENT(cell, SHIFTED_SQUARES) / weight);
}

/* A cell with no known extremes was loaded from its mean, from which its plain sum was rounded. */
BW_INLINE bool bw_is_loaded(bw_cells cell) { return isnan(BW_MOMENT(cell, MIN)); }

BW_INLINE double bw_sum_of(bw_cells cell, double weight) {
  if (bw_is_loaded(cell) || !bw_prefers_shifted_sum(cell, weight)) return BW_MOMENT(cell, SUM);
  return fma(BW_MOMENT(cell, SHIFT), weight, BW_MOMENT(cell, SHIFTED_SUM));
}

BW_INLINE double bw_mean_of(bw_cells cell, double weight) {
  if (weight == 0 || isnan(weight)) return NAN;
  if (BW_MOMENT(cell, MIN) == BW_MOMENT(cell, MAX)) return BW_MOMENT(cell, MIN);
  if (bw_is_loaded(cell) || bw_prefers_shifted_sum(cell, weight))
    return bw_shifted_mean(cell, weight);
  return BW_MOMENT(cell, SUM) / weight;
}

BW_INLINE double bw_variance_of(bw_cells cell, bool is_weighted, double weight, double ddof) {
  /* Rounding must not leave one weighted point a divisor above 0. */
  double divisor = is_weighted
                       ? (weight * weight - ddof * BW_MOMENT(cell, SQUARED_WEIGHTS)) / weight
                       : weight - ddof;
  double sum = BW_MOMENT(cell, SHIFTED_SUM);
  double squares = BW_MOMENT(cell, SHIFTED_SQUARES) - sum / weight * sum;
  if (isnan(squares) && isfinite(BW_MOMENT(cell, SHIFTED_SUM)) && weight != 0)
    squares = HUGE_VAL; /* both terms have overflowed */
  return divisor > 0 ? squares / divisor : NAN;
}

/* Any but the median. */
BW_INLINE double bw_cell_statistic(bw_cells cell, bool is_weighted, bw_statistic statistic,
                                   double ddof) {
  double weight = bw_weight_in(cell, is_weighted);
  if (statistic == BW_STATISTIC_COUNT) return weight;
  if (statistic == BW_STATISTIC_SUM) return bw_sum_of(cell, weight);
  if (bw_has_no_samples(cell)) return NAN;
  switch (statistic) {
  case BW_STATISTIC_MEAN: return bw_mean_of(cell, weight);
  case BW_STATISTIC_STD: return sqrt(bw_variance_of(cell, is_weighted, weight, ddof));
  case BW_STATISTIC_VARIANCE: return bw_variance_of(cell, is_weighted, weight, ddof);
  default: return statistic == BW_STATISTIC_MIN ? BW_MOMENT(cell, MIN) : BW_MOMENT(cell, MAX);
  }
}
