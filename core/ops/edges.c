/* From a count of bins or given edges to a histogram's edges and axis. */
#include <math.h>

#include "base/memory.h"
#include "ops/counting.h"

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
  double nearest = bw_nearest_real(end);
  bool lost = end->is_integer && bw_compare_mixed(end->integer, nearest) == outwards;
  return lost ? nextafter(nearest, outwards * HUGE_VAL) : nearest;
}

static bool has_distinct_edges(const bw_spacing *spacing, bw_dtype dtype) {
  double size = fmax(fabs(bw_edge(spacing, 0)), fabs(spacing->hi));
  if (!isfinite(bw_round_to(dtype, size))) return false;
  /* A step wider than the dtype's gaps needs no look at each edge. */
  double gap = size * (dtype == BW_FLOAT32 ? 0x1.01p-23 : 0x1p-49);
  if (spacing->step > fmax(gap, 0x1p-120) && isfinite(spacing->step)) return true;

  double previous = -INFINITY;
  for (int64_t i = 0; i <= spacing->bins; i++) {
    double edge = bw_round_to(dtype, bw_edge(spacing, i));
    if (!(edge > previous)) return false;
    previous = edge;
  }
  return true;
}

static bw_status find_range(bw_range *range, const bw_tensor *x, const bw_bins *bins) {
  bw_scalar ends[2] = {bins->range[0], bins->range[1]};
  if (!bins->has_range) BW_TRY(range_of_data(ends, x));
  *range = (bw_range){.lo = round_outwards(&ends[0], -1),
                      .hi = round_outwards(&ends[1], 1),
                      .is_point = !is_less(&ends[0], &ends[1])};
  return BW_OK;
}

static bw_status refuse_range(bw_range range, int64_t bins, bw_dtype dtype) {
  return BW_FAIL(BW_INVALID, "%s bins over the range {%s, %s} have no finite, distinct %s edges",
                 bw_show_integer(bins).text, bw_show_real(range.lo).text,
                 bw_show_real(range.hi).text, bw_dtype_name(dtype));
}

static bw_status find_spacing(bw_spacing *spacing, bw_range range, int64_t bins, bw_dtype dtype) {
  double margin = range.is_point ? 0.5 : 0;
  do {
    *spacing = bw_space(range.lo - margin, range.hi + margin, bins);
    if (has_distinct_edges(spacing, dtype)) return BW_OK;
    margin *= 2;
  } while (range.is_point && isfinite(margin));
  return refuse_range(range, bins, dtype);
}

static bw_status regular_edges(bw_tensor *out, bw_axis *axis, const bw_tensor *x,
                               const bw_bins *bins) {
  bw_range range;
  BW_TRY(find_range(&range, x, bins));
  bw_dtype dtype = bw_edge_dtype(x->dtype);
  bw_spacing spacing;
  BW_TRY(find_spacing(&spacing, range, bins->count, dtype));

  BW_LOCAL(edges);
  BW_TRY(bw_empty(&edges, 1, &(int64_t){bins->count + 1}, dtype, x->device));
  BW_TRY(bw_backend_of(x)->space(&edges, &spacing));
  if (axis && bw_try_regular_axis(axis, &spacing, dtype, BW_HISTOGRAM_CLOSURE, x->dtype)) {
    if (x->device == BW_CPU) bw_try_split_edges(axis, bw_numel(x));
  } else if (axis) {
    /* Computed again on the host, because reading them back would wait for a GPU. */
    BW_SCRATCH(memory);
    BW_TRY(bw_allocate(&memory, (size_t)(bins->count + 1) * sizeof(bw_wide), false));
    bw_wide *wide = memory;
    for (int64_t i = 0; i <= bins->count; i++)
      wide[i].real = bw_round_to(dtype, bw_edge(&spacing, i));
    BW_TRY(bw_make_grid_axis(axis, wide, BW_FLOAT64, bins->count, BW_HISTOGRAM_CLOSURE, x->dtype,
                             bw_numel(x)));
  }
  return bw_give(out, &edges);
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

static bw_status given_edges(bw_tensor *out, bw_axis *axis, const bw_tensor *x,
                             const bw_tensor *given) {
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
  if (axis)
    BW_TRY(bw_make_grid_axis(axis, wide.data, wide.dtype, bins, BW_HISTOGRAM_CLOSURE, x->dtype,
                             bw_numel(x)));
  return bw_give(out, &edges);
}

bw_status bw_make_edges(bw_tensor *edges, bw_axis *axis, const bw_tensor *x, const bw_bins *bins) {
  if (bins->edges) return given_edges(edges, axis, x, bins->edges);
  return regular_edges(edges, axis, x, bins);
}

bw_status bw_decimal_edges(bw_tensor *edges, const bw_tensor *x, const bw_bins *bins) {
  BW_REQUIRE(!bins->edges, "bins must be a count, not edges");
  int64_t count;
  BW_TRY(bw_check_bins(&count, bins));
  BW_TRY(bw_check_bin_limit("the given bins", (double)count));
  bw_range range;
  BW_TRY(find_range(&range, x, bins));
  BW_LOCAL(made);
  BW_TRY(bw_empty(&made, 1, &(int64_t){count + 1}, bw_edge_dtype(x->dtype), BW_CPU));
  /* The least of some float32 values means 0.1, not 0.10000000149011612. */
  if (!bw_write_decimal_edges(&made, range, bins->has_range ? BW_FLOAT64 : made.dtype))
    return refuse_range(range, count, made.dtype);
  return bw_give(edges, &made);
}
