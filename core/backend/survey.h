/* What one pass over some values tells a sketch, and an axis that grows by its extremes. */
#pragma once

#include <math.h>

#include "base/inline.h"
#include "binwise.h"

/* The extremes of some values, with NaN left out. A field is infinite if no value qualifies for it.
 */
typedef struct {
  bw_summary summary;
  double least_finite, greatest_finite, least_size;
  double greatest_negative, least_positive; /* among those larger in size than a given zero */
} bw_survey;

/* bw_lesser and bw_greater give b if a is NaN. Each is one instruction, where fmin and fmax are
 * calls. */
BW_INLINE double bw_lesser(double a, double b) { return a < b ? a : b; }
BW_INLINE double bw_greater(double a, double b) { return a > b ? a : b; }

BW_INLINE bw_summary bw_empty_summary(void) {
  bw_summary empty = {0, HUGE_VAL, -HUGE_VAL};
  return empty;
}

BW_INLINE bw_survey bw_empty_survey(void) {
  bw_survey empty = {bw_empty_summary(), HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL, HUGE_VAL};
  return empty;
}

BW_INLINE void bw_join_summaries(bw_summary *all, bw_summary more) {
  all->sum += more.sum;
  all->min = bw_lesser(more.min, all->min);
  all->max = bw_greater(more.max, all->max);
}

BW_INLINE void bw_summarize(bw_summary *summary, double value, double weight) {
  bw_summary one = {weight * value, value, value};
  if (!isnan(value) && weight != 0) bw_join_summaries(summary, one);
}

BW_INLINE void bw_join_surveys(bw_survey *all, const bw_survey *more) {
  bw_join_summaries(&all->summary, more->summary);
  all->least_finite = bw_lesser(more->least_finite, all->least_finite);
  all->greatest_finite = bw_greater(more->greatest_finite, all->greatest_finite);
  all->least_size = bw_lesser(more->least_size, all->least_size);
  all->greatest_negative = bw_greater(more->greatest_negative, all->greatest_negative);
  all->least_positive = bw_lesser(more->least_positive, all->least_positive);
}
