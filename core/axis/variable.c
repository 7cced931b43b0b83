/* The variable axis: bins between stored edges. Edges that turn out to be equally spaced, as
 * NumPy's or as decimals, are counted as fast as a regular axis's. */
#include <float.h>

#include "axis/edges.h"
#include "axis/equal_bins.h"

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

static bool find_formula(bw_edge_formula *formula, const bw_axis *axis) {
  bw_dtype dtype = axis->edge_dtype;
  if (dtype == BW_INT64) return false;
  double lo = bw_stored_edge(axis, 0).real, hi = bw_stored_edge(axis, axis->bins).real;
  if (!isfinite(hi - lo)) return false;
  *formula = bw_numpy_spacing(lo, hi, axis->bins, dtype).formula;
  if (gives_edges(formula, axis)) return true;

  bw_decimal first, last;
  bw_spacing decimal;
  if (!bw_find_decimal(&first, lo, dtype, DBL_DIG) || !bw_find_decimal(&last, hi, dtype, DBL_DIG) ||
      !bw_decimal_spacing(&decimal, first, last, axis->bins, dtype))
    return false;
  *formula = decimal.formula;
  return gives_edges(formula, axis);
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
