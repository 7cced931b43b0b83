/* Grid axes: thresholds in the type that values are compared in, and buckets that index them. */
#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "ops/axis.h"

enum { BUCKETS_PER_BIN = 16, CACHED_BUCKETS = 1 << 17, WORTH_A_TREE_FROM = 1 << 13 };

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
static int64_t write_thresholds(void *thresholds, bw_dtype type, const bw_wide *edges,
                                bw_dtype edge_type, int64_t bins, bw_closure closure) {
  int64_t outer = closure.closed_right ? 0 : bins, count = 0;
  for (; count <= bins; count++) {
    bool strict = closure.closed_right != (closure.include_end && count == outer);
    bw_wide least;
    if (type == BW_INT64) {
      if (!integer_threshold(&least.integer, edge_type, edges[count], strict)) break;
    } else {
      least.real = real_threshold(type, edge_type, edges[count], strict);
      if (isnan(least.real)) break;
    }
    bw_store(type, thresholds, count, type, least);
  }
  if (type != BW_INT64) bw_store_real(type, thresholds, count, NAN); /* a spare that none reaches */
  return count;
}

static bw_dtype comparison_type(bw_dtype dtype, const bw_wide *edges, bw_dtype edge_type,
                                int64_t bins) {
  if (dtype != BW_INT64) return bw_edge_dtype(dtype);
  for (int64_t i = 0; i <= bins; i++) {
    double size = fabs(bw_load_real(edge_type, edges, i));
    if (size >= 0x1p53 && size < INFINITY) return BW_INT64;
  }
  return BW_FLOAT64;
}

static double threshold_at(const bw_grid_axis *grid, bw_dtype type, int64_t k) {
  double limit = type == BW_FLOAT32 ? FLT_MAX : DBL_MAX;
  return fmax(-limit, fmin(bw_load_real(type, grid->thresholds, k), limit));
}

/* Where the logarithm turns linear. The smallest threshold is passed over: it is often 0. */
static double find_knee(const bw_grid_axis *grid, bw_dtype type, int64_t count) {
  double smallest = INFINITY, second = INFINITY;
  for (int64_t k = 0; k < count; k++) {
    double size = fabs(bw_load_real(type, grid->thresholds, k));
    if (size < second) second = size < smallest ? smallest : size;
    if (size < smallest) smallest = size;
  }
  return second;
}

/* The outer threshold, unless it is so far off that it would waste the buckets. */
static double end_of_grid(double outer, double inner, double other_inner) {
  return fabs(outer / 2 - inner / 2) < fabs(inner / 2 - other_inner / 2) / 4 ? outer : inner;
}

/* Spreads the thresholds over the buckets. One that is left out has the first or last bucket to
 * itself. */
static void fit_buckets(bw_grid_axis *grid, bw_dtype type, int64_t count, bool logarithmic) {
  int64_t inset = count >= 4;
  double second = threshold_at(grid, type, inset);
  double last_but_one = threshold_at(grid, type, count - 1 - inset);
  double lo = end_of_grid(threshold_at(grid, type, 0), second, last_but_one);
  double hi = end_of_grid(threshold_at(grid, type, count - 1), last_but_one, second);
  double unit = hi / 2 - lo / 2;
  if (logarithmic) unit = fmax(find_knee(grid, type, count), fmax(-lo, hi) * 0x1p-100);
  double limit = type == BW_FLOAT32 ? 0x1p126 : 0x1p1022;
  grid->logarithmic = logarithmic;
  grid->origin = logarithmic ? 0 : lo;
  grid->prescale = fmax(1 / limit, fmin(1 / unit, limit));

  float from = (float)((lo - grid->origin) * grid->prescale);
  float to = (float)((hi - grid->origin) * grid->prescale);
  if (logarithmic) from = bw_grid_warp(from), to = bw_grid_warp(to);
  float bucket = (float)(1u << grid->fraction_bits);
  grid->scale = fmaxf(FLT_MIN, fminf((grid->last_place - 2 * bucket) / (to - from), 0x1p64f));
  grid->offset = 1.5f * bucket - from * grid->scale;
}

static uint32_t place_at(const bw_grid_axis *grid, bw_dtype type, int64_t k) {
  return bw_grid_place(grid, type, grid->logarithmic, bw_load(type, grid->thresholds, k));
}

static uint32_t bucket_at(const bw_grid_axis *grid, bw_dtype type, int64_t k) {
  return place_at(grid, type, k) >> grid->fraction_bits;
}

/* Roughly how many neighbouring thresholds share a bucket, from a sample. */
static int64_t crowding(const bw_grid_axis *grid, bw_dtype type, int64_t count) {
  int64_t shared = 0;
  for (int64_t k = 1; k < count; k += 1 + count / 4096)
    shared += bucket_at(grid, type, k - 1) == bucket_at(grid, type, k);
  return shared;
}

