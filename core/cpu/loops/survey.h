/* The survey of a block of values, in lanes that every instruction set keeps alike. */
#pragma once

#include "cpu/kernels.h"

enum { SURVEY_LANES = 4 };

typedef struct {
  double sum[SURVEY_LANES], min[SURVEY_LANES], max[SURVEY_LANES];
  double least_finite[SURVEY_LANES], greatest_finite[SURVEY_LANES], least_size[SURVEY_LANES];
  double greatest_negative[SURVEY_LANES], least_positive[SURVEY_LANES];
} survey_lanes;

BW_INLINE void survey_one(survey_lanes *lanes, int j, double x, double zero) {
  double size = fabs(x), finite = size < INFINITY ? x : NAN;
  lanes->sum[j] += isnan(x) ? 0 : x;
  lanes->min[j] = bw_lesser(x, lanes->min[j]);
  lanes->max[j] = bw_greater(x, lanes->max[j]);
  lanes->least_finite[j] = bw_lesser(finite, lanes->least_finite[j]);
  lanes->greatest_finite[j] = bw_greater(finite, lanes->greatest_finite[j]);
  lanes->least_size[j] = bw_lesser(size, lanes->least_size[j]);
  /* Adding an infinity to a value that does not qualify takes fewer instructions than choosing. */
  double negative = x - (x < -zero ? 0 : INFINITY), positive = x + (x > zero ? 0 : INFINITY);
  lanes->greatest_negative[j] = bw_greater(negative, lanes->greatest_negative[j]);
  lanes->least_positive[j] = bw_lesser(positive, lanes->least_positive[j]);
}

static void survey(bw_survey *found, const double *x, int n, double zero, bw_lookahead next) {
  survey_lanes lanes;
  for (int j = 0; j < SURVEY_LANES; j++) {
    lanes.sum[j] = 0;
    lanes.min[j] = lanes.least_finite[j] = lanes.least_size[j] = lanes.least_positive[j] = INFINITY;
    lanes.max[j] = lanes.greatest_finite[j] = lanes.greatest_negative[j] = -INFINITY;
  }
  int i = 0;
  for (; i + SURVEY_LANES <= n; i += SURVEY_LANES) {
    bw_prefetch(next, i);
#pragma omp simd
    for (int j = 0; j < SURVEY_LANES; j++) survey_one(&lanes, j, x[i + j], zero);
  }
  for (; i < n; i++) survey_one(&lanes, 0, x[i], zero);
  for (int j = 0; j < SURVEY_LANES; j++)
    bw_join_surveys(found, &(bw_survey){{lanes.sum[j], lanes.min[j], lanes.max[j]},
                                        lanes.least_finite[j],
                                        lanes.greatest_finite[j],
                                        lanes.least_size[j],
                                        lanes.greatest_negative[j],
                                        lanes.least_positive[j]});
}
