/* The cells that describe a sample: "moments", and "weighted moments".
 *
 * Plain sums of squares lose a small spread around a large mean. So the samples are summed less a
 * shift that stays near their mean (the "shifted data" algorithm), which needs no division for each
 * point as Welford's does. The plain sum is kept as well, because it is exact for integers. */
#pragma once

#include <math.h>

#include "cell/cell.h"

extern const bw_cell_kind bw_moments_cell, bw_weighted_moments_cell;

static inline bool bw_is_moments(const bw_cell_kind *kind) {
  return kind == &bw_moments_cell || kind == &bw_weighted_moments_cell;
}

/* ---- For a strategy that adds points itself ---- */

typedef enum {
  BW_COUNT_FIELD,
  BW_SUM_FIELD,
  BW_SHIFTED_SUM_FIELD,
  BW_SHIFTED_SQUARES_FIELD,
  BW_SHIFT_FIELD,
  BW_MIN_FIELD,
  BW_MAX_FIELD,
  BW_MISSING_FIELD,
  BW_SQUARED_WEIGHTS_FIELD, /* only with weights */
} bw_moments_field;

BW_INLINE double *bw_moment(bw_cells cell, bw_moments_field field) {
  return &bw_field_of(cell, field)->real;
}

/* Extremes that are not known are NaN, which does not make a cell empty. */
BW_INLINE bool bw_has_no_samples(bw_cells cell) {
  return *bw_moment(cell, BW_MIN_FIELD) > *bw_moment(cell, BW_MAX_FIELD);
}

BW_INLINE void bw_widen_samples(bw_cells cell, double sample) {
  if (sample < *bw_moment(cell, BW_MIN_FIELD)) *bw_moment(cell, BW_MIN_FIELD) = sample;
  if (sample > *bw_moment(cell, BW_MAX_FIELD)) *bw_moment(cell, BW_MAX_FIELD) = sample;
}

/* Says whether the sample counts. Most lie between the extremes, and cost this one test. */
BW_INLINE bool bw_admit_sample(bw_cells cell, double sample) {
  if (__builtin_expect(
          sample >= *bw_moment(cell, BW_MIN_FIELD) && sample <= *bw_moment(cell, BW_MAX_FIELD), 1))
    return true;
  if (isnan(sample)) {
    ++*bw_moment(cell, BW_MISSING_FIELD);
    return false;
  }
  if (bw_has_no_samples(cell) && isfinite(sample)) *bw_moment(cell, BW_SHIFT_FIELD) = sample;
  bw_widen_samples(cell, sample);
  return true;
}

/* Moves the shift to the mean if they have drifted apart. `weight` is the cell's count. */
void bw_follow_mean(bw_cells cell, double weight);

/* Cell `number`, from 1, of a private histogram. It is a cache line of the fields of "moments", but
 * with the count as float64. */
BW_INLINE bw_cells bw_private_moments(bw_wide *table, int64_t number) {
  bw_cells cell = {table + (BW_MISSING_FIELD + 1) * number, 1};
  return cell;
}
