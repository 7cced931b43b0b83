/* The regular axis: equal bins on NumPy's edges, which are computed and not stored. */
#include "axis/edges.h"

static const bw_spacing *spacing_of(const bw_axis *axis) {
  return &((const bw_regular *)axis)->spacing;
}

static bw_wide edge(const bw_axis *axis, int64_t i) {
  return (bw_wide){.real = bw_round_to(axis->edge_dtype, bw_edge(spacing_of(axis), i))};
}

static bw_status prepare(bw_prepared_axis *prepared, const bw_axis *axis, const bw_workload *load) {
  const bw_spacing *spacing = spacing_of(axis);
  if (spacing->factor != 1) return bw_prepare_lookup(prepared, axis, load);
  bw_edge_formula formula = {
      .start = spacing->lo, .step = spacing->step, .dtype = axis->edge_dtype};
  return bw_prepare_by_formula(prepared, axis, &formula, load);
}

static const bw_axis_kind kind = {
    .name = "regular", .index = bw_search_edges, .edge = edge, .prepare = prepare};

bw_regular bw_local_regular(bw_spacing spacing, bw_dtype edge_dtype, int flags) {
  return (bw_regular){
      {.kind = &kind, .bins = spacing.bins, .edge_dtype = edge_dtype, .flags = flags}, spacing};
}

static bool has_distinct_edges(const bw_spacing *spacing, bw_dtype dtype) {
  double size = fmax(fabs(bw_edge(spacing, 0)), fabs(spacing->hi));
  if (!isfinite(bw_round_to(dtype, size))) return false;
  /* A step wider than the dtype's gaps needs no look at each edge. */
  double gap = size * (dtype == BW_FLOAT32 ? 0x1.01p-23 : 0x1p-49);
  if (spacing->step > fmax(gap, 0x1p-120) && isfinite(spacing->step)) return true;

  double previous = -INFINITY;
  for (int64_t i = 0; i <= spacing->bins; i++) {
    double next = bw_round_to(dtype, bw_edge(spacing, i));
    if (!(next > previous)) return false;
    previous = next;
  }
  return true;
}

bw_status bw_refuse_range(bw_range range, int64_t bins, bw_dtype dtype) {
  return BW_FAIL(BW_INVALID, "%s bins over the range {%s, %s} have no finite, distinct %s edges",
                 bw_show_integer(bins).text, bw_show_real(range.lo).text,
                 bw_show_real(range.hi).text, bw_dtype_name(dtype));
}

bw_status bw_find_spacing(bw_spacing *spacing, bw_range range, int64_t bins, bw_dtype dtype) {
  double margin = range.is_point ? 0.5 : 0;
  do {
    *spacing = bw_space(range.lo - margin, range.hi + margin, bins);
    if (has_distinct_edges(spacing, dtype)) return BW_OK;
    margin *= 2;
  } while (range.is_point && isfinite(margin));
  return bw_refuse_range(range, bins, dtype);
}

bw_status bw_regular_axis(const bw_axis **out, int64_t bins, double lo, double hi, int flags) {
  BW_REQUIRE(lo < hi && isfinite(lo) && isfinite(hi),
             "lo must be below hi, and both finite, got %s and %s", bw_show_real(lo).text,
             bw_show_real(hi).text);
  BW_TRY(bw_check_bin_count(bins));
  bw_spacing spacing;
  BW_TRY(bw_find_spacing(&spacing, (bw_range){.lo = lo, .hi = hi}, bins, BW_FLOAT64));
  bw_regular local = bw_local_regular(spacing, BW_FLOAT64, flags);
  return bw_copy_axis((bw_axis **)out, &local.axis, sizeof local, 0);
}
