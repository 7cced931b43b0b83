/* Adding samples to a profile four at a time. Where all lie between their cells' extremes, they
 * share one test and the arithmetic, and only the additions are done in turn. */
#include "cpu/loops/profile.h"
#include "cpu/isa/avx2/avx2.h"

/* Loads two neighbouring fields of one cell, and then the same two of another. */
BW_INLINE __m256d load_pairs(const double *cell, const double *other, bw_moments_field first) {
  return _mm256_loadu2_m128d(other + first, cell + first);
}

BW_INLINE void add_to(double *cell, __m256d sums) {
  _mm256_store_pd(cell, _mm256_add_pd(_mm256_load_pd(cell), sums));
}

/* Adds four samples at once if all lie between their cells' extremes, and says whether they did. */
BW_INLINE bool add_four(bw_wide *table, const uint32_t *numbers, const double *samples) {
  double *cells[4];
  for (int j = 0; j < 4; j++) cells[j] = &bw_private_moments(table, numbers[j]).first->real;
  __m256d even = load_pairs(cells[0], cells[2], BW_SHIFT_FIELD);
  __m256d odd = load_pairs(cells[1], cells[3], BW_SHIFT_FIELD);
  __m256d shifts = _mm256_unpacklo_pd(even, odd), mins = _mm256_unpackhi_pd(even, odd);
  __m256d maxs = _mm256_unpacklo_pd(load_pairs(cells[0], cells[2], BW_MAX_FIELD),
                                    load_pairs(cells[1], cells[3], BW_MAX_FIELD));
  __m256d y = _mm256_loadu_pd(samples);
  __m256d outside =
      _mm256_or_pd(_mm256_cmp_pd(y, mins, _CMP_NGE_UQ), _mm256_cmp_pd(y, maxs, _CMP_NLE_UQ));
  if (__builtin_expect(_mm256_movemask_pd(outside), 0)) return false;

  /* A transposition gives each point its {1, y, shifted, shifted^2}. */
  __m256d one = _mm256_set1_pd(1), shifted = _mm256_sub_pd(y, shifts);
  __m256d squared = _mm256_mul_pd(shifted, shifted);
  __m256d even_plain = _mm256_unpacklo_pd(one, y), odd_plain = _mm256_unpackhi_pd(one, y);
  __m256d even_shifted = _mm256_unpacklo_pd(shifted, squared);
  __m256d odd_shifted = _mm256_unpackhi_pd(shifted, squared);
  add_to(cells[0], _mm256_permute2f128_pd(even_plain, even_shifted, 0x20));
  add_to(cells[1], _mm256_permute2f128_pd(odd_plain, odd_shifted, 0x20));
  add_to(cells[2], _mm256_permute2f128_pd(even_plain, even_shifted, 0x31));
  add_to(cells[3], _mm256_permute2f128_pd(odd_plain, odd_shifted, 0x31));
  return true;
}

void bw_avx2_add_samples(bw_wide *table, const uint32_t *cells, const double *samples, int n,
                         bw_lookahead next_x, bw_lookahead next_samples) {
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    bw_prefetch(next_x, i);
    bw_prefetch(next_samples, i);
#pragma GCC unroll 2
    for (int j = i; j < i + 8; j += 4)
      if (!add_four(table, cells + j, samples + j))
        for (int k = j; k < j + 4; k++) add_sample(table, cells[k], samples[k]);
  }
  add_samples(table, cells + i, samples + i, n - i, next_x, next_samples);
}
