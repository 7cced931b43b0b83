/* Preparing equal bins. A slot is estimated by one multiply and add, whose error is bounded here.
 * Values within that guard band of an edge fall back to an exact comparison with it. All errors are
 * measured in bins. */
#include "axis/edges.h"

/* Past this, the coarse line has too few bits left. */
enum { MOST_SPLIT_EDGES = 4096 };

void bw_prepare_ids(bw_prepared_axis *prepared, int64_t low, int64_t bins, bw_dtype dtype) {
  bool narrow = bw_always_fits(dtype, BW_INT32) && low > INT32_MIN && low <= INT32_MAX - bins;
  prepared->method = BW_METHOD_IDS;
  prepared->type = narrow ? BW_INT32 : BW_INT64;
  prepared->bins = (uint32_t)bins;
  prepared->low = low;
}

/* Shifts the estimate up by its error, so that it is never too low. `reach` is how far the axis
 * lies from 0. Says whether the guard band is narrow enough to be of use. */
static bool add_estimate(bw_regular_bins *axis, bw_dtype type, double reach) {
  double roundoff = type == BW_FLOAT32 ? 0x1p-24 : 0x1p-53;
  double slots = axis->bins + 2.0;
  /* Of the size of `reach`, five roundings: the edge, the scale, the offset, their product, and in
   * float64 the step, and `lo` where it is a quotient. Of the size of `slots`, the sum, and in
   * float64 the step's multiple. A kernel may also round the offset, and the estimate, to a whole
   * number of the fixed point's units. */
  double error = roundoff * (type == BW_FLOAT32 ? 5 * reach + slots : 7 * reach + 5 * slots);

  int bits = __builtin_clz((unsigned)axis->bins + 2) - 1;
  double one = (double)((int64_t)1 << bits), guard = 4;
  while (guard < 2 * error * one + 4) guard *= 2;
  double scale = axis->scale * one, limit = type == BW_FLOAT32 ? 0x1p80 : 0x1p1000;
  axis->has_estimate = guard <= one / 4 && scale < limit && scale > 1 / limit;
  if (!axis->has_estimate) return false;

  axis->fraction_bits = bits;
  axis->guard_mask = (int32_t)(one - guard);
  axis->estimate_scale = scale;
  axis->estimate_offset = one + guard / 2 - axis->lo * scale;
  axis->least_estimate = one / 2;
  axis->greatest_estimate = (axis->bins + 1.5) * one;
  return true;
}

/* Gives float32 edges a cheaper formula, if one is seen to give every edge. */
static void try_split_edges(bw_regular_bins *axis, double step) {
  /* Starting from the edge nearest 0 keeps the small edges as precise as the large. */
  int32_t middle = (int32_t)fmax(0, fmin(rint(-axis->lo * axis->scale), axis->bins - 1));
  double start = axis->lo + middle * step;
  double unit = ldexp(1, ilogb(fmax(fabs(axis->lo), fabs(axis->greatest))) - 23);
  double coarse_step = trunc(step / unit) * unit, coarse_start = trunc(start / unit) * unit;
  axis->split = (bw_split_edges){middle, (float)coarse_step, (float)coarse_start,
                                 (float)(step - coarse_step), (float)(start - coarse_start)};
  for (int32_t i = 0; i < axis->bins; i++)
    if (bw_split_edge(&axis->split, i) != bw_formula_edge(&axis->edges, i)) return;
  axis->has_split = true;
}

/* Whether (x - lo) / step is sure to come within one bin of the truth. */
static bool can_compute_bins(const bw_axis *axis, double size, double step, bw_dtype dtype) {
  if (axis->flags & (BW_CLOSED_RIGHT | BW_CLOSED_OUTWARD)) return false;
  if (step < 0x1p-1000 || size > 0x1p1000 || size > 0x1p40 * step) return false;
  /* An int64 rounded to float64 stays on its side of any edge below 2^53. */
  if (axis->edge_dtype != BW_FLOAT32) return dtype != BW_INT64 || size < 0x1p53;
  double half_gap = ((float)size - nextafterf((float)size, 0)) / 2.0;
  return bw_edge_dtype(dtype) == BW_FLOAT32 && half_gap <= 0.9 * step;
}

bw_status bw_prepare_by_formula(bw_prepared_axis *prepared, const bw_axis *axis,
                                const bw_edge_formula *formula, const bw_workload *load) {
  double lo = bw_over_divisor(formula, formula->start), hi = bw_real_edge(axis, axis->bins);
  double step = bw_over_divisor(formula, formula->step);
  double size = fmax(fabs(lo), fabs(hi));
  if (!can_compute_bins(axis, size, step, load->dtype))
    return bw_prepare_lookup(prepared, axis, load);

  bool includes_hi = bw_edge_is_in_bin_below(axis, axis->bins),
       narrow = formula->dtype == BW_FLOAT32;
  if (!bw_is_float(load->dtype) && !includes_hi && step == 1 && lo == rint(lo) &&
      hi == lo + (double)axis->bins) {
    bw_prepare_ids(prepared, (int64_t)lo, axis->bins, load->dtype);
    return BW_OK;
  }

  prepared->method = BW_METHOD_REGULAR;
  prepared->bins = (uint32_t)axis->bins;
  bw_regular_bins *bins = &prepared->regular;
  double greatest = includes_hi ? hi
                    : narrow    ? nextafterf((float)hi, -INFINITY)
                                : nextafter(hi, -INFINITY);
  /* The exact fallback may err by `lift` downwards and by 1 - `lift` upwards. A float32 value is at
   * or above the rounded form of any edge that it is at or above, so those err only downwards. */
  *bins = (bw_regular_bins){.edges = *formula,
                            .greatest = greatest,
                            .bins = (int32_t)axis->bins,
                            .lo = lo,
                            .scale = 1 / step,
                            .lift = narrow ? 31.0 / 32 : 0.5};

  /* float32 values are widened for float64 edges only if they have no estimate of their own. */
  prepared->type = bw_edge_dtype(load->dtype);
  if (!add_estimate(bins, prepared->type, size / step) && prepared->type != formula->dtype) {
    prepared->type = BW_FLOAT64;
    add_estimate(bins, BW_FLOAT64, size / step);
  }
  if (narrow && bins->has_estimate && axis->bins <= MOST_SPLIT_EDGES &&
      load->count / axis->bins >= load->tuning->values_per_split_edge)
    try_split_edges(bins, step);
  return BW_OK;
}
