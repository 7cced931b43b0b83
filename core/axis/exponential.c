/* The exponential axis: OpenTelemetry's and Prometheus's buckets. Bucket k holds the sizes in
 * (b^k, b^(k+1)], where b = 2^(2^-scale). The bins are the negative buckets from the last to the
 * first, any middle bin for zeros, and the positive buckets. Each edge of a scale is an edge of the
 * finer scales too, so lowering the scale by 1 takes bucket k to k >> 1, and moves no value. */
#include <float.h>

#include "axis/edges.h"
#include "tensor/scalar.h"

/* At the least scale, two buckets hold all floats. */
enum { LEAST_SCALE = -11, GREATEST_SCALE = 20 };
enum { TABLE_ENTRIES_PER_BIN = 4 };

typedef struct {
  bw_variable variable;
  bw_buckets buckets;
} exponential_axis;

static const bw_buckets *buckets_of(const bw_axis *axis) {
  return &((const exponential_axis *)axis)->buckets;
}

static int64_t end_of(bw_span span) { return span.first + span.count; }

static int64_t first_positive_bin(const bw_buckets *buckets) {
  return buckets->negative.count + buckets->has_middle;
}

/* b^k. It is finite, so that infinity stays in the flow. exp2 itself may round either way. */
static double boundary(int scale, int64_t k) {
  double exponent = ldexp((double)k, -scale), whole = floor(exponent);
  return fmin(ldexp((double)exp2l(exponent - whole), (int)whole), DBL_MAX);
}

static int64_t bucket_of(int scale, double size) {
  int64_t k = (int64_t)floor(ldexp(log2(size), scale));
  while (size <= boundary(scale, k)) k--;
  while (size > boundary(scale, k + 1)) k++;
  return k;
}

static bw_span span_of(const bw_buckets *buckets, int sign) {
  return sign < 0 ? buckets->negative : buckets->positive;
}

/* The number of the edge that is i from the middle, among those of a sign. */
static int64_t edge_number(const bw_buckets *buckets, int sign, int64_t i) {
  return sign < 0 ? buckets->negative.count - i : first_positive_bin(buckets) + i;
}

/* No edge is among the zeros. Those that `earlier` has, unless it is NULL, are copied: computing
 * them would be most of the cost of growing. */
static void write_edges(bw_wide *edges, const bw_buckets *buckets, int sign,
                        const bw_axis *earlier) {
  bw_span span = span_of(buckets, sign), known = {0, 0};
  if (earlier && buckets_of(earlier)->scale == buckets->scale)
    known = span_of(buckets_of(earlier), sign);
  if (span.count == 0 && buckets->has_middle)
    edges[edge_number(buckets, sign, 0)].real = sign * buckets->zero;
  for (int64_t k = span.first; span.count > 0 && k <= end_of(span); k++) {
    bw_wide *edge = &edges[edge_number(buckets, sign, k - span.first)];
    if (k >= known.first && k < end_of(known))
      *edge = bw_stored_edge(earlier, edge_number(buckets_of(earlier), sign, k - known.first));
    else
      edge->real = sign * fmax(boundary(buckets->scale, k), buckets->zero);
  }
}

static bw_status make_axis(const bw_axis **out, const bw_buckets *buckets, const bw_axis *earlier) {
  int64_t first_positive = first_positive_bin(buckets),
          bins = first_positive + buckets->positive.count;
  BW_TRY(bw_check_bin_limit("the exponential axis", (double)bins));
  exponential_axis local = {bw_local_variable(NULL, BW_FLOAT64, bins, BW_CLOSED_OUTWARD), *buckets};
  local.variable.axis.kind = &bw_exponential_kind;
  local.variable.axis.zero = buckets->zero;
  local.variable.axis.zero_slot = buckets->has_middle ? (uint32_t)first_positive : 0;
  bw_wide *edges;
  BW_TRY(bw_copy_with_edges(out, &edges, &local.variable, sizeof local));
  edges[0].real = 0; /* with no bins, this still parts the two infinities */
  write_edges(edges, buckets, -1, earlier);
  write_edges(edges, buckets, 1, earlier);
  return BW_OK;
}

