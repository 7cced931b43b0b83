/* Preparing any edges. They become thresholds in the type that values are compared in, and a
 * look-up table of equal buckets, on a linear or a logarithmic scale, says which threshold is near
 * a value. */
#include <float.h>

#include "axis/edges.h"
#include "base/memory.h"
#include "tensor/arithmetic.h"

/* The least float at or above the edge, or with `strict` above it. NaN if there is none. */
static double real_threshold(bw_dtype type, bw_dtype edge_type, bw_wide edge, bool strict) {
  double least = edge_type == BW_INT64 ? (double)edge.integer : edge.real;
  int edge_above = edge_type == BW_INT64 ? bw_compare_mixed(edge.integer, least) : 0;
  if (edge_above > 0 || (edge_above == 0 && strict))
    least = least == INFINITY ? NAN : nextafter(least, INFINITY);
  if (type == BW_FLOAT64) return least;
  float narrow = (float)least;
  return narrow < least ? nextafterf(narrow, INFINITY) : narrow;
}

/* The same among the int64s. False if there is none. */
static bool integer_threshold(int64_t *least, bw_dtype edge_type, bw_wide edge, bool strict) {
  if (edge_type == BW_INT64) return !__builtin_add_overflow(edge.integer, (int64_t)strict, least);
  if (edge.real >= 0x1p63) return false;
  if (edge.real < -0x1p63)
    *least = INT64_MIN;
  else
    *least = strict ? (int64_t)floor(edge.real) + 1 : (int64_t)ceil(edge.real);
  return true;
}

/* Returns how many thresholds some value can reach. */
static int64_t write_thresholds(void *thresholds, bw_dtype type, const bw_axis *axis) {
  int64_t count = 0;
  for (; count <= axis->bins; count++) {
    bool strict = bw_edge_is_in_bin_below(axis, count);
    bw_wide least, edge = axis->kind->edge(axis, count);
    if (type == BW_INT64) {
      if (!integer_threshold(&least.integer, axis->edge_dtype, edge, strict)) break;
    } else {
      least.real = real_threshold(type, axis->edge_dtype, edge, strict);
      if (isnan(least.real)) break;
    }
    bw_store(type, thresholds, count, type, least);
  }
  if (type != BW_INT64) bw_store_real(type, thresholds, count, NAN); /* a spare that none reaches */
  return count;
}

static bw_dtype comparison_type(bw_dtype dtype, const bw_axis *axis) {
  if (dtype != BW_INT64) return bw_edge_dtype(dtype);
  for (int64_t i = 0; i <= axis->bins; i++) {
    double size = fabs(bw_real_edge(axis, i));
    if (size >= 0x1p53 && size < INFINITY) return BW_INT64;
  }
  return BW_FLOAT64;
}

static double threshold_at(const bw_lookup_table *table, bw_dtype type, int64_t k) {
  double limit = type == BW_FLOAT32 ? FLT_MAX : DBL_MAX;
  return fmax(-limit, fmin(bw_load_real(type, table->thresholds, k), limit));
}

/* Where the logarithm turns linear. The smallest threshold is passed over: it is often 0. */
static double find_knee(const bw_lookup_table *table, bw_dtype type, int64_t count) {
  double smallest = INFINITY, second = INFINITY;
  for (int64_t k = 0; k < count; k++) {
    double size = fabs(bw_load_real(type, table->thresholds, k));
    if (size < second) second = size < smallest ? smallest : size;
    if (size < smallest) smallest = size;
  }
  return second;
}

/* The outer threshold, unless it is so far off that it would waste the buckets. */
static double end_of_buckets(double outer, double inner, double other_inner) {
  return fabs(outer / 2 - inner / 2) < fabs(inner / 2 - other_inner / 2) / 4 ? outer : inner;
}

/* Spreads the thresholds over the buckets. One that is left out has the first or last bucket to
 * itself. */
static void fit_buckets(bw_lookup_table *table, bw_dtype type, int64_t count, bool logarithmic) {
  int64_t inset = count >= 4;
  double second = threshold_at(table, type, inset);
  double last_but_one = threshold_at(table, type, count - 1 - inset);
  double lo = end_of_buckets(threshold_at(table, type, 0), second, last_but_one);
  double hi = end_of_buckets(threshold_at(table, type, count - 1), last_but_one, second);
  double unit = hi / 2 - lo / 2;
  if (logarithmic) unit = fmax(find_knee(table, type, count), fmax(-lo, hi) * 0x1p-100);
  double limit = type == BW_FLOAT32 ? 0x1p126 : 0x1p1022;
  table->logarithmic = logarithmic;
  table->origin = logarithmic ? 0 : lo;
  table->prescale = fmax(1 / limit, fmin(1 / unit, limit));

  float from = (float)((lo - table->origin) * table->prescale);
  float to = (float)((hi - table->origin) * table->prescale);
  if (logarithmic) from = bw_rough_log(from), to = bw_rough_log(to);
  float bucket = (float)(1u << table->fraction_bits);
  table->scale = fmaxf(FLT_MIN, fminf((table->last_key - 2 * bucket) / (to - from), 0x1p64f));
  table->offset = 1.5f * bucket - from * table->scale;
}

static uint32_t key_at(const bw_lookup_table *table, bw_dtype type, int64_t k) {
  return bw_lookup_key(table, type, table->logarithmic, bw_load(type, table->thresholds, k));
}

