/* Adding located points to the sub-histograms of a private histogram, which they use in rotation.
 * Loading two cells at once eases the load ports. */
#pragma once

#include "cpu/kernels.h"

BW_INLINE void bw_find_subhistograms(void *subhistograms[BW_SUBHISTOGRAMS],
                                     const bw_fused_job *job) {
  int64_t gap_bytes = job->subhistogram_gap * bw_size_of(job->weights ? BW_FLOAT64 : BW_UINT32);
  for (int k = 0; k < BW_SUBHISTOGRAMS; k++) subhistograms[k] = (char *)job->table + k * gap_bytes;
}

BW_INLINE void bw_count_eight(void *const subhistograms[BW_SUBHISTOGRAMS], const uint32_t *cells) {
#pragma GCC unroll 4
  for (int i = 0; i < 8; i += 2) {
    uint64_t pair;
    memcpy(&pair, cells + i, sizeof pair);
    ((uint32_t *)subhistograms[i % BW_SUBHISTOGRAMS])[(uint32_t)pair]++;
    ((uint32_t *)subhistograms[(i + 1) % BW_SUBHISTOGRAMS])[pair >> 32]++;
  }
}

/* Adds the weights of points i and i + 1. */
BW_INLINE void bw_sum_two(void *const subhistograms[BW_SUBHISTOGRAMS], const uint32_t *cells,
                          bw_dtype weight_type, const void *weights, int i) {
  uint64_t pair;
  memcpy(&pair, cells + i, sizeof pair);
  ((double *)subhistograms[i % BW_SUBHISTOGRAMS])[(uint32_t)pair] +=
      bw_load_real(weight_type, weights, i);
  ((double *)subhistograms[(i + 1) % BW_SUBHISTOGRAMS])[pair >> 32] +=
      bw_load_real(weight_type, weights, i + 1);
}

/* Sorted and constant data are mostly such blocks. */
static inline bool bw_is_one_cell(const uint32_t *cells, int n) {
  return cells[0] == cells[n - 1] && memcmp(cells, cells + 1, (size_t)(n - 1) * sizeof *cells) == 0;
}
