/* Plain loops from values to slots, by each method of axis/prepared.h. They are arranged so that
 * the compiler can vectorise them. */
#pragma once

#include "cpu/kernels.h"

enum { ESTIMATED_AT_ONCE = 64 };

/* Says whether all stayed out of the guard band. */
BW_INLINE bool estimate_slots(const bw_regular_bins *axis, bw_dtype type, const void *x, int first,
                              int end, uint32_t *restrict slots) {
  int32_t in_band = 0;
  for (int i = first; i < end; i++) {
    int32_t fixed = type == BW_FLOAT32 ? bw_estimate_f32(axis, ((const float *)x)[i])
                                       : bw_estimate_f64(axis, ((const double *)x)[i]);
    in_band |= (fixed & axis->guard_mask) - 1;
    slots[i] = (uint32_t)fixed >> axis->fraction_bits;
  }
  return in_band >= 0;
}

/* bw_regular_slot's branch is taken for a group at a time, so that both loops vectorise. */
BW_INLINE void regular_slots_of(const bw_prepared_axis *axis, bw_dtype type, const void *x, int n,
                                uint32_t *restrict slots) {
  bw_regular_bins regular = axis->regular;
  int tries_left = regular.has_estimate ? 2 : 0;
  for (int first = 0, end; first < n; first = end) {
    end = tries_left > 0 ? (int)bw_min(first + ESTIMATED_AT_ONCE, n) : n;
    if (tries_left > 0 && estimate_slots(&regular, type, x, first, end, slots)) continue;
    tries_left--;
    for (int i = first; i < end; i++) slots[i] = bw_exact_slot(&regular, bw_load_real(type, x, i));
  }
}

static void regular_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  if (axis->type == BW_FLOAT32)
    regular_slots_of(axis, BW_FLOAT32, x, n, slots);
  else
    regular_slots_of(axis, BW_FLOAT64, x, n, slots);
}

/* Keys first, in a loop that vectorises; then the look-ups, which do not. */
BW_INLINE void lookup_slots_of(const bw_prepared_axis *axis, bw_dtype type, const void *x, int n,
                               uint32_t *restrict slots) {
  bw_lookup_table table = axis->lookup;
  if (table.logarithmic)
    for (int i = 0; i < n; i++) slots[i] = bw_lookup_key(&table, type, true, bw_load(type, x, i));
  else
    for (int i = 0; i < n; i++) slots[i] = bw_lookup_key(&table, type, false, bw_load(type, x, i));
#pragma GCC unroll 4
  for (int i = 0; i < n; i++)
    slots[i] = bw_slot_from_key(&table, type, bw_load(type, x, i), slots[i]);
}

static void lookup_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  if (axis->type == BW_FLOAT32)
    lookup_slots_of(axis, BW_FLOAT32, x, n, slots);
  else if (axis->type == BW_FLOAT64)
    lookup_slots_of(axis, BW_FLOAT64, x, n, slots);
  else
    lookup_slots_of(axis, BW_INT64, x, n, slots);
}

static void id_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *restrict slots) {
  uint32_t bins = axis->bins;
  int64_t low = axis->low;
  if (axis->type == BW_INT32)
    for (int i = 0; i < n; i++)
      slots[i] = bw_narrow_id_slot((int32_t)low, bins, ((const int32_t *)x)[i]);
  else
    for (int i = 0; i < n; i++) slots[i] = bw_id_slot(low, bins, ((const int64_t *)x)[i]);
}
