/* The regular axis: equal bins on edges that are computed and not stored. */
#include "axis/edges.h"
#include "axis/equal_bins.h"

static const bw_spacing *spacing_of(const bw_axis *axis) {
  return &((const bw_regular *)axis)->spacing;
}

static bw_wide edge(const bw_axis *axis, int64_t i) {
  return (bw_wide){.real = bw_edge(spacing_of(axis), i)};
}

static bw_status prepare(bw_prepared_axis *prepared, const bw_axis *axis, const bw_workload *load) {
  return bw_prepare_by_formula(prepared, axis, &spacing_of(axis)->formula, load);
}

static const bw_axis_kind kind = {
    .name = "regular", .index = bw_search_edges, .edge = edge, .prepare = prepare};

bw_regular bw_local_regular(const bw_spacing *spacing, int flags) {
  bw_dtype dtype = spacing->formula.dtype;
  return (bw_regular){{.kind = &kind, .bins = spacing->bins, .edge_dtype = dtype, .flags = flags},
                      *spacing};
}

bw_status bw_regular_axis_by_rule(const bw_axis **out, int64_t bins, double lo, double hi,
                                  int flags, bw_edge_rule rule) {
  BW_REQUIRE(lo < hi && isfinite(lo) && isfinite(hi),
             "lo must be below hi, and both finite, got %s and %s", bw_show_real(lo).text,
             bw_show_real(hi).text);
  BW_TRY(bw_check_bin_count(bins));
  bw_spacing spacing;
  BW_LOCAL(listed);
  bw_range range = {.lo = lo, .hi = hi, .dtype = BW_FLOAT64};
  BW_TRY(bw_find_equal_bins(&spacing, &listed, range, bins, BW_FLOAT64, rule));
  if (listed.storage) return bw_variable_axis(out, listed.data, bins, flags);
  bw_regular local = bw_local_regular(&spacing, flags);
  return bw_copy_axis((bw_axis **)out, &local.axis, sizeof local, 0);
}

bw_status bw_regular_axis(const bw_axis **out, int64_t bins, double lo, double hi, int flags) {
  return bw_regular_axis_by_rule(out, bins, lo, hi, flags, BW_DEFAULT_EDGES);
}
