/* Regular axes: bounding the error of an arithmetic estimate. All errors are measured in bins. */
#include <math.h>

#include "ops/axis.h"

enum { MOST_SPLIT_EDGES = 4096, VALUES_PER_SPLIT_EDGE = 256 };

/* Shifts the estimate up by its error, so that it is never too low. */
static void add_quick_estimate(bw_regular_axis *axis, bw_dtype type, double reach) {
  double roundoff = type == BW_FLOAT32 ? 0x1p-24 : 0x1p-53;
  double slots = axis->bins + 2.0;
  /* Of the size of `reach`, five roundings: the edge, the scale, the offset, their product, and in
   * float64 the step. Of the size of `slots`, the sum, and in float64 the step's multiple. A kernel
   * may also round the offset, and the estimate, to a whole number of the fixed point's units. */
  double error = roundoff * (type == BW_FLOAT32 ? 5 * reach + slots : 6 * reach + 5 * slots);

  int bits = __builtin_clz((unsigned)axis->bins + 2) - 1;
  double one = (double)((int64_t)1 << bits), doubt = 4;
  while (doubt < 2 * error * one + 4) doubt *= 2;
  double scale = axis->scale * one, limit = type == BW_FLOAT32 ? 0x1p80 : 0x1p1000;
  axis->has_quick = doubt <= one / 4 && scale < limit && scale > 1 / limit;
  if (!axis->has_quick) return;

  axis->fraction_bits = bits;
  axis->sure_mask = (int32_t)(one - doubt);
  axis->quick_scale = scale;
  axis->quick_offset = one + doubt / 2 - axis->lo * scale;
  axis->quick_least = one / 2;
  axis->quick_greatest = (axis->bins + 1.5) * one;
}

bool bw_try_regular_axis(bw_axis *axis, const bw_spacing *spacing, bw_dtype edge_dtype,
                         bw_closure closure, bw_dtype dtype) {
  double size = fmax(fabs(spacing->lo), fabs(spacing->hi)), step = spacing->step;
  if (closure.closed_right || spacing->factor != 1 || step < 0x1p-1000 || step > 0x1p1000)
    return false;
  /* An int64 rounded to float64 stays on its side of any edge below 2^53. */
  if (dtype == BW_INT64 && size >= 0x1p53) return false;

  /* The checked estimate may err by `lift` downwards and by 1 - `lift` upwards. A float32 value is
   * at or above the rounded form of any edge that it is at or above, so those err only downwards.
   */
  double reach = size / step, lift = 0.5, greatest = bw_round_to(edge_dtype, spacing->hi);
  if (edge_dtype == BW_FLOAT32) {
    double half_gap = ((float)size - nextafterf((float)size, 0)) / 2.0;
    if (half_gap > 0.9 * step) return false;
    lift = 31.0 / 32;
  }
  if (reach > 0x1p40) return false;
  if (!closure.include_end) greatest = nextafter(greatest, -INFINITY);

  axis->kind = BW_AXIS_REGULAR;
  axis->type = edge_dtype;
  axis->bins = (uint32_t)spacing->bins;
  axis->regular = (bw_regular_axis){.lo = spacing->lo,
                                    .step = step,
                                    .greatest = greatest,
                                    .bins = (int32_t)spacing->bins,
                                    .scale = 1 / step,
                                    .lift = lift};
  add_quick_estimate(&axis->regular, edge_dtype, reach);
  return true;
}

static bw_split_edges split_line(const bw_regular_axis *axis) {
  /* Starting from the edge nearest 0 keeps the small edges as precise as the large. */
  int32_t middle = (int32_t)fmax(0, fmin(rint(-axis->lo * axis->scale), axis->bins - 1));
  double start = axis->lo + middle * axis->step;
  double unit = ldexp(1, ilogb(fmax(fabs(axis->lo), fabs(axis->greatest))) - 23);
  double coarse_step = trunc(axis->step / unit) * unit, coarse_start = trunc(start / unit) * unit;
  return (bw_split_edges){middle, (float)coarse_step, (float)coarse_start,
                          (float)(axis->step - coarse_step), (float)(start - coarse_start)};
}

void bw_try_split_edges(bw_axis *axis, int64_t values) {
  bw_regular_axis *regular = &axis->regular;
  if (axis->type != BW_FLOAT32 || !regular->has_quick || regular->bins > MOST_SPLIT_EDGES ||
      values < VALUES_PER_SPLIT_EDGE * (int64_t)regular->bins)
    return;
  regular->split = split_line(regular);
  for (int32_t i = 0; i < regular->bins; i++)
    if (bw_split_edge(&regular->split, i) != (float)(regular->lo + i * regular->step)) return;
  regular->has_split = true;
}
