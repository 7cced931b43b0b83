/* Plain loops that combine the slots of several axes into cells, deal with the points that are
 * outside, and merge private histograms into the result. */
#pragma once

#include "cpu/kernels.h"

static void add_flow(const bw_prepared_axis *axis, const void *x, int n, uint32_t *restrict slots) {
  uint32_t nan_slot = bw_nan_slot(axis->bins);
  if (axis->type == BW_FLOAT32)
    for (int i = 0; i < n; i++) slots[i] = 1 + (isnan(((const float *)x)[i]) ? nan_slot : slots[i]);
  else if (axis->type == BW_FLOAT64)
    for (int i = 0; i < n; i++)
      slots[i] = 1 + (isnan(((const double *)x)[i]) ? nan_slot : slots[i]);
  else
    for (int i = 0; i < n; i++) slots[i]++;
}

/* Point p is in line p % period if lines are interleaved, else in line p / period. The float
 * division is exact because periods and blocks are short. */
static void number_lines(uint32_t *cells, int n, int64_t start, int32_t period, bool interleaved) {
  int32_t lines_before = interleaved ? 0 : (int32_t)(start / period);
  int32_t phase = (int32_t)(start % period);
  float reciprocal = 1 / (float)period;
  for (int i = 0; i < n; i++) {
    int32_t periods = (int32_t)(((float)(phase + i) + 0.5f) * reciprocal);
    cells[i] = 1 + (uint32_t)(interleaved ? phase + i - periods * period : lines_before + periods);
  }
}

static void add_axis(uint32_t *restrict cells, uint32_t cell_count, const uint32_t *slots, int n,
                     uint32_t extent) {
  for (int i = 0; i < n; i++) {
    uint32_t cell = (cells[i] - 1) * extent + slots[i];
    cells[i] = ((slots[i] - 1 < extent) & (cells[i] - 1 < cell_count)) ? cell : 0;
  }
}

static void spread_outside(uint32_t *cells, int n, uint32_t cell_count) {
  for (int i = 0; i < n; i++) {
    uint32_t spare = cell_count + 1 + (uint32_t)i % BW_SPARE_CELLS;
    cells[i] = cells[i] - 1 < cell_count ? cells[i] : spare;
  }
}

static bool any_outside(const uint32_t *cells, int n, uint32_t cell_count) {
  uint32_t highest = 0;
  for (int i = 0; i < n; i++) highest = cells[i] - 1 > highest ? cells[i] - 1 : highest;
  return highest >= cell_count;
}

static int drop_outside(uint32_t *cells, int n, uint32_t cell_count) {
  int kept = 0;
  for (int i = 0; i < n; i++) {
    uint32_t cell = cells[i];
    cells[kept] = cell;
    kept += cell - 1 < cell_count;
  }
  return kept;
}

enum { MERGE_WIDTH = 32 };

BW_INLINE uint32_t exchange(bw_dtype type, void *tables, int64_t i, uint32_t value) {
  uint32_t count = (uint32_t)bw_load_integer(type, tables, i);
  bw_store_integer(type, tables, i, value);
  return count;
}

BW_INLINE void merge_some(int64_t *restrict result, bw_dtype type, void *restrict tables,
                          int64_t copies, int64_t gap, int n) {
  uint32_t totals[MERGE_WIDTH], zero = 0;
  __asm__("" : "+r"(zero)); /* or the compiler clears with a string instruction, slow to start */
#pragma omp simd
  for (int i = 0; i < n; i++) totals[i] = exchange(type, tables, i, zero);
  for (int64_t first = gap; first < copies * gap; first += gap) {
#pragma omp simd
    for (int i = 0; i < n; i++) totals[i] += exchange(type, tables, first + i, zero);
  }
  for (int i = 0; i < n; i++) result[i] += totals[i];
}

BW_INLINE void merge_of(int64_t *result, bw_dtype type, char *tables, int64_t copies, int64_t gap,
                        int n) {
  int i = 0;
  for (; i + MERGE_WIDTH <= n; i += MERGE_WIDTH)
    merge_some(result + i, type, tables + i * bw_size_of(type), copies, gap, MERGE_WIDTH);
  if (i < n) merge_some(result + i, type, tables + i * bw_size_of(type), copies, gap, n - i);
}

static void merge(int64_t *result, bw_dtype type, void *tables, int64_t copies, int64_t gap,
                  int n) {
  if (type == BW_UINT8)
    merge_of(result, BW_UINT8, tables, copies, gap, n);
  else
    merge_of(result, BW_UINT32, tables, copies, gap, n);
}
