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

/* Whether some of the first values equal the next one. */
static bool has_repeats(const uint16_t *values, int n) {
  enum { SAMPLE = 64 };
  int repeats = 0;
  for (int i = 0; i < SAMPLE && n > SAMPLE; i++) repeats += values[i] == values[i + 1];
  return repeats > 1;
}

/* Two sub-histograms of 12-bit values fill L1, so the second is used only for repeats. */
static void count_halfwords(uint32_t *counts, int64_t gap, const uint16_t *halfwords, int n) {
  enum { PER_LINE = 32, BYTES_AHEAD = 1024 };
  uint32_t *second = has_repeats(halfwords, n) ? counts + gap : counts;
  int i = 0;
  for (; i + PER_LINE <= n; i += PER_LINE) {
    bw_prefetch_byte(halfwords + i, BYTES_AHEAD);
#pragma GCC unroll 8
    for (int j = 0; j < PER_LINE; j += 4) {
      uint64_t word;
      memcpy(&word, halfwords + i + j, sizeof word);
      counts[word & 0xffff]++;
      second[(uint32_t)word >> 16]++;
      counts[word >> 32 & 0xffff]++;
      second[word >> 48]++;
    }
  }
  for (; i < n; i++) counts[halfwords[i]]++;
}
