/* Adding located points to the lanes of a private table, which they use in turn. Loading two cells
 * at once eases the load ports. */
#pragma once

#include "cpu/kernels.h"

BW_INLINE void bw_find_lanes(void *lanes[BW_LANES], const bw_run *run) {
  int64_t lane_bytes = run->lane_gap * bw_size_of(run->weights ? BW_FLOAT64 : BW_UINT32);
  for (int k = 0; k < BW_LANES; k++) lanes[k] = (char *)run->table + k * lane_bytes;
}

BW_INLINE void bw_count_eight(void *const lanes[BW_LANES], const uint32_t *cells) {
#pragma GCC unroll 4
  for (int i = 0; i < 8; i += 2) {
    uint64_t pair;
    memcpy(&pair, cells + i, sizeof pair);
    ((uint32_t *)lanes[i % BW_LANES])[(uint32_t)pair]++;
    ((uint32_t *)lanes[(i + 1) % BW_LANES])[pair >> 32]++;
  }
}

/* Adds the weights of points i and i + 1. */
BW_INLINE void bw_sum_two(void *const lanes[BW_LANES], const uint32_t *cells, bw_dtype weight_type,
                          const void *weights, int i) {
  uint64_t pair;
  memcpy(&pair, cells + i, sizeof pair);
  ((double *)lanes[i % BW_LANES])[(uint32_t)pair] += bw_load_real(weight_type, weights, i);
  ((double *)lanes[(i + 1) % BW_LANES])[pair >> 32] += bw_load_real(weight_type, weights, i + 1);
}

/* Sorted and constant data are mostly such blocks. */
static inline bool bw_is_one_cell(const uint32_t *cells, int n) {
  return cells[0] == cells[n - 1] && memcmp(cells, cells + 1, (size_t)(n - 1) * sizeof *cells) == 0;
}
