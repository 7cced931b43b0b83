#include "cpu/isa/avx2/pairs.h"

void bw_clear_pairs(bw_pairs *pairs, uint32_t cells) {
  int64_t width = cells + 2;
  pairs->subhistograms =
      BW_SUBHISTOGRAMS * width * width <= BW_PAIR_ENTRIES ? BW_SUBHISTOGRAMS : BW_SUBHISTOGRAMS / 2;
  int64_t entries = pairs->subhistograms * width * width;
  pairs->width = (uint32_t)width;
  memset(pairs->entries, 0, (size_t)entries * sizeof *pairs->entries);
}

void bw_fold_pairs(uint32_t *restrict table, const bw_pairs *pairs) {
  int64_t width = pairs->width;
  for (int64_t row = 0; row < pairs->subhistograms * width; row++) {
    const uint32_t *counts = pairs->entries + row * width;
    uint32_t total = 0;
    for (int64_t b = 0; b < width; b++) {
      total += counts[b];
      table[b] += counts[b];
    }
    table[row % width] += total;
  }
}
