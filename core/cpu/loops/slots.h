/* From values to slots. */
#pragma once

#include "cpu/kernels.h"

enum { ESTIMATED_AT_ONCE = 64 };

/* Says whether every slot is sure. */
BW_INLINE bool estimate_slots(const bw_regular_axis *axis, bw_dtype type, const void *x, int first,
                              int end, uint32_t *restrict slots) {
  int32_t doubts = 0;
  for (int i = first; i < end; i++) {
    int32_t fixed = type == BW_FLOAT32 ? bw_quick_estimate_f32(axis, ((const float *)x)[i])
                                       : bw_quick_estimate_f64(axis, ((const double *)x)[i]);
    doubts |= (fixed & axis->sure_mask) - 1;
    slots[i] = (uint32_t)fixed >> axis->fraction_bits;
  }
  return doubts >= 0;
}

/* bw_regular_slot's branch is taken for a group at a time, so that both loops vectorise. */
BW_INLINE void regular_slots_of(const bw_axis *axis, bw_dtype type, const void *x, int n,
                                uint32_t *restrict slots) {
  bw_regular_axis regular = axis->regular;
  int tries_left = regular.has_quick ? 2 : 0;
  for (int first = 0, end; first < n; first = end) {
    end = tries_left > 0 ? (int)bw_min(first + ESTIMATED_AT_ONCE, n) : n;
    if (tries_left > 0 && estimate_slots(&regular, type, x, first, end, slots)) continue;
    tries_left--;
    for (int i = first; i < end; i++)
      slots[i] = bw_checked_slot(&regular, type, bw_load_real(type, x, i));
  }
}

static void regular_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  if (axis->type == BW_FLOAT32)
    regular_slots_of(axis, BW_FLOAT32, x, n, slots);
  else
    regular_slots_of(axis, BW_FLOAT64, x, n, slots);
}

/* Places first, in a loop that vectorises; then the look-ups, which do not. */
BW_INLINE void grid_slots_of(const bw_axis *axis, bw_dtype type, const void *x, int n,
                             uint32_t *restrict slots) {
  bw_grid_axis grid = axis->grid;
  if (grid.logarithmic)
    for (int i = 0; i < n; i++) slots[i] = bw_grid_place(&grid, type, true, bw_load(type, x, i));
  else
    for (int i = 0; i < n; i++) slots[i] = bw_grid_place(&grid, type, false, bw_load(type, x, i));
#pragma GCC unroll 4
  for (int i = 0; i < n; i++) slots[i] = bw_grid_slot(&grid, type, bw_load(type, x, i), slots[i]);
}

static void grid_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  if (axis->type == BW_FLOAT32)
    grid_slots_of(axis, BW_FLOAT32, x, n, slots);
  else if (axis->type == BW_FLOAT64)
    grid_slots_of(axis, BW_FLOAT64, x, n, slots);
  else
    grid_slots_of(axis, BW_INT64, x, n, slots);
}

static void id_slots(const bw_axis *axis, const void *x, int n, uint32_t *restrict slots) {
  uint32_t bins = axis->bins;
  int64_t low = axis->low;
  if (axis->type == BW_INT32) { /* the whole axis lies within int32, so wrapping is harmless */
    for (int i = 0; i < n; i++) {
      uint32_t bin = ((const uint32_t *)x)[i] - (uint32_t)low;
      slots[i] = (bin < bins ? bin : bins) + 1;
    }
  } else {
    for (int i = 0; i < n; i++) slots[i] = bw_id_slot(low, bins, ((const int64_t *)x)[i]);
  }
}
