/* The loop that adds samples to the private histogram of a profile. */
#pragma once

#include "cell/moments.h"
#include "cpu/kernels.h"

/* The first four fields of a cell, which one instruction can add. */
typedef double four_sums __attribute__((vector_size(4 * sizeof(double)), may_alias));

BW_INLINE void add_sample(bw_wide *table, uint32_t number, double sample) {
  bw_cells cell = bw_private_moments(table, number);
  if (!bw_admit_sample(cell, sample)) return;
  double shifted = sample - *bw_moment(cell, BW_SHIFT_FIELD);
  *(four_sums *)cell.first += (four_sums){1, sample, shifted, shifted * shifted};
}

static void add_samples(bw_wide *table, const uint32_t *cells, const double *samples, int n,
                        bw_lookahead next_x, bw_lookahead next_samples) {
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    bw_prefetch(next_x, i);
    bw_prefetch(next_samples, i);
#pragma GCC unroll 8
    for (int j = 0; j < 8; j++) add_sample(table, cells[i + j], samples[i + j]);
  }
  for (; i < n; i++) add_sample(table, cells[i], samples[i]);
}
