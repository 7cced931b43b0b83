/* Keeping the values inside a bracket. They are few, so a tile's are found by the bits of a mask.
 */
#include "cpu/isa/avx2/avx2.h"

int bw_avx2_keep_inside(double *kept, int64_t *below, const double *x, int n, double lo, double hi,
                        bw_lookahead next) {
  __m256i lesser = _mm256_setzero_si256();
  int count = 0;
  for (int start = 0; start < n; start += BW_BRACKET_TILE) {
    uint64_t chosen = 0;
#pragma GCC unroll 16
    for (int i = 0; i < BW_BRACKET_TILE; i += 4) {
      if (i % 8 == 0) bw_prefetch(next, start + i);
      __m256d some = _mm256_loadu_pd(x + start + i);
      __m256d is_below = _mm256_cmp_pd(some, _mm256_set1_pd(lo), _CMP_LT_OQ);
      __m256d is_not_above = _mm256_cmp_pd(some, _mm256_set1_pd(hi), _CMP_NGT_UQ);
      lesser = _mm256_sub_epi64(lesser, _mm256_castpd_si256(is_below));
      chosen |= (uint64_t)_mm256_movemask_pd(_mm256_andnot_pd(is_below, is_not_above)) << i;
    }
    for (; chosen; chosen &= chosen - 1) kept[count++] = x[start + __builtin_ctzll(chosen)];
  }
  *below += lesser[0] + lesser[1] + lesser[2] + lesser[3];
  return count;
}
