/* Prepared axes: the fast ways from a value to its bin, compiled by C and by CUDA.
 *
 * An axis of n bins has n + 1 thresholds: the least value of each bin, then the least value past
 * the last bin. A value's *slot* is the number of thresholds at or below it: 0 for underflow, 1 to
 * n for the bins, n + 1 for overflow. NaN gets slot 0. estimate.c and lookup.c prepare what is used
 * here, and docs/architecture.md shows why each method equals a search of the thresholds. */
#pragma once

#include "axis/spacing.h"

/* Slots and cells are 32-bit, with room for spare ones after the last. */
#define BW_MAX_CELLS ((int64_t)INT32_MAX - 63)

/* ---- Regular bins: estimate the slot, and compare with an edge inside a guard band ---- */

/* float32 edges without float64: edge number `middle` + j is the sum of a coarse line in j, which
 * is exact, and a fine one. */
typedef struct {
  int32_t middle;
  float coarse_step, coarse_start, fine_step, fine_start;
} bw_split_edges;

BW_INLINE float bw_split_edge(const bw_split_edges *split, int32_t i) {
  float j = (float)(i - split->middle);
  return fmaf(j, split->coarse_step, split->coarse_start) +
         fmaf(j, split->fine_step, split->fine_start);
}

typedef struct {
  bw_edge_formula edges; /* all but the last */
  double greatest;       /* the greatest value still counted */
  int32_t bins;

  /* floor((x - lo) * scale + lift), in float64, is x's bin or the one after. */
  double lo, scale, lift;

  /* x * estimate_scale + estimate_offset, in x's own type, is the slot in fixed point. It is never
   * too low, and can be too high only in the guard band, where the fraction has no bit of
   * `guard_mask`. */
  bool has_estimate;
  int32_t fraction_bits, guard_mask;
  double estimate_scale, estimate_offset, least_estimate, greatest_estimate;

  bool has_split;
  bw_split_edges split;
} bw_regular_bins;

BW_INLINE uint32_t bw_exact_slot(const bw_regular_bins *axis, double x) {
  double lifted = (x - axis->lo) * axis->scale + axis->lift, last = axis->bins - 1;
  lifted = lifted > 0 ? lifted : 0;
  int32_t bin = (int32_t)(lifted < last ? lifted : last);
  return (uint32_t)bin + (x >= bw_formula_edge(&axis->edges, bin)) + (x > axis->greatest);
}

BW_INLINE int32_t bw_estimate_f32(const bw_regular_bins *axis, float x) {
  float fixed = x * (float)axis->estimate_scale + (float)axis->estimate_offset;
  fixed = fixed > (float)axis->least_estimate ? fixed : (float)axis->least_estimate;
  return (int32_t)(fixed < (float)axis->greatest_estimate ? fixed : (float)axis->greatest_estimate);
}

BW_INLINE int32_t bw_estimate_f64(const bw_regular_bins *axis, double x) {
  double fixed = x * axis->estimate_scale + axis->estimate_offset;
  fixed = fixed > axis->least_estimate ? fixed : axis->least_estimate;
  return (int32_t)(fixed < axis->greatest_estimate ? fixed : axis->greatest_estimate);
}

BW_INLINE uint32_t bw_regular_slot(const bw_regular_bins *axis, bw_dtype type, double x) {
  if (axis->has_estimate) {
    int32_t fixed = type == BW_FLOAT32 ? bw_estimate_f32(axis, (float)x) : bw_estimate_f64(axis, x);
    if (fixed & axis->guard_mask) return (uint32_t)fixed >> axis->fraction_bits;
  }
  return bw_exact_slot(axis, x);
}

/* ---- Any thresholds: a look-up table of buckets says which to compare with ---- */

#define BW_COLLISION 0x80000000u

enum { BW_TREE_LEVELS = 8, BW_TREE_BINS = 1 << BW_TREE_LEVELS, BW_LAST_SHORT_KEY = UINT16_MAX - 1 };

typedef struct {
  /* A value's key is (x - origin) * prescale, or roughly its logarithm, times `scale` plus
   * `offset`, clamped. That is its bucket in fixed point. All that matters is that keys never
   * decrease as x grows. */
  double origin, prescale;
  float scale, offset, last_key;
  bool logarithmic;
  int32_t fraction_bits;

  /* For each bucket and one more, in the same fixed point. The whole part is the number of
   * thresholds in earlier buckets. The fraction is the complement of that of the bucket's own
   * threshold, or 0 without one. Adding a value's fraction then carries if the value is past that
   * threshold, and leaves all ones if only comparing them can tell.
   * A bucket that one comparison does not settle is marked BW_COLLISION. */
  const uint32_t *buckets;
  /* In the axis's type. Those that no value can reach are left out, and one spare follows. */
  const void *thresholds;

  /* NULL, or a search tree of the thresholds' short keys, which are keys scaled to 16 bits. The
   * first and last entries are for the thresholds numbered 0 and BW_TREE_BINS. Level k starts at
   * entry 2^k, and bit j of a node's number there says whether the way to it goes right at level j.
   * Spare nodes are above every key. */
  const uint16_t *tree;
  float short_scale, short_offset;

  size_t bytes; /* of the arrays, which are one allocation that starts with `thresholds` */
} bw_lookup_table;

