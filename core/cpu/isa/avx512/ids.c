/* Slots of ids, sixteen at a time. */
#include "cpu/isa/avx512/avx512.h"

typedef struct {
  int64_t before_low;
  uint32_t past_last;
} locator;

#include "cpu/isa/avx512/swaths.h"

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

BW_INLINE __m512i slots_of_eight(const locator *on, const char *x) {
  __m512i offsets = _mm512_sub_epi64(_mm512_loadu_si512(x), _mm512_set1_epi64(on->before_low));
  return _mm512_min_epu64(offsets, _mm512_set1_epi64(on->past_last));
}

BW_INLINE __m512i locate(const locator *on, bw_dtype type, const char *x) {
  if (type == BW_INT64) return lower_words(slots_of_eight(on, x), slots_of_eight(on, x + 64));
  __m512i offsets =
      _mm512_sub_epi32(_mm512_loadu_si512(x), _mm512_set1_epi32((int32_t)on->before_low));
  return _mm512_min_epu32(offsets, _mm512_set1_epi32((int32_t)on->past_last));
}

BW_INLINE __m512i estimate(const locator *on, bw_dtype type, const char *x, __mmask16 *sure) {
  return locate(on, type, x);
}

void bw_avx512_id_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  locator on = {(int64_t)((uint64_t)axis->low - 1), axis->bins + 1};
  if (axis->type == BW_INT32)
    write_swaths(&on, BW_INT32, x, n, slots);
  else
    write_swaths(&on, BW_INT64, x, n, slots);
}
