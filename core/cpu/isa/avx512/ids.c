/* Slots of ids, sixteen at a time: subtract the lowest, limit the result, and give 0 to those
 * below. */
#include "cpu/isa/avx512/avx512.h"

typedef struct {
  int64_t low;
  uint32_t bins;
} locator;

#include "cpu/isa/avx512/tiles.h"

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

BW_INLINE __m512i slots_of_eight(const locator *on, const char *x) {
  __m512i ids = _mm512_loadu_si512(x), low = _mm512_set1_epi64(on->low);
  __m512i bins = _mm512_min_epu64(_mm512_sub_epi64(ids, low), _mm512_set1_epi64(on->bins));
  return _mm512_maskz_add_epi64(_mm512_cmpge_epi64_mask(ids, low), bins, _mm512_set1_epi64(1));
}

BW_INLINE __m512i locate(const locator *on, bw_dtype type, const char *x) {
  if (type == BW_INT64) return lower_words(slots_of_eight(on, x), slots_of_eight(on, x + 64));
  __m512i before_low = _mm512_set1_epi32((int32_t)(on->low - 1));
  __m512i past_last = _mm512_set1_epi32((int32_t)(on->low + on->bins));
  __m512i raised = _mm512_max_epi32(_mm512_loadu_si512(x), before_low);
  return _mm512_sub_epi32(_mm512_min_epi32(raised, past_last), before_low);
}

BW_INLINE __m512i estimate(const locator *on, bw_dtype type, const char *x,
                           __mmask16 *clear_of_band) {
  return locate(on, type, x);
}

void bw_avx512_id_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  locator on = {axis->low, axis->bins};
  if (axis->type == BW_INT32)
    write_tiles(&on, BW_INT32, x, n, slots);
  else
    write_tiles(&on, BW_INT64, x, n, slots);
}
