/* The value-to-bin rule, compiled by C and by CUDA.
 *
 * An axis of n bins has n + 1 thresholds: the least value of each bin, then the least value past
 * the last bin. A value's *slot* is the number of thresholds at or below it: 0 for underflow, 1 to
 * n for the bins, n + 1 for overflow. NaN gets slot 0. ops/axis_*.c prepare what is used here, and
 * docs/architecture.md shows why each shortcut equals a search of the thresholds. */
#pragma once

#include "tensor/element.h"

/* Slots and cells are 32-bit, with room for spare ones after the last. */
#define BW_MAX_CELLS ((int64_t)INT32_MAX - 63)

/* Equally spaced edges. `lo` and `step` are halved, and `factor` is 2, where hi - lo overflows. */
typedef struct {
  int64_t bins;
  double lo, step, factor, hi;
} bw_spacing;

/* Every edge but the last, which is `hi`. The build forbids fusing this multiply and add. */
BW_INLINE double bw_inner_edge(const bw_spacing *spacing, double i) {
  return spacing->factor * (spacing->lo + i * spacing->step);
}

BW_INLINE double bw_edge(const bw_spacing *spacing, int64_t i) {
  return i == spacing->bins ? spacing->hi : bw_inner_edge(spacing, (double)i);
}

/* ---- Regular bins: estimate the slot, and compare with an edge where that is in doubt ---- */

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
  double lo, step;
  double greatest; /* the greatest value still counted */
  int32_t bins;

  /* floor((x - lo) * scale + lift), in float64, is x's bin or the one after. */
  double scale, lift;

  /* x * quick_scale + quick_offset, in x's own type, is the slot in fixed point. It is never too
   * low, and can be too high only if the fraction has no bit of `sure_mask`. */
  bool has_quick;
  int32_t fraction_bits, sure_mask;
  double quick_scale, quick_offset, quick_least, quick_greatest;

  bool has_split;
  bw_split_edges split;
} bw_regular_axis;

/* `bin` is x's bin or the one after, clamped to the axis. */
BW_INLINE uint32_t bw_settle_slot(const bw_regular_axis *axis, bw_dtype type, double x,
                                  int32_t bin) {
  double edge = bw_round_to(type, axis->lo + bin * axis->step);
  return (uint32_t)bin + (x >= edge) + (x > axis->greatest);
}

BW_INLINE uint32_t bw_checked_slot(const bw_regular_axis *axis, bw_dtype type, double x) {
  double bin = (x - axis->lo) * axis->scale + axis->lift, last = axis->bins - 1;
  bin = bin > 0 ? bin : 0;
  return bw_settle_slot(axis, type, x, (int32_t)(bin < last ? bin : last));
}

BW_INLINE int32_t bw_quick_estimate_f32(const bw_regular_axis *axis, float x) {
  float fixed = x * (float)axis->quick_scale + (float)axis->quick_offset;
  fixed = fixed > (float)axis->quick_least ? fixed : (float)axis->quick_least;
  return (int32_t)(fixed < (float)axis->quick_greatest ? fixed : (float)axis->quick_greatest);
}

BW_INLINE int32_t bw_quick_estimate_f64(const bw_regular_axis *axis, double x) {
  double fixed = x * axis->quick_scale + axis->quick_offset;
  fixed = fixed > axis->quick_least ? fixed : axis->quick_least;
  return (int32_t)(fixed < axis->quick_greatest ? fixed : axis->quick_greatest);
}

BW_INLINE uint32_t bw_regular_slot(const bw_regular_axis *axis, bw_dtype type, double x) {
  if (axis->has_quick) {
    int32_t fixed =
        type == BW_FLOAT32 ? bw_quick_estimate_f32(axis, (float)x) : bw_quick_estimate_f64(axis, x);
    if (fixed & axis->sure_mask) return (uint32_t)fixed >> axis->fraction_bits;
  }
  return bw_checked_slot(axis, type, x);
}

/* ---- Any thresholds: a grid of buckets says where to look ---- */

#define BW_CROWDED 0x80000000u

enum { BW_TREE_LEVELS = 8, BW_TREE_BINS = 1 << BW_TREE_LEVELS, BW_LAST_KEY = UINT16_MAX - 1 };

typedef struct {
  /* A value's place is warp((x - origin) * prescale) * scale + offset, clamped: its bucket in fixed
   * point. The warp is none, or roughly a logarithm. All that matters is that places never decrease
   * as x grows. */
  double origin, prescale;
  float scale, offset, last_place;
  bool logarithmic;
  int32_t fraction_bits;

  /* For each bucket and one more, in the same fixed point. The whole part is the number of
   * thresholds in earlier buckets. The fraction is the complement of that of the bucket's own
   * threshold, or 0 without one. Adding a value's fraction then carries if the value is past that
   * threshold, and leaves all ones if only comparing them can tell.
   * A bucket that one comparison does not settle is marked BW_CROWDED. */
  const uint32_t *buckets;
  /* In the axis's type. Those that no value can reach are left out, and one spare follows. */
  const void *thresholds;

  /* NULL, or a search tree of the thresholds' keys, which are places scaled to 16 bits. The first
   * and last entries are for the thresholds numbered 0 and BW_TREE_BINS. Level k starts at entry
   * 2^k, and bit j of a node's number there says whether the way to it goes right at level j.
   * Spare nodes are above every key. */
  const uint16_t *tree;
  float key_scale, key_offset;

  size_t bytes; /* of the arrays, which are one allocation that starts with `thresholds` */
} bw_grid_axis;

