/* Which ranks each method of finding quantiles needs, and what it makes of their values. Compiled
 * by C and by CUDA. */
#pragma once

#include <math.h>

#include "base/inline.h"
#include "binwise.h"

/* The least k whose share k / n reaches q. Rounding up n * q would not do: the float nearest to
 * 0.07 is above it, and would pass rank 7 of 100. */
BW_INLINE double bw_rank_reaching(double q, double n) {
  double nearest = rint(n * q);
  return nearest / n >= q ? nearest : nearest + 1;
}

/* Where a quantile lies among n sorted values, counted from 0. */
BW_INLINE double bw_quantile_position(double q, int64_t n, bw_quantile_method method) {
  double position = (double)(n - 1) * q;
  switch (method) {
  case BW_QUANTILE_LOWER: return floor(position);
  case BW_QUANTILE_HIGHER: return ceil(position);
  case BW_QUANTILE_NEAREST: return rint(position);
  case BW_QUANTILE_INVERTED_CDF: return fmax(bw_rank_reaching(q, (double)n) - 1, 0.0);
  default: return position;
  }
}

BW_INLINE double bw_interpolate(double below, double above, double share,
                                bw_quantile_method method) {
  if (below == above) return below;
  if (method == BW_QUANTILE_MIDPOINT)
    return isinf(below + above) ? below / 2 + above / 2 : (below + above) / 2;
  double gap = above - below;
  if (isinf(gap)) return below * (1 - share) + above * share;
  /* Interpolating from the nearer end rounds as NumPy does. */
  return share < 0.5 ? below + gap * share : above - gap * (1 - share);
}
