/* From a count of bins or given edges to a histogram's edges and axis. */
#include "axis/equal_bins.h"
#include "counting/counting.h"

#define SHOW_RANGE(range) bw_show_scalar(&(range)[0]).text, bw_show_scalar(&(range)[1]).text

static bool is_less(const bw_scalar *a, const bw_scalar *b) {
  if (a->is_integer && b->is_integer) return a->integer < b->integer;
  if (a->is_integer) return bw_compare_mixed(a->integer, b->real) < 0;
  return b->is_integer ? bw_compare_mixed(b->integer, a->real) > 0 : a->real < b->real;
}

static bool is_finite(const bw_scalar range[2]) {
  return isfinite(bw_nearest_real(&range[0])) && isfinite(bw_nearest_real(&range[1]));
}

bw_status bw_check_bins(int64_t *count, const bw_bins *bins) {
  const bw_tensor *edges = bins->edges;
  if (edges) {
    BW_REQUIRE(!bins->has_range, "range cannot be given together with edges as bins");
    BW_REQUIRE(edges->ndim == 1 && edges->shape[0] >= 2,
               "bins must be two or more edges in one dimension, got shape %s",
               bw_show_shape(edges->ndim, edges->shape).text);
  } else if (bins->has_range) {
    BW_REQUIRE(is_finite(bins->range), "range must be finite, got {%s, %s}",
               SHOW_RANGE(bins->range));
    BW_REQUIRE(!is_less(&bins->range[1], &bins->range[0]),
               "range must not have lo above hi, got {%s, %s}", SHOW_RANGE(bins->range));
  }
  *count = edges ? edges->shape[0] - 1 : bins->count;
  BW_REQUIRE(*count >= 1, "bins must be at least 1, got %s", bw_show_integer(*count).text);
  return BW_OK;
}

static bw_status range_of_data(bw_scalar range[2], const bw_tensor *x) {
  bool has_nan;
  BW_TRY(bw_bounds(&range[0], &range[1], &has_nan, x));
  if (is_less(&range[1], &range[0])) {
    range[0] = bw_real(0);
    range[1] = bw_real(1);
  }
  BW_REQUIRE(is_finite(range), "x reaches from %s to %s; give a finite range", SHOW_RANGE(range));
  return BW_OK;
}

/* `outwards` is -1 for the low end of a range and 1 for the high end. */
static double round_outwards(const bw_scalar *end, int outwards) {
  return bw_round_to_real(bw_type_of(end), bw_wide_of(end), outwards > 0);
}

static bw_status find_range(bw_range *range, const bw_tensor *x, const bw_bins *bins) {
  bw_scalar ends[2] = {bins->range[0], bins->range[1]};
  if (!bins->has_range) BW_TRY(range_of_data(ends, x));
  *range = (bw_range){.lo = round_outwards(&ends[0], -1),
                      .hi = round_outwards(&ends[1], 1),
                      .is_point = !is_less(&ends[0], &ends[1]),
                      .dtype = bins->has_range ? BW_FLOAT64 : bw_edge_dtype(x->dtype)};
  return BW_OK;
}

static bw_status check_order(const bw_wide *edges, bw_dtype type, int64_t bins) {
  for (int64_t i = 0; i < bins; i++) {
    if (bw_test(BW_LESS_EQUAL, type, edges[i], edges[i + 1])) continue;
    bw_scalar pair[] = {bw_scalar_of(type, edges[i]), bw_scalar_of(type, edges[i + 1])};
    return BW_FAIL(BW_INVALID, "bins must be edges that never decrease, got %s and then %s",
                   SHOW_RANGE(pair));
  }
  return BW_OK;
}

static bw_status given_edges(bw_binning *out, const bw_tensor *x, const bw_tensor *given) {
  BW_LOCAL(on_host);
  BW_LOCAL(wide);
  BW_LOCAL(copy);
  BW_LOCAL(edges);
  int64_t bins = given->shape[0] - 1;
  BW_TRY(bw_to_device(&on_host, given, BW_CPU));
  BW_TRY(bw_as_contiguous(&wide, &on_host, bw_widest(given->dtype)));
  BW_TRY(check_order(wide.data, wide.dtype, bins));
  BW_TRY(bw_convert(&copy, given, given->dtype));
  BW_TRY(bw_to_device(&edges, &copy, x->device));
  bw_dtype edge_dtype = given->dtype == BW_FLOAT32 ? BW_FLOAT32 : wide.dtype;
  out->local.variable = bw_local_variable(wide.data, edge_dtype, bins, 0);
  bw_give(&out->borrowed, &wide);
  return bw_give(&out->edges, &edges);
}

static bw_status equal_bins(bw_binning *out, const bw_tensor *x, bw_range range,
                            const bw_bins *bins) {
  bw_dtype dtype = bw_edge_dtype(x->dtype);
  bw_spacing spacing;
  BW_LOCAL(edges);
  BW_TRY(bw_find_equal_bins(&spacing, &edges, range, bins->count, dtype, bins->rule));
  if (edges.storage) return given_edges(out, x, &edges);

  BW_TRY(bw_empty(&edges, 1, &(int64_t){bins->count + 1}, dtype, x->device));
  BW_TRY(bw_backend_of(x)->space(&edges, &spacing));
  out->local.regular = bw_local_regular(&spacing, 0);
  out->borrowed.storage = NULL;
  return bw_give(&out->edges, &edges);
}

bw_status bw_make_binning(bw_binning *out, const bw_input *input, int k, int dim,
                          const bw_bins *bins) {
  const bw_tensor *x = &input->x[k];
  if (bins->edges) return given_edges(out, x, bins->edges);
  BW_LOCAL(values);
  if (!bins->has_range) BW_TRY(bw_values_for_range(&values, input, k, dim));
  bw_range range;
  BW_TRY(find_range(&range, bins->has_range ? x : &values, bins));
  return equal_bins(out, x, range, bins);
}