BW_INLINE float bw_grid_distance(const bw_grid_axis *axis, bw_dtype type, bw_wide x) {
  if (type == BW_FLOAT32) return ((float)x.real - (float)axis->origin) * (float)axis->prescale;
  double value = type == BW_INT64 ? (double)x.integer : x.real;
  return (float)((value - axis->origin) * axis->prescale);
}

/* A float's bits grow like its logarithm. Adding 1 keeps this linear near 0. */
BW_INLINE float bw_grid_warp(float distance) {
  int32_t bits = (int32_t)(bw_float_bits(fabsf(distance) + 1) - bw_float_bits(1));
  return distance == distance ? copysignf((float)bits, distance) : distance;
}

BW_INLINE float bw_grid_warped(const bw_grid_axis *axis, bw_dtype type, bool logarithmic,
                               bw_wide x) {
  float distance = bw_grid_distance(axis, type, x);
  return logarithmic ? bw_grid_warp(distance) : distance;
}

/* NaN becomes 0. */
BW_INLINE uint32_t bw_truncate_within(float value, float last) {
  value = value > 0 ? value : 0;
  return (uint32_t)(int32_t)(value < last ? value : last);
}

BW_INLINE uint32_t bw_grid_place(const bw_grid_axis *axis, bw_dtype type, bool logarithmic,
                                 bw_wide x) {
  float warped = bw_grid_warped(axis, type, logarithmic, x);
  return bw_truncate_within(warped * axis->scale + axis->offset, axis->last_place);
}

BW_INLINE uint32_t bw_grid_key(const bw_grid_axis *axis, bw_dtype type, bw_wide x) {
  float warped = bw_grid_warped(axis, type, axis->logarithmic, x);
  return bw_truncate_within(warped * axis->key_scale + axis->key_offset, BW_LAST_KEY);
}

BW_INLINE uint32_t bw_fraction_mask(const bw_grid_axis *axis) {
  return (1u << axis->fraction_bits) - 1;
}

BW_INLINE bool bw_reaches(const bw_grid_axis *axis, bw_dtype type, bw_wide x, uint32_t k) {
  bw_wide threshold = bw_load(type, axis->thresholds, k);
  return type == BW_INT64 ? x.integer >= threshold.integer : x.real >= threshold.real;
}

BW_INLINE uint32_t bw_grid_slot(const bw_grid_axis *axis, bw_dtype type, bw_wide x,
                                uint32_t place) {
  const uint32_t *bucket = axis->buckets + (place >> axis->fraction_bits);
  uint32_t slot = (bucket[0] & ~BW_CROWDED) >> axis->fraction_bits;
  if (bucket[0] & BW_CROWDED) {
    uint32_t left = ((bucket[1] & ~BW_CROWDED) >> axis->fraction_bits) - slot;
    if (left == 0) return slot;
    for (; left > 1; left -= left / 2)
      slot += bw_reaches(axis, type, x, slot + left / 2) ? left / 2 : 0;
  }
  return slot + bw_reaches(axis, type, x, slot);
}

/* ---- Ids: one bin for each integer from `low`. Every other id gets the overflow slot. ---- */

BW_INLINE uint32_t bw_id_slot(int64_t low, uint32_t bins, int64_t id) {
  uint64_t bin = (uint64_t)id - (uint64_t)low;
  return (uint32_t)(bin < bins ? bin : bins) + 1;
}

typedef enum { BW_AXIS_IDS, BW_AXIS_REGULAR, BW_AXIS_GRID } bw_axis_kind;

typedef struct {
  bw_axis_kind kind;
  /* What values are converted to: int32 or int64 for ids, else float32, float64 or (grid) int64. */
  bw_dtype type;
  uint32_t bins;
  union {
    int64_t low;
    bw_regular_axis regular;
    bw_grid_axis grid;
  };
} bw_axis;

BW_INLINE uint32_t bw_slot(const bw_axis *axis, bw_axis_kind kind, bw_dtype type, bw_wide x) {
  if (kind == BW_AXIS_IDS) return bw_id_slot(axis->low, axis->bins, x.integer);
  if (kind == BW_AXIS_REGULAR) return bw_regular_slot(&axis->regular, type, x.real);
  const bw_grid_axis *grid = &axis->grid;
  return bw_grid_slot(grid, type, x, bw_grid_place(grid, type, grid->logarithmic, x));
}

/* A table with flow keeps every slot, and gives NaN one of its own after overflow. */
enum { BW_FLOW_SLOTS = 3 };

BW_INLINE uint32_t bw_nan_slot(uint32_t bins) { return bins + 2; }

BW_INLINE uint32_t bw_axis_extent(const bw_axis *axis, bool flow) {
  return axis->bins + (flow ? BW_FLOW_SLOTS : 0);
}
