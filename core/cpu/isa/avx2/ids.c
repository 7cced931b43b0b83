/* Slots of ids, eight at a time. */
#include "cpu/isa/avx2/avx2.h"

typedef struct {
  __m256i before_low, past_last;
} locator;

#include "cpu/isa/avx2/run.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_axis *axes) {
  uint64_t before_low = (uint64_t)axes->low - 1;
  return (locator){type == BW_INT32 ? _mm256_set1_epi32((int32_t)before_low)
                                    : _mm256_set1_epi64x((int64_t)before_low),
                   _mm256_set1_epi32((int32_t)axes->bins + 1)};
}

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

/* id - origin as uint32, and all ones where it does not fit. Those of int64 come out mixed. */
BW_INLINE __m256i offsets_of_eight(bw_dtype type, const __m256i *ids, __m256i origin) {
  if (type == BW_INT32) return _mm256_sub_epi32(_mm256_loadu_si256(ids), origin);
  __m256 first = _mm256_castsi256_ps(_mm256_sub_epi64(_mm256_loadu_si256(ids), origin));
  __m256 second = _mm256_castsi256_ps(_mm256_sub_epi64(_mm256_loadu_si256(ids + 1), origin));
  __m256i low_halves = mixed_lower_halves(_mm256_castps_pd(first), _mm256_castps_pd(second));
  __m256i high_halves = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0xdd));
  return low_halves | ~_mm256_cmpeq_epi32(high_halves, _mm256_setzero_si256());
}

BW_INLINE void write_slots(const locator *on, bw_dtype type, const char *x, int n, bool ordered,
                           uint32_t *cells) {
#pragma GCC unroll 8
  for (int i = 0; i < n; i += 8, x += 8 * point_bytes(type)) {
    __m256i offsets = offsets_of_eight(type, (const __m256i *)x, on->before_low);
    __m256i slots = _mm256_min_epu32(offsets, on->past_last);
    store_eight(cells + i, ordered && type == BW_INT64 ? unmix(slots) : slots);
  }
}

BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells) {
  write_slots(on, type, x, n, true, cells);
}

BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells) {
  write_slots(on, type, x, STRAND, ordered, cells);
  return true;
}

void bw_avx2_id_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  int i = axis->type == BW_INT32 ? write_cells(BW_INT32, axis, x, n, slots)
                                 : write_cells(BW_INT64, axis, x, n, slots);
  for (; i < n; i++)
    slots[i] = bw_id_slot(axis->low, axis->bins, bw_load_integer(axis->type, x, i));
}

int64_t bw_avx2_id_run(const bw_run *run) {
  return run->axes->type == BW_INT32 ? add_run(BW_INT32, run) : add_run(BW_INT64, run);
}