static void choose_buckets(bw_grid_axis *grid, bw_dtype type, int64_t count) {
  bw_grid_axis logarithmic = *grid;
  fit_buckets(grid, type, count, false);
  int64_t linear_crowding = crowding(grid, type, count);
  if (linear_crowding == 0) return;
  fit_buckets(&logarithmic, type, count, true);
  if (2 * crowding(&logarithmic, type, count) < linear_crowding) *grid = logarithmic;
}

static void index_buckets(uint32_t *buckets, int64_t bucket_count, const bw_grid_axis *grid,
                          bw_dtype type, int64_t count) {
  int bits = grid->fraction_bits;
  int64_t next = 0; /* the first bucket not yet written */
  for (int64_t k = 0; k < count; k++) {
    uint32_t place = place_at(grid, type, k), bucket = place >> bits;
    bool is_first = bucket >= next;
    for (; next <= bucket; next++) buckets[next] = (uint32_t)k << bits;
    buckets[bucket] |= is_first ? ~place & bw_fraction_mask(grid) : BW_CROWDED;
  }
  /* No int64 can serve as the spare, so these buckets must not look at it. */
  for (; next <= bucket_count; next++)
    buckets[next] = (uint32_t)count << bits | (type == BW_INT64 ? BW_CROWDED : 0);
}

static uint16_t key_at(const bw_grid_axis *grid, bw_dtype type, int64_t count, int64_t k) {
  if (k >= count) return BW_LAST_KEY + 1;
  return (uint16_t)bw_grid_key(grid, type, bw_load(type, grid->thresholds, k));
}

static void plant_tree(uint16_t *tree, bw_grid_axis *grid, bw_dtype type, int64_t count) {
  float shrink = BW_LAST_KEY / grid->last_place;
  grid->key_scale = fmaxf(FLT_MIN, grid->scale * shrink);
  grid->key_offset = grid->offset * shrink;
  grid->tree = tree;
  tree[0] = key_at(grid, type, count, 0);
  tree[BW_TREE_BINS] = key_at(grid, type, count, BW_TREE_BINS);
  int passed[BW_TREE_BINS] = {0}; /* how many nodes each way leaves on its left */
  for (int width = 1, half = BW_TREE_BINS / 2; half > 0; width *= 2, half /= 2) {
    for (int way = 0; way < width; way++) {
      passed[width + way] = passed[way] + half;
      tree[width + way] = key_at(grid, type, count, passed[width + way]);
    }
  }
}

bw_status bw_make_grid_axis(bw_axis *axis, const bw_wide *edges, bw_dtype edge_type, int64_t bins,
                            bw_closure closure, bw_dtype dtype, int64_t values) {
  bw_dtype type = comparison_type(dtype, edges, edge_type, bins);
  int64_t wanted = bw_min(BUCKETS_PER_BIN * (bins + 8), bw_max(CACHED_BUCKETS, 2 * bins));
  int64_t bucket_count = values < bins / 4 ? 1 : bw_clamp(bw_min(wanted, values), 1, 1 << 24);
  size_t threshold_bytes = (size_t)((bins + 2) * bw_size_of(type));
  bool has_tree = type != BW_INT64 && bins <= BW_TREE_BINS && values >= WORTH_A_TREE_FROM;
  size_t tree_bytes = has_tree ? (BW_TREE_BINS + 1) * sizeof(uint16_t) : 0;
  size_t bytes = threshold_bytes + (size_t)(bucket_count + 1) * sizeof(uint32_t) + tree_bytes;
  void *memory;
  BW_TRY(bw_allocate(&memory, bytes, false));
  uint32_t *buckets = (uint32_t *)((char *)memory + threshold_bytes);

  *axis = (bw_axis){.kind = BW_AXIS_GRID, .type = type, .bins = (uint32_t)bins};
  /* Places and slots both stay below the mark of a crowded bucket. */
  int fraction_bits = __builtin_clz((unsigned)bw_max(bucket_count, bins + 2)) - 1;
  axis->grid = (bw_grid_axis){.last_place = (float)((bucket_count - 1) << fraction_bits),
                              .fraction_bits = fraction_bits,
                              .buckets = buckets,
                              .thresholds = memory,
                              .bytes = bytes};
  int64_t count = write_thresholds(memory, type, edges, edge_type, bins, closure);
  if (count >= 2 && bucket_count > 4) choose_buckets(&axis->grid, type, count); /* or all use one */
  index_buckets(buckets, bucket_count, &axis->grid, type, count);
  if (has_tree) plant_tree((uint16_t *)(buckets + bucket_count + 1), &axis->grid, type, count);
  return BW_OK;
}

void bw_free_axes(bw_axes *axes) {
  for (int k = 0; k < axes->count; k++)
    if (axes->axis[k].kind == BW_AXIS_GRID) bw_free((void *)axes->axis[k].grid.thresholds);
}
