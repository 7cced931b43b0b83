/* Equal bins between two decimals. Edge i is the float nearest to the exact lo + i*(hi-lo)/bins, so
 * a typed 0.3 equals the edge that is printed as 0.3. */
#include <float.h>
#include <math.h>

#include "axis/edges.h"
#include "base/decimal.h"

typedef struct {
  bw_decimal lo, hi;
  long double near_lo, near_hi;
  int64_t bins;
  bw_dtype dtype;
} decimal_spacing;

static double round_long_double(long double value, bw_dtype dtype) {
  return dtype == BW_FLOAT32 ? (float)value : (double)value;
}

/* Ziv's method: an estimate with spare bits serves, unless its error could change the rounding. */
static double edge_at(const decimal_spacing *spacing, int64_t i) {
  long double bins = (long double)spacing->bins;
  long double from_lo = spacing->near_lo * (long double)(spacing->bins - i);
  long double from_hi = spacing->near_hi * (long double)i;
  long double estimate = (from_lo + from_hi) / bins;
  long double error = 4 * LDBL_EPSILON * (fabsl(from_lo) + fabsl(from_hi)) / bins;
  double greatest = round_long_double(estimate + error, spacing->dtype);
  if (round_long_double(estimate - error, spacing->dtype) == greatest) return greatest;
  return bw_round_decimal_sum(spacing->lo, spacing->bins - i, spacing->hi, i, spacing->bins,
                              spacing->dtype);
}

/* Says whether the edges came out finite and distinct. */
static bool write_edges(const bw_tensor *edges, bw_decimal lo, bw_decimal hi) {
  decimal_spacing spacing = {.lo = lo,
                             .hi = hi,
                             .near_lo = bw_decimal_as_long_double(lo),
                             .near_hi = bw_decimal_as_long_double(hi),
                             .bins = edges->shape[0] - 1,
                             .dtype = edges->dtype};
  double previous = -INFINITY;
  for (int64_t i = 0; i <= spacing.bins; i++) {
    double edge = edge_at(&spacing, i);
    if (!(edge > previous && edge < INFINITY)) return false;
    bw_store_real(edges->dtype, edges->data, i, edge);
    previous = edge;
  }
  return true;
}

/* `outwards` is -1 for the low end and 1 for the high end. An end stops at the largest float. */
static bw_decimal widen(bw_decimal end, int outwards, double margin, bw_dtype dtype) {
  bw_decimal by = bw_shortest_decimal(margin, BW_FLOAT64);
  double moved = bw_round_decimal_sum(end, 1, by, outwards, 1, BW_FLOAT64);
  double largest = dtype == BW_FLOAT32 ? FLT_MAX : DBL_MAX;
  largest = fmax(largest, fabs(bw_round_decimal(end, BW_FLOAT64)));
  return bw_shortest_decimal(fmax(-largest, fmin(moved, largest)), BW_FLOAT64);
}

bool bw_write_decimal_edges(const bw_tensor *edges, bw_range range, bw_dtype range_dtype) {
  bw_decimal lo = bw_shortest_decimal(range.lo, range_dtype);
  bw_decimal hi = bw_shortest_decimal(range.hi, range_dtype);
  if (!range.is_point) return write_edges(edges, lo, hi);
  for (int doublings = 0; doublings <= DBL_MAX_EXP; doublings++) {
    double margin = ldexp(0.5, doublings);
    if (write_edges(edges, widen(lo, -1, margin, edges->dtype), widen(hi, 1, margin, edges->dtype)))
      return true;
  }
  return false;
}
