#include "cpu/isa/avx2/pairs.h"

enum { POINTS_PER_ENTRY = 8 };

bool bw_open_pairs(bw_pairs *pairs, uint32_t cells, int64_t points) {
  int64_t width = cells + 2;
  pairs->lanes = BW_LANES * width * width <= BW_PAIR_ENTRIES ? BW_LANES : BW_LANES / 2;
  int64_t entries = pairs->lanes * width * width;
  if (entries > bw_min(BW_PAIR_ENTRIES, points / POINTS_PER_ENTRY)) return false;
  pairs->width = (uint32_t)width;
  memset(pairs->entries, 0, (size_t)entries * sizeof *pairs->entries);
  return true;
}

void bw_fold_pairs(uint32_t *restrict table, const bw_pairs *pairs) {
  int64_t width = pairs->width;
  for (int64_t row = 0; row < pairs->lanes * width; row++) {
    const uint32_t *counts = pairs->entries + row * width;
    uint32_t total = 0;
    for (int64_t b = 0; b < width; b++) {
      total += counts[b];
      table[b] += counts[b];
    }
    table[row % width] += total;
  }
}
