/* Adding up the cells of one strand, while fetching the points of a later one. */
#pragma once

#include "cpu/avx2/avx2.h"

/* A strand is short, so that locating, adding and waiting for memory overlap. */
enum { STRAND = 32, CACHE_LINE = 64 };
enum { BYTES_AHEAD = 512, BYTES_AHEAD_WITH_WEIGHTS = 1024 };

/* Keeps the compiler from moving loads and prefetches across. */
BW_INLINE void barrier(void) { __asm__ volatile("" ::: "memory"); }

/* Prefetches the line at `offset` if one starts there. Memory is much faster when prefetches come
 * evenly spaced than in bursts, so callers put this between their other work. */
BW_INLINE void prefetch_in_step(const char *base, int64_t ahead, int64_t offset) {
  if (offset % CACHE_LINE != 0) return;
  barrier();
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): past the end a pointer sum would be undefined */
  __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)(ahead + offset)));
}

/* ---- Counts. Stores bound their speed, so cells are kept in 16 bits, which take half as many.
 * ---- */

/* Sorted and constant data are mostly such strands. Other data seldom passes the first test. */
BW_INLINE bool is_one_cell(const uint16_t *cells, int n) {
  if (__builtin_expect(memcmp(cells, cells + n - 4, 4 * sizeof *cells) != 0, 1)) return false;
  __m256i differences = _mm256_setzero_si256(), first = _mm256_set1_epi16((int16_t)cells[0]);
  for (int i = 0; i < n; i += 16)
    differences |= first ^ _mm256_loadu_si256((const __m256i *)(cells + i));
  return _mm256_testz_si256(differences, differences);
}

/* Counts n cells, and prefetches what follows the `bytes` at x. */
BW_INLINE void count_cells(void *const lanes[BW_LANES], const uint16_t *cells, int n, const char *x,
                           int64_t bytes) {
  if (is_one_cell(cells, n)) {
    ((uint32_t *)lanes[0])[cells[0]] += (uint32_t)n;
#pragma GCC unroll 8
    for (int64_t offset = 0; offset < bytes; offset += CACHE_LINE)
      prefetch_in_step(x, BYTES_AHEAD, offset);
    return;
  }
#pragma GCC unroll 16
  for (int i = 0; i < n; i += 2) {
    if (bytes > 0) prefetch_in_step(x, BYTES_AHEAD, i * bytes / n);
    uint32_t two;
    memcpy(&two, cells + i, sizeof two);
    ((uint32_t *)lanes[i % BW_LANES])[two & 0xffff]++;
    ((uint32_t *)lanes[(i + 1) % BW_LANES])[two >> 16]++;
  }
}

/* ---- Weights ---- */

/* `apart` says that the two sums are in different lanes, so that they can be added side by side. */
BW_INLINE void sum_two(double *first, double *second, bool apart, __m128d weights) {
  if (apart) {
    __m128d sums = _mm_add_pd(_mm_loadh_pd(_mm_load_sd(first), second), weights);
    _mm_store_sd(first, sums);
    _mm_storeh_pd(second, sums);
  } else {
    *first += weights[0];
    *second += weights[1];
  }
}

BW_INLINE void sum_in_lanes(void *const lanes[BW_LANES], bool apart, const uint32_t *cells,
                            const char *x, int64_t point_bytes, const char *weights,
                            bw_dtype weight_type) {
  int64_t weight_bytes = bw_size_of(weight_type);
#pragma GCC unroll 1
  for (int64_t i = 0; i < STRAND; i += 16, weights += 16 * weight_bytes) {
#pragma GCC unroll 8
    for (int j = 0; j < 16; j += 2) {
      prefetch_in_step(x + i * point_bytes, BYTES_AHEAD_WITH_WEIGHTS, j * point_bytes);
      prefetch_in_step(weights, BYTES_AHEAD_WITH_WEIGHTS, (j + 4) * weight_bytes);
      uint64_t pair;
      memcpy(&pair, cells + i + j, sizeof pair);
      const void *two = weights + j * weight_bytes;
      sum_two((double *)lanes[j % BW_LANES] + (uint32_t)pair,
              (double *)lanes[(j + 1) % BW_LANES] + (pair >> 32), apart,
              weight_type == BW_FLOAT64 ? _mm_loadu_pd(two)
                                        : _mm_cvtps_pd(_mm_castsi128_ps(_mm_loadu_si64(two))));
    }
  }
}

/* Adds a strand's weights, and prefetches what follows them and its points. */
BW_INLINE void sum_cells(void *const lanes[BW_LANES], const uint32_t *cells, const char *x,
                         int64_t point_bytes, const char *weights, bw_dtype weight_type) {
  if (lanes[0] != lanes[1])
    sum_in_lanes(lanes, true, cells, x, point_bytes, weights, weight_type);
  else
    sum_in_lanes(lanes, false, cells, x, point_bytes, weights, weight_type);
}