/* ---- Growing ---- */

static bw_span coarser(bw_span span, int steps) {
  if (span.count == 0) return span;
  int64_t first = span.first >> steps;
  return (bw_span){first, ((end_of(span) - 1) >> steps) - first + 1};
}

static void lower_scale(bw_buckets *buckets, int scale) {
  buckets->negative = coarser(buckets->negative, buckets->scale - scale);
  buckets->positive = coarser(buckets->positive, buckets->scale - scale);
  buckets->scale = scale;
}

static bw_span united(bw_span a, bw_span b) {
  if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
  int64_t first = bw_min(a.first, b.first);
  return (bw_span){first, bw_max(end_of(a), end_of(b)) - first};
}

/* An axis with its own buckets and `more`. */
static bw_status cover(const bw_axis **out, const bw_axis *axis, bw_buckets more) {
  bw_buckets all = *buckets_of(axis);
  int scale = (int)bw_min(all.scale, more.scale);
  lower_scale(&all, scale);
  lower_scale(&more, scale);
  all.negative = united(all.negative, more.negative);
  all.positive = united(all.positive, more.positive);
  all.has_middle |= more.has_middle || (all.negative.count > 0 && all.positive.count > 0);
  while (bw_max(all.negative.count, all.positive.count) > all.max_bins)
    lower_scale(&all, all.scale - 1);
  bool is_same = all.scale == buckets_of(axis)->scale &&
                 first_positive_bin(&all) + all.positive.count == axis->bins;
  return is_same ? bw_give_axis(out, axis) : make_axis(out, &all, axis);
}

static bw_span span_between(int scale, double least, double greatest) {
  if (least > greatest) return (bw_span){0, 0};
  int64_t first = bucket_of(scale, least);
  return (bw_span){first, bucket_of(scale, greatest) - first + 1};
}

static bw_status grow(const bw_axis **grown, const bw_axis *axis, bw_dtype type,
                      const bw_wide *values, int64_t n) {
  bw_buckets more = {.scale = buckets_of(axis)->scale};
  double least[] = {INFINITY, INFINITY}, greatest[] = {0, 0}; /* sizes, by sign */
  for (int64_t i = 0; i < n; i++) {
    /* A bucket holds its edge that is further from 0, so a value is rounded away from 0. */
    bool is_positive = type == BW_INT64 && values[i].integer > 0;
    double value = bw_round_to_real(type, values[i], is_positive), size = fabs(value);
    more.has_middle |= size <= axis->zero;
    if (!isfinite(size) || size <= axis->zero) continue;
    least[value > 0] = fmin(least[value > 0], size);
    greatest[value > 0] = fmax(greatest[value > 0], size);
  }
  more.negative = span_between(more.scale, least[0], greatest[0]);
  more.positive = span_between(more.scale, least[1], greatest[1]);
  return cover(grown, axis, more);
}

static bw_status join(const bw_axis **joined, const bw_axis *axis, const bw_axis *other) {
  BW_REQUIRE(axis->zero == other->zero, "other must have equal axes, got a zero of %s and of %s",
             bw_show_real(axis->zero).text, bw_show_real(other->zero).text);
  return cover(joined, axis, *buckets_of(other));
}

static bw_status undo_growth(const bw_axis **emptied, const bw_axis *axis) {
  const bw_buckets *buckets = buckets_of(axis);
  return bw_exponential_axis(emptied, buckets->first_scale, buckets->max_bins, buckets->zero);
}

static int64_t bin_after_growth(const bw_axis *axis, int64_t bin, const bw_axis *grown,
                                int64_t *run) {
  const bw_buckets *from = buckets_of(axis), *to = buckets_of(grown);
  int steps = from->scale - to->scale;
  if (bin < from->negative.count) {
    if (steps == 0) *run = from->negative.count - bin;
    return end_of(to->negative) - 1 - ((end_of(from->negative) - 1 - bin) >> steps);
  }
  if (bin < first_positive_bin(from)) return to->negative.count;
  if (steps == 0) *run = axis->bins - bin;
  int64_t bucket = from->positive.first + bin - first_positive_bin(from);
  return first_positive_bin(to) + (bucket >> steps) - to->positive.first;
}

