/* From values to slots, and from slots to cells. */
#pragma once

#include "cpu/kernels.h"

BW_INLINE void regular_slots_of(const bw_axis *axis, bw_dtype type, const void *x, int n,
                                uint32_t *restrict slots) {
  bw_regular_axis regular = axis->regular;
  for (int i = 0; i < n; i++) slots[i] = bw_regular_slot(&regular, type, bw_load_real(type, x, i));
}

static void regular_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  if (axis->type == BW_FLOAT32)
    regular_slots_of(axis, BW_FLOAT32, x, n, slots);
  else
    regular_slots_of(axis, BW_FLOAT64, x, n, slots);
}

/* Buckets first, in a loop that vectorises; then the look-ups, which do not. */
BW_INLINE void grid_slots_of(const bw_axis *axis, bw_dtype type, const void *x, int n,
                             uint32_t *restrict slots) {
  bw_grid_axis grid = axis->grid;
  if (grid.logarithmic)
    for (int i = 0; i < n; i++) slots[i] = bw_grid_bucket(&grid, type, true, bw_load(type, x, i));
  else
    for (int i = 0; i < n; i++) slots[i] = bw_grid_bucket(&grid, type, false, bw_load(type, x, i));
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

static bool id_slots(const bw_axis *axis, const void *x, int n, uint32_t *restrict slots) {
  uint32_t bins = axis->bins, highest = 0;
  int64_t low = axis->low;
  if (axis->type == BW_INT32) { /* the whole axis lies within int32, so wrapping is harmless */
    for (int i = 0; i < n; i++) {
      uint32_t bin = ((const uint32_t *)x)[i] - (uint32_t)low;
      slots[i] = (bin < bins ? bin : bins) + 1;
      highest = slots[i] > highest ? slots[i] : highest;
    }
  } else {
    for (int i = 0; i < n; i++) {
      slots[i] = bw_id_slot(low, bins, ((const int64_t *)x)[i]);
      highest = slots[i] > highest ? slots[i] : highest;
    }
  }
  return highest > bins;
}

static void mark_nans(const bw_axis *axis, const void *x, int n, uint32_t *restrict slots) {
  uint32_t nan_slot = bw_nan_slot(axis->bins);
  if (axis->type == BW_FLOAT32)
    for (int i = 0; i < n; i++) slots[i] = isnan(((const float *)x)[i]) ? nan_slot : slots[i];
  else if (axis->type == BW_FLOAT64)
    for (int i = 0; i < n; i++) slots[i] = isnan(((const double *)x)[i]) ? nan_slot : slots[i];
}

/* Point p is in line p % period if lines are interleaved, else in line p / period. The float
 * division is exact because periods and blocks are short. */
static void number_lines(uint32_t *cells, int n, int64_t start, int32_t period, bool interleaved) {
  int32_t lines_before = interleaved ? 0 : (int32_t)(start / period);
  int32_t phase = (int32_t)(start % period);
  float reciprocal = 1 / (float)period;
  for (int i = 0; i < n; i++) {
    int32_t turns = (int32_t)(((float)(phase + i) + 0.5f) * reciprocal);
    cells[i] = 1 + (uint32_t)(interleaved ? phase + i - turns * period : lines_before + turns);
  }
}

static void add_axis(uint32_t *restrict cells, uint32_t cell_count, const uint32_t *slots, int n,
                     uint32_t first_slot, uint32_t extent) {
  for (int i = 0; i < n; i++) {
    uint32_t position = slots[i] - first_slot, cell = (cells[i] - 1) * extent + position + 1;
    cells[i] = ((position < extent) & (cells[i] - 1 < cell_count)) ? cell : 0;
  }
}

static void spread_outside(uint32_t *cells, int n, uint32_t cell_count) {
  for (int i = 0; i < n; i++) {
    uint32_t spare = cell_count + 1 + (uint32_t)i % BW_SPARE_CELLS;
    cells[i] = cells[i] - 1 < cell_count ? cells[i] : spare;
  }
}
