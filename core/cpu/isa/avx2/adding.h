/* Adding the cells of one tile to the sub-histograms, with scalar increments. The prefetches for a
 * later tile are spread between them. */
#pragma once

#include "cpu/isa/avx2/avx2.h"
#include "cpu/loops/increments.h"

/* A tile is short, so that locating, adding and waiting for memory overlap. */
enum { TILE = 32, CACHE_LINE = 64 };
enum { BYTES_AHEAD_IN_PARTS = 512, BYTES_AHEAD_WITH_WEIGHTS = 1024, BYTES_AHEAD_IN_ORDER = 2048 };

/* Keeps the compiler from moving loads and prefetches across this point. */
BW_INLINE void barrier(void) { __asm__ volatile("" ::: "memory"); }

/* Prefetches the cache line at `offset`, if one starts there. Memory is much faster when prefetches
 * come evenly spaced than in bursts, so callers put this between their other work. */
BW_INLINE void prefetch_in_step(const char *base, int64_t ahead, int64_t offset) {
  if (offset % CACHE_LINE != 0) return;
  barrier();
  bw_prefetch_byte(base, ahead + offset);
}

BW_INLINE void prefetch_all(const char *base, int64_t ahead, int64_t bytes) {
#pragma GCC unroll 8
  for (int64_t offset = 0; offset < bytes; offset += CACHE_LINE)
    prefetch_in_step(base, ahead, offset);
}

/* ---- Counts ---- */

/* Whether all of a tile's points are in one cell, as most are in sorted or constant data. Other
 * data seldom passes the first comparison. */
BW_INLINE bool is_one_cell(const uint16_t *cells, int n) {
  if (__builtin_expect(memcmp(cells, cells + n - 4, 4 * sizeof *cells) != 0, 1)) return false;
  __m256i differences = _mm256_setzero_si256(), first = _mm256_set1_epi16((int16_t)cells[0]);
  for (int i = 0; i < n; i += 16)
    differences |= first ^ _mm256_loadu_si256((const __m256i *)(cells + i));
  return _mm256_testz_si256(differences, differences);
}

/* Counts n points by their cell numbers, and prefetches what follows the `bytes` at x. */
BW_INLINE void count_cells(void *const subhistograms[BW_SUBHISTOGRAMS], const uint16_t *cells,
                           int n, const char *x, int64_t bytes) {
  int64_t ahead = bw_max(BYTES_AHEAD_IN_PARTS, 2 * bytes);
  if (is_one_cell(cells, n)) {
    ((uint32_t *)subhistograms[0])[cells[0]] += (uint32_t)n;
    prefetch_all(x, ahead, bytes);
    return;
  }
#pragma GCC unroll 16
  for (int i = 0; i < n; i += 2) {
    if (bytes > 0) prefetch_in_step(x, ahead, i * bytes / n);
    uint32_t two;
    memcpy(&two, cells + i, sizeof two);
    ((uint32_t *)subhistograms[i % BW_SUBHISTOGRAMS])[two & 0xffff]++;
    ((uint32_t *)subhistograms[(i + 1) % BW_SUBHISTOGRAMS])[two >> 16]++;
  }
}

/* ---- Weights ---- */

/* Adds a tile's weights, and prefetches what follows them and its points. */
BW_INLINE void sum_cells(void *const subhistograms[BW_SUBHISTOGRAMS], const uint32_t *cells,
                         const char *x, int64_t point_bytes, const char *weights,
                         bw_dtype weight_type) {
#pragma GCC unroll 16
  for (int i = 0; i < TILE; i += 2) {
    prefetch_in_step(x, BYTES_AHEAD_WITH_WEIGHTS, i * point_bytes);
    /* This one is four points further on, so that the two prefetches do not coincide. */
    prefetch_in_step(weights, BYTES_AHEAD_WITH_WEIGHTS, (i + 4) * bw_size_of(weight_type));
    bw_sum_two(subhistograms, cells, weight_type, weights, i);
  }
}
