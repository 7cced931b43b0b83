#include "metrics/buckets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { MOST_COARSE_BUCKETS = 20 };

static bw_status allocate(bw_metric_buckets *buckets, int32_t most) {
  size_t length = (size_t)most + 1;
  buckets->edges =
      calloc(length, sizeof(double) + sizeof(int64_t) + sizeof(int32_t) + sizeof(bool));
  if (!buckets->edges) return bw_out_of_memory();
  buckets->counts = (int64_t *)(buckets->edges + length);
  buckets->native_indices = (int32_t *)(buckets->counts + length);
  buckets->is_bound = (bool *)(buckets->native_indices + length);
  return BW_OK;
}

static bw_status make_classic(bw_metric_buckets *buckets, const bw_layout *layout) {
  BW_TRY(allocate(buckets, layout->buckets));
  buckets->count = layout->buckets;
  memcpy(buckets->edges, layout->edges, ((size_t)layout->buckets + 1) * sizeof(double));
  memset(buckets->is_bound, true, (size_t)layout->buckets);
  return BW_OK;
}

/* The classic bounds are the edges of a lower scale, so each holds whole native buckets. */
static bw_status make_exponential(bw_metric_buckets *buckets, const bw_layout *layout) {
  BW_REQUIRE(layout->buckets >= 2 && layout->edges[1] > 0 && layout->edges[2] > 0 &&
                 isfinite(layout->edges[2]) && layout->scale >= BW_LEAST_NATIVE_SCALE &&
                 layout->scale <= BW_GREATEST_NATIVE_SCALE,
             "these are not the edges of exponential buckets");
  BW_TRY(make_classic(buckets, layout));
  buckets->is_native = true;
  buckets->scale = layout->scale;
  buckets->zero_threshold = layout->edges[1];
  /* Native bucket i ends at 2^(i / 2^scale). */
  int32_t first = (int32_t)lround(ldexp(log2(layout->edges[2]), layout->scale)), stride = 1;
  while (layout->buckets > stride * MOST_COARSE_BUCKETS) stride *= 2;
  buckets->native_indices[0] = BW_ZERO_BUCKET;
  for (int k = 1; k <= layout->buckets; k++) {
    buckets->native_indices[k] = first + k - 1;
    if (k < layout->buckets - 1) buckets->is_bound[k] = buckets->native_indices[k] % stride == 0;
  }
  return BW_OK;
}

/* ---- Classic and native buckets together ----
 *
 * Values are counted between the edges of both, so one increment serves both. The file has only the
 * classic bounds, which makes this rule for the native edges a part of its format: there are four
 * to an octave, and they reach three octaves past the positive bounds on either side. */

enum { SCALE = 2, PER_OCTAVE = 1 << SCALE, OCTAVES_PAST_BOUNDS = 3 };

static double native_edge(int32_t index) {
  static const double IN_OCTAVE[] = {1, 1.189207115002721, 1.4142135623730951, 1.681792830507429};
  return ldexp(IN_OCTAVE[index & (PER_OCTAVE - 1)], index >> SCALE);
}

static void append(bw_metric_buckets *buckets, double edge, int32_t native_index, bool is_bound) {
  buckets->native_indices[buckets->count] = native_index;
  buckets->is_bound[buckets->count] = is_bound;
  buckets->edges[++buckets->count] = edge;
}

static bw_status make_classic_and_native(bw_metric_buckets *buckets, const bw_layout *layout) {
  const double *bound = layout->edges + 1, *end = bound + layout->buckets;
  double hi = end[-1] > 0 ? end[-1] : 1, lo = bound[0] > 0 ? bound[0] : hi;
  if (bound[0] <= 0 && layout->buckets > 1) lo = bound[1];
  BW_REQUIRE(lo >= 1e-300 && lo <= hi && hi <= 1e300,
             "with native buckets, the bounds above 0 must be between 1e-300 and 1e300");
  int32_t first = (ilogb(lo) - OCTAVES_PAST_BOUNDS) * PER_OCTAVE,
          last = (ilogb(hi) + 1 + OCTAVES_PAST_BOUNDS) * PER_OCTAVE,
          most = layout->buckets + last - first + 1;
  BW_REQUIRE(most <= BW_MOST_BUCKETS,
             "with the native ones, that makes more than %d buckets, which is the limit",
             BW_MOST_BUCKETS);
  BW_TRY(allocate(buckets, most));
  buckets->is_native = true;
  buckets->scale = SCALE;
  buckets->zero_threshold = native_edge(first);
  buckets->edges[0] = layout->edges[0];
  for (int32_t i = first; i <= last; i++) {
    int32_t index = i == first ? BW_ZERO_BUCKET : i;
    double edge = native_edge(i);
    while (bound < end && *bound <= edge) append(buckets, *bound++, index, true);
    if (buckets->edges[buckets->count] != edge) append(buckets, edge, index, false);
  }
  buckets->native_indices[buckets->count] = last + 1;
  return BW_OK;
}

/* ---- Any kind ---- */

bw_status bw_make_buckets(bw_metric_buckets *buckets, const bw_layout *layout) {
  BW_REQUIRE(layout->edges[0] <= 0 && isfinite(layout->edges[layout->buckets]),
             "the buckets must start at 0, and be finite");
  bw_metric_kind kind = bw_kind_of_layout(layout);
  if (kind == BW_EXPONENTIAL_HISTOGRAM)
    BW_TRY(make_exponential(buckets, layout));
  else if (kind == BW_CLASSIC_AND_NATIVE_HISTOGRAM)
    BW_TRY(make_classic_and_native(buckets, layout));
  else
    BW_TRY(make_classic(buckets, layout));
  return bw_variable_axis(&buckets->axis, buckets->edges, buckets->count, BW_CLOSED_RIGHT);
}

void bw_free_buckets(bw_metric_buckets *buckets) {
  bw_axis_release(buckets->axis);
  free(buckets->edges);
}
