/* Counting two points with one increment. A CPU commits about one increment a cycle, so few cells
 * are counted in a square table that still fits in L1: the cells a and b count at a * width + b. */
#pragma once

#include "cpu/kernels.h"

enum { BW_PAIR_ENTRIES = 2 * (BW_MOST_PAIRED_CELLS + 2) * (BW_MOST_PAIRED_CELLS + 2) };

typedef struct {
  uint32_t width;
  int subhistograms; /* BW_SUBHISTOGRAMS squares where they fit, or else half as many */
  uint32_t entries[BW_PAIR_ENTRIES];
} bw_pairs;

static inline uint32_t *bw_pair_subhistogram(bw_pairs *pairs, int k) {
  return pairs->entries + (size_t)(k % pairs->subhistograms) * pairs->width * pairs->width;
}

void bw_clear_pairs(bw_pairs *pairs, uint32_t cells);
/* Adds each pair's count to both of its cells. */
void bw_fold_pairs(uint32_t *table, const bw_pairs *pairs);
