/* The loop that every method shares: locate a tile of 64 points, and write their cells. A file
 * defines a `locator` before this, and the three functions declared here after it. `type` is a
 * constant. */
#pragma once

#include "cpu/isa/avx512/avx512.h"

BW_INLINE int64_t point_bytes(bw_dtype type);
/* The cells of sixteen points. */
BW_INLINE __m512i locate(const locator *on, bw_dtype type, const char *x);
/* The same by the quickest way, which clears the lanes of `clear_of_band` whose points are in the
 * guard band. */
BW_INLINE __m512i estimate(const locator *on, bw_dtype type, const char *x,
                           __mmask16 *clear_of_band);

/* Fails only if it estimates, and a point is in the guard band. */
BW_INLINE bool write_tile(const locator *on, bw_dtype type, bool exactly, const char *x,
                          int64_t first, uint32_t *cells) {
  __mmask16 clear_of_band = 0xffff;
  x += first * point_bytes(type);
#pragma GCC unroll 4
  for (int i = 0; i < BW_AVX512_TILE; i += 16, x += 16 * point_bytes(type)) {
    prefetch_ahead(x, 16 * point_bytes(type));
    _mm512_storeu_si512(cells + first + i,
                        exactly ? locate(on, type, x) : estimate(on, type, x, &clear_of_band));
  }
  return exactly || clear_of_band == 0xffff;
}

/* Rounded data has many values on edges, so after one estimate fails the rest of the block is
 * located exactly. The last tile overlaps the one before. */
BW_INLINE void write_tiles(const locator *on, bw_dtype type, const char *x, int n,
                           uint32_t *cells) {
  int i = 0, last = n - BW_AVX512_TILE;
  while (i < n && write_tile(on, type, false, x, bw_min(i, last), cells)) i += BW_AVX512_TILE;
  for (; i < n; i += BW_AVX512_TILE) write_tile(on, type, true, x, bw_min(i, last), cells);
}
