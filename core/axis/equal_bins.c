/* Choosing between decimal edges and NumPy's, and refusing a range that can have neither. */
#include "axis/equal_bins.h"

static bool has_distinct_edges(const bw_spacing *spacing) {
  const bw_edge_formula *formula = &spacing->formula;
  double first = fabs(bw_edge(spacing, 0)), last = fabs(spacing->hi);
  double size = first > last ? first : last, step = bw_over_divisor(formula, formula->step);
  if (!isfinite(first) || !isfinite(last)) return false;
  /* A step wider than the dtype's gaps needs no look at each edge. */
  double gap = size * (formula->dtype == BW_FLOAT32 ? 0x1.01p-23 : 0x1p-49);
  if (step > gap && step > 0x1p-120 && isfinite(step)) return true;

  for (int64_t i = 0; i < spacing->bins; i++)
    if (!(bw_edge(spacing, i) < bw_edge(spacing, i + 1))) return false;
  return true;
}

static bw_status refuse_range(bw_range range, int64_t bins, bw_dtype dtype) {
  return BW_FAIL(BW_INVALID, "%s bins over the range {%s, %s} have no finite, distinct %s edges",
                 bw_show_integer(bins).text, bw_show_real(range.lo).text,
                 bw_show_real(range.hi).text, bw_dtype_name(dtype));
}

static bw_status find_numpy_edges(bw_spacing *spacing, bw_range range, int64_t bins,
                                  bw_dtype dtype) {
  double margin = range.is_point ? 0.5 : 0;
  do {
    *spacing = bw_numpy_spacing(range.lo - margin, range.hi + margin, bins, dtype);
    if (has_distinct_edges(spacing)) return BW_OK;
    margin *= 2;
  } while (range.is_point && isfinite(margin));
  return refuse_range(range, bins, dtype);
}

/* Says whether the rule gives this range decimal edges. */
static bool read_ends(bw_decimal *lo, bw_decimal *hi, bw_range range, bw_edge_rule rule) {
  int most_digits = rule == BW_DECIMAL_EDGES ? BW_FLOAT64_DIGITS : BW_TYPED_DIGITS;
  return rule != BW_NUMPY_EDGES && bw_find_decimal(lo, range.lo, range.dtype, most_digits) &&
         bw_find_decimal(hi, range.hi, range.dtype, most_digits);
}

bw_edge_rule bw_default_edge_rule(double lo, double hi) {
  bw_decimal ends[2];
  bw_range range = {.lo = lo, .hi = hi, .dtype = BW_FLOAT64};
  bool is_decimal =
      isfinite(lo) && isfinite(hi) && read_ends(&ends[0], &ends[1], range, BW_DEFAULT_EDGES);
  return is_decimal ? BW_DECIMAL_EDGES : BW_NUMPY_EDGES;
}

bw_status bw_find_equal_bins(bw_spacing *spacing, bw_tensor *listed, bw_range range, int64_t bins,
                             bw_dtype dtype, bw_edge_rule rule) {
  BW_REQUIRE((unsigned)rule <= BW_NUMPY_EDGES, "there is no edge rule numbered %d", (int)rule);
  bw_decimal lo, hi;
  if (!read_ends(&lo, &hi, range, rule)) return find_numpy_edges(spacing, range, bins, dtype);
  if (!range.is_point && bw_decimal_spacing(spacing, lo, hi, bins, dtype))
    return has_distinct_edges(spacing) ? BW_OK : refuse_range(range, bins, dtype);

  BW_LOCAL(edges);
  BW_TRY(bw_empty(&edges, 1, &(int64_t){bins + 1}, dtype, BW_CPU));
  if (!bw_list_decimal_edges(&edges, lo, hi, range.is_point))
    return refuse_range(range, bins, dtype);
  return bw_give(listed, &edges);
}
