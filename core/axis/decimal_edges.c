/* Equal bins between two decimals. Edge i is the float nearest to the exact lo + i*(hi-lo)/bins, so
 * a typed 0.3 equals the edge that is printed as 0.3. */
#include <float.h>
#include <math.h>

#include "axis/edges.h"
#include "base/decimal.h"

/* Says whether the edges came out finite and distinct. */
static bool write_edges(const bw_tensor *edges, bw_decimal lo, bw_decimal hi) {
  bw_decimal_pair ends = bw_pair_decimals(lo, hi);
  int64_t bins = edges->shape[0] - 1;
  double previous = -INFINITY;
  for (int64_t i = 0; i <= bins; i++) {
    double edge = bw_round_pair(&ends, bins - i, i, bins, edges->dtype);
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
