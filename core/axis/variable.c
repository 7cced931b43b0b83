/* The variable axis: bins between stored edges. Edges that turn out to be equally spaced, as
 * NumPy's or as decimals, are counted as fast as a regular axis's. */
#include "axis/edges.h"

bw_wide bw_stored_edge(const bw_axis *axis, int64_t i) {
  return ((const bw_variable *)axis)->edges[i];
}

static bool gives_edges(const bw_edge_formula *formula, const bw_axis *axis) {
  for (int64_t i = 0; i < axis->bins; i++) {
    double given = bw_stored_edge(axis, i).real;
    if (bw_formula_edge(formula, (double)i) != given || given == bw_stored_edge(axis, i + 1).real)
      return false;
  }
  return true;
}

/* Looks for the fewest decimal places that both ends can be written with. */
static bool find_decimal_formula(bw_edge_formula *formula, double lo, double hi, double bins) {
  for (int64_t whole_unit = 1;; whole_unit *= 10) {
    double unit = (double)whole_unit, first = rint(lo * unit), last = rint(hi * unit);
    if (fmax(unit, fmax(fabs(first), fabs(last))) * bins >= 0x1p52) return false; /* not exact */
    if (bw_round_to(formula->dtype, first / unit) != lo) continue;
    if (bw_round_to(formula->dtype, last / unit) != hi) continue;
    *formula = (bw_edge_formula){first * bins, last - first, unit * bins, true, formula->dtype};
    return true;
  }
}

static bool find_formula(bw_edge_formula *formula, const bw_axis *axis) {
  if (axis->edge_dtype == BW_INT64) return false;
  double lo = bw_stored_edge(axis, 0).real, hi = bw_stored_edge(axis, axis->bins).real,
         bins = (double)axis->bins;
  *formula = (bw_edge_formula){.start = lo, .step = (hi - lo) / bins, .dtype = axis->edge_dtype};
  if (!isfinite(formula->step)) return false;
  return gives_edges(formula, axis) ||
         (find_decimal_formula(formula, lo, hi, bins) && gives_edges(formula, axis));
}

static bw_status prepare(bw_prepared_axis *prepared, const bw_axis *axis, const bw_workload *load) {
  bw_edge_formula formula;
  return find_formula(&formula, axis) ? bw_prepare_by_formula(prepared, axis, &formula, load)
                                      : bw_prepare_lookup(prepared, axis, load);
}

static const bw_axis_kind kind = {
    .name = "variable", .index = bw_search_edges, .edge = bw_stored_edge, .prepare = prepare};

bw_variable bw_local_variable(const bw_wide *edges, bw_dtype edge_dtype, int64_t bins, int flags) {
  return (bw_variable){{.kind = &kind, .bins = bins, .edge_dtype = edge_dtype, .flags = flags},
                       edges};
}

bw_status bw_copy_with_edges(const bw_axis **out, bw_wide **edges, const bw_variable *local,
                             size_t bytes) {
  bw_axis *made;
  BW_TRY(bw_copy_axis(&made, &local->axis, bytes, (size_t)(local->axis.bins + 1) * sizeof **edges));
  ((bw_variable *)made)->edges = *edges = (bw_wide *)((char *)made + bytes);
  *out = made;
  return BW_OK;
}

bw_status bw_variable_axis(const bw_axis **out, const double *edges, int64_t bins, int flags) {
  BW_TRY(bw_check_bin_count(bins));
  for (int64_t i = 0; i < bins; i++)
    BW_REQUIRE(edges[i] < edges[i + 1], "edges must increase strictly, got %s and then %s",
               bw_show_real(edges[i]).text, bw_show_real(edges[i + 1]).text);
  bw_wide *own;
  bw_variable local = bw_local_variable(NULL, BW_FLOAT64, bins, flags);
  BW_TRY(bw_copy_with_edges(out, &own, &local, sizeof local));
  memcpy(own, edges, (size_t)(bins + 1) * sizeof *own);
  return BW_OK;
}
