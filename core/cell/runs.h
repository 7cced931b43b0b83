/* Noticing runs of points in one cell, which sorted and constant data have. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { BW_REPEAT_SAMPLE = 32 };

/* How many of a sample of n points are in the same cell as the next; 0 if n is too few to tell. */
static inline int bw_sample_repeats(const uint32_t *cells, int n) {
  if (n <= BW_REPEAT_SAMPLE) return 0;
  int repeats = 0;
  for (int i = 0; i < BW_REPEAT_SAMPLE; i++) repeats += cells[i] == cells[i + 1];
  return repeats;
}

/* Short runs overlap in the CPU by themselves. */
static inline bool bw_means_long_runs(int repeats) { return repeats >= BW_REPEAT_SAMPLE - 1; }
