/* Slots of ids, eight at a time. */
#include <immintrin.h>

#include "cpu/avx2/avx2.h"

/* id - low as uint32, and all ones where it does not fit. */
BW_INLINE __m256i offsets_of_eight(bw_dtype type, const void *ids, int i, int64_t low) {
  if (type == BW_INT32)
    return _mm256_sub_epi32(_mm256_loadu_si256((const __m256i *)((const int32_t *)ids + i)),
                            _mm256_set1_epi32((int32_t)low));
  const __m256i *wide = (const __m256i *)((const int64_t *)ids + i), lows = _mm256_set1_epi64x(low);
  __m256 first = _mm256_castsi256_ps(_mm256_sub_epi64(_mm256_loadu_si256(wide), lows));
  __m256 second = _mm256_castsi256_ps(_mm256_sub_epi64(_mm256_loadu_si256(wide + 1), lows));
  __m256i low_halves = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88));
  __m256i high_halves = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0xdd));
  __m256i fits = _mm256_cmpeq_epi32(high_halves, _mm256_setzero_si256());
  __m256i offsets = _mm256_or_si256(low_halves, _mm256_cmpeq_epi32(fits, _mm256_setzero_si256()));
  return _mm256_permute4x64_epi64(offsets, 0xd8);
}

BW_INLINE bool slots_of(int64_t low, uint32_t bins, bw_dtype type, const void *ids, int n,
                        uint32_t *slots) {
  __m256i outside = _mm256_set1_epi32((int32_t)bins), highest = _mm256_setzero_si256();
  int i = 0;
#pragma GCC unroll 4
  for (; i + 8 <= n; i += 8) {
    __m256i bin = _mm256_min_epu32(offsets_of_eight(type, ids, i, low), outside);
    highest = _mm256_max_epu32(highest, bin);
    _mm256_storeu_si256((__m256i *)(slots + i), _mm256_add_epi32(bin, _mm256_set1_epi32(1)));
  }
  bool any_outside = _mm256_movemask_epi8(_mm256_cmpeq_epi32(highest, outside)) != 0;
  for (; i < n; i++) {
    slots[i] = bw_id_slot(low, bins, bw_load_integer(type, ids, i));
    any_outside = any_outside || slots[i] > bins;
  }
  return any_outside;
}

bool bw_avx2_id_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  if (axis->type == BW_INT32) return slots_of(axis->low, axis->bins, BW_INT32, x, n, slots);
  return slots_of(axis->low, axis->bins, BW_INT64, x, n, slots);
}