static uint32_t bucket_at(const bw_lookup_table *table, bw_dtype type, int64_t k) {
  return key_at(table, type, k) >> table->fraction_bits;
}

/* Roughly how many neighbouring thresholds share a bucket, from a sample. */
static int64_t collisions(const bw_lookup_table *table, bw_dtype type, int64_t count) {
  int64_t shared = 0;
  for (int64_t k = 1; k < count; k += 1 + count / 4096)
    shared += bucket_at(table, type, k - 1) == bucket_at(table, type, k);
  return shared;
}

static void choose_buckets(bw_lookup_table *table, bw_dtype type, int64_t count) {
  bw_lookup_table logarithmic = *table;
  fit_buckets(table, type, count, false);
  int64_t linear_collisions = collisions(table, type, count);
  if (linear_collisions == 0) return;
  fit_buckets(&logarithmic, type, count, true);
  if (2 * collisions(&logarithmic, type, count) < linear_collisions) *table = logarithmic;
}

static void index_buckets(uint32_t *buckets, int64_t bucket_count, const bw_lookup_table *table,
                          bw_dtype type, int64_t count) {
  int bits = table->fraction_bits;
  int64_t next = 0; /* the first bucket not yet written */
  for (int64_t k = 0; k < count; k++) {
    uint32_t key = key_at(table, type, k), bucket = key >> bits;
    bool is_first = bucket >= next;
    for (; next <= bucket; next++) buckets[next] = (uint32_t)k << bits;
    buckets[bucket] |= is_first ? ~key & bw_fraction_mask(table) : BW_COLLISION;
  }
  /* No int64 can serve as the spare, so these buckets must not look at it. */
  for (; next <= bucket_count; next++)
    buckets[next] = (uint32_t)count << bits | (type == BW_INT64 ? BW_COLLISION : 0);
}

static uint16_t short_key_at(const bw_lookup_table *table, bw_dtype type, int64_t count,
                             int64_t k) {
  if (k >= count) return BW_LAST_SHORT_KEY + 1;
  return (uint16_t)bw_short_key(table, type, bw_load(type, table->thresholds, k));
}

static void build_tree(uint16_t *tree, bw_lookup_table *table, bw_dtype type, int64_t count) {
  float shrink = BW_LAST_SHORT_KEY / table->last_key;
  table->short_scale = fmaxf(FLT_MIN, table->scale * shrink);
  table->short_offset = table->offset * shrink;
  table->tree = tree;
  tree[0] = short_key_at(table, type, count, 0);
  tree[BW_TREE_BINS] = short_key_at(table, type, count, BW_TREE_BINS);
  int passed[BW_TREE_BINS] = {0}; /* how many nodes each way leaves on its left */
  for (int width = 1, half = BW_TREE_BINS / 2; half > 0; width *= 2, half /= 2) {
    for (int way = 0; way < width; way++) {
      passed[width + way] = passed[way] + half;
      tree[width + way] = short_key_at(table, type, count, passed[width + way]);
    }
  }
}

static int64_t count_buckets(int64_t bins, const bw_workload *load) {
  if (load->count < bins / 4) return 1; /* too few values to pay for more than a search */
  int64_t wanted = bw_min(load->tuning->buckets_per_bin * (bins + 8),
                          bw_max(load->tuning->most_cached_buckets, 2 * bins));
  return bw_clamp(bw_min(wanted, load->count), 1, 1 << FLT_MANT_DIG);
}

bw_status bw_prepare_lookup(bw_prepared_axis *prepared, const bw_axis *axis,
                            const bw_workload *load) {
  bw_dtype type = comparison_type(load->dtype, axis);
  int64_t bins = axis->bins, bucket_count = count_buckets(bins, load);
  size_t threshold_bytes = (size_t)((bins + 2) * bw_size_of(type));
  bool has_tree =
      type != BW_INT64 && bins <= BW_TREE_BINS && load->count >= load->tuning->values_for_a_tree;
  size_t tree_bytes = has_tree ? (BW_TREE_BINS + 1) * sizeof(uint16_t) : 0;
  size_t bytes = threshold_bytes + (size_t)(bucket_count + 1) * sizeof(uint32_t) + tree_bytes;
  void *memory;
  BW_TRY(bw_allocate(&memory, bytes, false));
  uint32_t *buckets = (uint32_t *)((char *)memory + threshold_bytes);

  *prepared = (bw_prepared_axis){.method = BW_METHOD_LOOKUP, .type = type, .bins = (uint32_t)bins};
  bw_lookup_table *table = &prepared->lookup;
  /* Keys and slots both stay below the mark of a collision. */
  int fraction_bits = __builtin_clz((unsigned)bw_max(bucket_count, bins + 2)) - 1;
  *table = (bw_lookup_table){.last_key = (float)((bucket_count - 1) << fraction_bits),
                             .fraction_bits = fraction_bits,
                             .buckets = buckets,
                             .thresholds = memory,
                             .bytes = bytes};
  int64_t count = write_thresholds(memory, type, axis);
  if (count >= 2 && bucket_count > 4) choose_buckets(table, type, count); /* or all use one */
  index_buckets(buckets, bucket_count, table, type, count);
  if (has_tree) build_tree((uint16_t *)(buckets + bucket_count + 1), table, type, count);
  return BW_OK;
}
