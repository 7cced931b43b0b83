/* A CPU commits about one increment a cycle, so few cells are counted two points at a time, in a
 * square table that still fits in L1: the cells a and b count at a * width + b. */
#pragma once

#include "cpu/kernels.h"

enum { BW_PAIR_ENTRIES = 2 * 52 * 52 };

typedef struct {
  uint32_t width;
  int lanes; /* BW_LANES squares where they fit, or else half as many */
  uint32_t entries[BW_PAIR_ENTRIES];
} bw_pairs;

static inline uint32_t *bw_pair_lane(bw_pairs *pairs, int k) {
  return pairs->entries + (size_t)(k % pairs->lanes) * pairs->width * pairs->width;
}

/* Says whether pairs would pay, and if so clears their table. */
bool bw_open_pairs(bw_pairs *pairs, uint32_t cells, int64_t points);
/* Adds each pair's count to both of its cells. */
void bw_fold_pairs(uint32_t *table, const bw_pairs *pairs);