/* Its edges are so even on the table's scale that a smaller table, which stays in the cache, has no
 * collisions either. */
static bw_status prepare(bw_prepared_axis *prepared, const bw_axis *axis, const bw_workload *load) {
  bw_axis_tuning tuning = *load->tuning;
  tuning.buckets_per_bin = bw_min(tuning.buckets_per_bin, TABLE_ENTRIES_PER_BIN);
  return bw_prepare_lookup(prepared, axis, &(bw_workload){load->dtype, load->count, &tuning});
}

const bw_axis_kind bw_exponential_kind = {.name = "exponential",
                                          .index = bw_search_edges,
                                          .edge = bw_stored_edge,
                                          .prepare = prepare,
                                          .grow = grow,
                                          .join = join,
                                          .undo_growth = undo_growth,
                                          .bin_after_growth = bin_after_growth,
                                          .grows_by_extremes = true};

/* ---- Making one ---- */

bw_status bw_coarser_axis(const bw_axis **out, const bw_axis *axis, int steps) {
  return cover(out, axis,
               (bw_buckets){.scale = (int)bw_max(buckets_of(axis)->scale - steps, LEAST_SCALE)});
}

/* Whether values could have led to it. */
static bool is_possible(const bw_buckets *buckets, bw_span span) {
  if (span.count == 0) return true;
  bw_span all = span_between(buckets->scale, nextafter(buckets->zero, INFINITY), DBL_MAX);
  return span.count > 0 && span.count <= buckets->max_bins && span.first >= all.first &&
         span.first <= end_of(all) - span.count;
}

bw_status bw_axis_on_buckets(const bw_axis **out, const bw_buckets *buckets) {
  BW_REQUIRE(buckets->first_scale >= LEAST_SCALE && buckets->first_scale <= GREATEST_SCALE,
             "scale must be from %d to %d, got %d", LEAST_SCALE, GREATEST_SCALE,
             buckets->first_scale);
  BW_REQUIRE(buckets->scale >= LEAST_SCALE && buckets->scale <= buckets->first_scale,
             "scale must be from %d to the first scale, %d, got %d", LEAST_SCALE,
             buckets->first_scale, buckets->scale);
  BW_REQUIRE(buckets->max_bins >= 2, "max_bins must be at least 2, got %s",
             bw_show_integer(buckets->max_bins).text);
  BW_REQUIRE(buckets->zero >= 0 && buckets->zero < DBL_MAX,
             "zero must be finite and not negative, got %s", bw_show_real(buckets->zero).text);
  BW_REQUIRE(is_possible(buckets, buckets->negative) && is_possible(buckets, buckets->positive),
             "the buckets must lie among the floats beyond zero, and be at most max_bins");
  BW_REQUIRE(buckets->has_middle || buckets->negative.count == 0 || buckets->positive.count == 0,
             "buckets of both signs need a middle bin");
  bw_buckets checked = *buckets;
  checked.zero = fabs(checked.zero); /* the sign of an edge says which bin holds it */
  return make_axis(out, &checked, NULL);
}

bw_status bw_exponential_axis(const bw_axis **out, int scale, int64_t max_bins, double zero) {
  return bw_axis_on_buckets(
      out, &(bw_buckets){.first_scale = scale, .scale = scale, .max_bins = max_bins, .zero = zero});
}

bw_status bw_axis_buckets(bw_buckets *buckets, const bw_axis *axis) {
  BW_REQUIRE(axis->kind == &bw_exponential_kind, "the axis must be exponential, got a %s axis",
             axis->kind->name);
  *buckets = *buckets_of(axis);
  return BW_OK;
}
