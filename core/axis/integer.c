/* The integer axis: one bin for each whole number from `low`. */
#include "axis/edges.h"

static int64_t low_of(const bw_axis *axis) { return ((const bw_integers *)axis)->low; }

static bw_wide edge(const bw_axis *axis, int64_t i) {
  return (bw_wide){.integer = low_of(axis) + i};
}

static bw_status prepare(bw_prepared_axis *prepared, const bw_axis *axis, const bw_workload *load) {
  if (!bw_is_float(load->dtype)) {
    bw_prepare_ids(prepared, low_of(axis), axis->bins, load->dtype);
    return BW_OK;
  }
  bw_edge_formula formula = bw_linear_formula((double)low_of(axis), 1, BW_FLOAT64);
  return bw_prepare_by_formula(prepared, axis, &formula, load);
}

static const bw_axis_kind kind = {
    .name = "integer", .index = bw_search_edges, .edge = edge, .prepare = prepare};

bw_integers bw_local_integers(int64_t low, int64_t bins) {
  return (bw_integers){{.kind = &kind,
                        .bins = bins,
                        .edge_dtype = BW_INT64,
                        .flags = BW_OPEN_END,
                        .is_discrete = true},
                       low};
}

bw_status bw_integer_axis(const bw_axis **out, int64_t low, int64_t high) {
  const int64_t exact = (int64_t)1 << 53; /* so that the edges can be listed in float64 */
  BW_REQUIRE(-exact <= low && low < high && high <= exact,
             "low must be below high, and both within 2^53, got %s and %s",
             bw_show_integer(low).text, bw_show_integer(high).text);
  BW_TRY(bw_check_bin_count(high - low));
  bw_integers local = bw_local_integers(low, high - low);
  return bw_copy_axis((bw_axis **)out, &local.axis, sizeof local, 0);
}
