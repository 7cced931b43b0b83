/* Decimal edges: by a formula where one is sure to give them, and otherwise one by one. */
#include <float.h>

#include "axis/equal_bins.h"

/* ---- By a formula ---- */

/* Two decimals as whole numbers over one power of ten. Each is exact if it is below 2^53. */
typedef struct {
  double a, b, denominator;
} fractions;

static double shifted(int64_t digits, int tens) {
  double whole = (double)digits;
  for (; tens > 0; tens--) whole *= 10;
  return whole;
}

static fractions over_common_denominator(bw_decimal a, bw_decimal b) {
  int places = (int)-bw_min(0, bw_min(a.exponent, b.exponent));
  return (fractions){shifted(a.digits, a.exponent + places), shifted(b.digits, b.exponent + places),
                     shifted(1, places)};
}

bool bw_decimal_steps(bw_edge_formula *formula, bw_decimal origin, bw_decimal width, int64_t first,
                      int64_t count) {
  fractions whole = over_common_denominator(origin, width);
  double largest = fabs(whole.a) + (fabs((double)first) + (double)count) * fabs(whole.b);
  *formula = bw_quotient_formula(whole.a + (double)first * whole.b, whole.b, whole.denominator,
                                 BW_FLOAT64);
  return largest < 0x1p53 && whole.denominator < BW_DIVISOR_LIMIT;
}

/* A float32 edge is rounded twice. Below this divisor a quotient misses every tie between two
 * float32 values by more than the first rounding can move it. */
#define FLOAT32_DIVISOR_LIMIT 0x1p28

static bool find_quotient(bw_edge_formula *formula, bw_decimal lo, bw_decimal hi, double bins,
                          bw_dtype dtype) {
  fractions whole = over_common_denominator(lo, hi);
  double divisor = whole.denominator * bins;
  *formula = bw_quotient_formula(whole.a * bins, whole.b - whole.a, divisor, dtype);
  return (fabs(whole.a) + fabs(whole.b)) * bins < 0x1p53 &&
         divisor < (dtype == BW_FLOAT32 ? FLOAT32_DIVISOR_LIMIT : BW_DIVISOR_LIMIT);
}

/* A line in float64 has 29 bits to spare for float32 edges. The few whose rounding its error could
 * change are compared with the exact ones. */
static bool find_float32_line(bw_edge_formula *formula, bw_decimal lo, bw_decimal hi,
                              int64_t bins) {
  double first = bw_round_decimal(lo, BW_FLOAT64), last = bw_round_decimal(hi, BW_FLOAT64);
  double step = (last - first) / (double)bins, error_at_first = 0x1p-50 * fabs(first);
  double error_per_bin = 0x1p-50 * (fabs(first) + fabs(last)) / (double)bins;
  *formula = bw_linear_formula(first, step, BW_FLOAT32);
  for (int64_t i = 0; i < bins; i++) {
    double edge = first + (double)i * step, error = error_at_first + (double)i * error_per_bin;
    if ((float)(edge - error) != (float)(edge + error) &&
        (float)edge != bw_round_decimal_sum(lo, bins - i, hi, i, bins, BW_FLOAT32))
      return false;
  }
  return true;
}

bool bw_decimal_spacing(bw_spacing *spacing, bw_decimal lo, bw_decimal hi, int64_t bins,
                        bw_dtype dtype) {
  spacing->bins = bins;
  spacing->hi = bw_round_decimal(hi, dtype);
  if (find_quotient(&spacing->formula, lo, hi, (double)bins, dtype)) return true;
  return dtype == BW_FLOAT32 && find_float32_line(&spacing->formula, lo, hi, bins);
}

/* ---- One by one ---- */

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

bool bw_list_decimal_edges(const bw_tensor *edges, bw_decimal lo, bw_decimal hi, bool is_point) {
  if (!is_point) return write_edges(edges, lo, hi);
  for (int doublings = 0; doublings <= DBL_MAX_EXP; doublings++) {
    double margin = ldexp(0.5, doublings);
    if (write_edges(edges, widen(lo, -1, margin, edges->dtype), widen(hi, 1, margin, edges->dtype)))
      return true;
  }
  return false;
}
