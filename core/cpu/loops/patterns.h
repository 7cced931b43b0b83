/* Plain loops that count 8- and 16-bit values by their bits. Each loads a 64-bit word of values at
 * a time, and sends them to the sub-histograms in rotation. */
#pragma once

#include "cpu/kernels.h"

static void count_bytes(uint32_t *counts, int64_t gap, const uint8_t *bytes, int n) {
  uint32_t *subhistograms[BW_SUBHISTOGRAMS] = {counts, counts + gap, counts + 2 * gap,
                                               counts + 3 * gap};
  int i = 0;
#pragma GCC unroll 4
  for (; i + 8 <= n; i += 8) {
    uint64_t word;
    memcpy(&word, bytes + i, sizeof word);
#pragma GCC unroll 4
    for (int j = 0; j < 8; j += 2, word >>= 16) {
      __asm__("" : "+r"(word)); /* or the compiler makes a shift for each byte */
      subhistograms[j % BW_SUBHISTOGRAMS][word & 0xff]++;
      subhistograms[(j + 1) % BW_SUBHISTOGRAMS][word >> 8 & 0xff]++;
    }
  }
  for (; i < n; i++) counts[bytes[i]]++;
}

/* Only two sub-histograms, so that 12-bit values still fit in L1. */
static void count_halfwords(uint32_t *counts, int64_t gap, const uint16_t *halfwords, int n) {
  uint32_t *second = counts + gap;
  int i = 0;
#pragma GCC unroll 8
  for (; i + 4 <= n; i += 4) {
    uint64_t word;
    memcpy(&word, halfwords + i, sizeof word);
    counts[word & 0xffff]++;
    second[(uint32_t)word >> 16]++;
    counts[word >> 32 & 0xffff]++;
    second[word >> 48]++;
  }
  for (; i < n; i++) counts[halfwords[i]]++;
}