BW_INLINE float bw_distance(const bw_lookup_table *table, bw_dtype type, bw_wide x) {
  if (type == BW_FLOAT32) return ((float)x.real - (float)table->origin) * (float)table->prescale;
  double value = type == BW_INT64 ? (double)x.integer : x.real;
  return (float)((value - table->origin) * table->prescale);
}

/* A float's bits grow like its logarithm. Adding 1 keeps this linear near 0. */
BW_INLINE float bw_rough_log(float distance) {
  int32_t bits = (int32_t)(bw_float_bits(fabsf(distance) + 1) - bw_float_bits(1));
  return distance == distance ? copysignf((float)bits, distance) : distance;
}

BW_INLINE float bw_scaled_distance(const bw_lookup_table *table, bw_dtype type, bool logarithmic,
                                   bw_wide x) {
  float distance = bw_distance(table, type, x);
  return logarithmic ? bw_rough_log(distance) : distance;
}

/* NaN becomes 0. */
BW_INLINE uint32_t bw_truncate_within(float value, float last) {
  value = value > 0 ? value : 0;
  return (uint32_t)(int32_t)(value < last ? value : last);
}

BW_INLINE uint32_t bw_lookup_key(const bw_lookup_table *table, bw_dtype type, bool logarithmic,
                                 bw_wide x) {
  float distance = bw_scaled_distance(table, type, logarithmic, x);
  return bw_truncate_within(distance * table->scale + table->offset, table->last_key);
}

BW_INLINE uint32_t bw_short_key(const bw_lookup_table *table, bw_dtype type, bw_wide x) {
  float distance = bw_scaled_distance(table, type, table->logarithmic, x);
  return bw_truncate_within(distance * table->short_scale + table->short_offset, BW_LAST_SHORT_KEY);
}

BW_INLINE uint32_t bw_fraction_mask(const bw_lookup_table *table) {
  return (1u << table->fraction_bits) - 1;
}

BW_INLINE bool bw_reaches(const bw_lookup_table *table, bw_dtype type, bw_wide x, uint32_t k) {
  bw_wide threshold = bw_load(type, table->thresholds, k);
  return type == BW_INT64 ? x.integer >= threshold.integer : x.real >= threshold.real;
}

BW_INLINE uint32_t bw_slot_from_key(const bw_lookup_table *table, bw_dtype type, bw_wide x,
                                    uint32_t key) {
  const uint32_t *bucket = table->buckets + (key >> table->fraction_bits);
  uint32_t slot = (bucket[0] & ~BW_COLLISION) >> table->fraction_bits;
  if (bucket[0] & BW_COLLISION) {
    uint32_t left = ((bucket[1] & ~BW_COLLISION) >> table->fraction_bits) - slot;
    if (left == 0) return slot;
    for (; left > 1; left -= left / 2)
      slot += bw_reaches(table, type, x, slot + left / 2) ? left / 2 : 0;
  }
  return slot + bw_reaches(table, type, x, slot);
}

BW_INLINE uint32_t bw_lookup_slot(const bw_lookup_table *table, bw_dtype type, bw_wide x) {
  return bw_slot_from_key(table, type, x, bw_lookup_key(table, type, table->logarithmic, x));
}

/* ---- Ids: one bin for each integer from `low` ---- */

BW_INLINE uint32_t bw_id_slot(int64_t low, uint32_t bins, int64_t id) {
  uint64_t bin = (uint64_t)id - (uint64_t)low;
  return id < low ? 0 : (uint32_t)(bin < bins ? bin : bins) + 1;
}

/* The same where the axis, and an id beyond each end, lie within int32. */
BW_INLINE uint32_t bw_narrow_id_slot(int32_t low, uint32_t bins, int32_t id) {
  int32_t before_low = low - 1, past_last = (int32_t)((uint32_t)low + bins);
  id = id > before_low ? id : before_low;
  return (uint32_t)(id < past_last ? id : past_last) - (uint32_t)before_low;
}

/* ---- An axis, prepared for values of one dtype ---- */

/* The generic method is the `index` function of the axis's kind, which only the CPU can call. */
typedef enum { BW_METHOD_GENERIC, BW_METHOD_IDS, BW_METHOD_REGULAR, BW_METHOD_LOOKUP } bw_method;

typedef struct {
  bw_method method;
  bw_dtype type; /* what values are converted to: int32 (for ids), int64, float32 or float64 */
  uint32_t bins;
  union {
    const bw_axis *generic;
    int64_t low;
    bw_regular_bins regular;
    bw_lookup_table lookup;
  };
} bw_prepared_axis;

/* For any method but the generic one. */
BW_INLINE uint32_t bw_slot(const bw_prepared_axis *axis, bw_method method, bw_dtype type,
                           bw_wide x) {
  if (method == BW_METHOD_REGULAR) return bw_regular_slot(&axis->regular, type, x.real);
  if (method == BW_METHOD_LOOKUP) return bw_lookup_slot(&axis->lookup, type, x);
  return type == BW_INT32 ? bw_narrow_id_slot((int32_t)axis->low, axis->bins, (int32_t)x.integer)
                          : bw_id_slot(axis->low, axis->bins, x.integer);
}

/* A table with flow keeps every slot, and gives NaN one of its own after overflow. */
enum { BW_FLOW_SLOTS = 3 };

BW_INLINE uint32_t bw_nan_slot(uint32_t bins) { return bins + 2; }

BW_INLINE uint32_t bw_extent(const bw_prepared_axis *axis, bool flow) {
  return axis->bins + (flow ? BW_FLOW_SLOTS : 0);
}
