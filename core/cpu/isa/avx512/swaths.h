/* The loop that every kind of axis shares. A file defines a `locator` before this, and the three
 * functions declared here after it. `type` is always a constant. */
#pragma once

#include "cpu/isa/avx512/avx512.h"

BW_INLINE int64_t point_bytes(bw_dtype type);
/* The cells of sixteen points. */
BW_INLINE __m512i locate(const locator *on, bw_dtype type, const char *x);
/* The same by the quickest way, which clears the lanes of `sure` that are in doubt. */
BW_INLINE __m512i estimate(const locator *on, bw_dtype type, const char *x, __mmask16 *sure);

/* Fails only if it is not `wary`, and the estimate is in doubt. */
BW_INLINE bool write_swath(const locator *on, bw_dtype type, bool wary, const char *x,
                           int64_t first, uint32_t *cells) {
  __mmask16 sure = 0xffff;
  x += first * point_bytes(type);
#pragma GCC unroll 4
  for (int i = 0; i < BW_SWATH; i += 16, x += 16 * point_bytes(type)) {
    prefetch_ahead(x, 16 * point_bytes(type));
    _mm512_storeu_si512(cells + first + i,
                        wary ? locate(on, type, x) : estimate(on, type, x, &sure));
  }
  return wary || sure == 0xffff;
}

/* Doubts come in company, so after the first there are no more estimates. The last swath overlaps
 * the one before. */
BW_INLINE void write_swaths(const locator *on, bw_dtype type, const char *x, int n,
                            uint32_t *cells) {
  int i = 0, last = n - BW_SWATH;
  while (i < n && write_swath(on, type, false, x, bw_min(i, last), cells)) i += BW_SWATH;
  for (; i < n; i += BW_SWATH) write_swath(on, type, true, x, bw_min(i, last), cells);
}
