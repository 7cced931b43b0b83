/* Finding the slots of ids, eight at a time. Each id is clamped to the range from one below the
 * axis to one above it, and the lower end of that range is subtracted. */
#include "cpu/isa/avx2/avx2.h"

typedef struct {
  __m256i before_low, past_last; /* for int32 */
  __m256i low, bins;             /* for int64 */
} locator;

#include "cpu/isa/avx2/fused.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_prepared_axis *axes) {
  if (type == BW_INT32)
    return (locator){.before_low = _mm256_set1_epi32((int32_t)(axes->low - 1)),
                     .past_last = _mm256_set1_epi32((int32_t)(axes->low + axes->bins))};
  return (locator){.low = _mm256_set1_epi64x(axes->low),
                   .bins = _mm256_set1_epi32((int32_t)axes->bins)};
}

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

BW_INLINE __m256i narrow_slots(const locator *on, const __m256i *ids) {
  __m256i raised = _mm256_max_epi32(_mm256_loadu_si256(ids), on->before_low);
  return _mm256_sub_epi32(_mm256_min_epi32(raised, on->past_last), on->before_low);
}

/* AVX2 cannot clamp int64, so the two halves of id - low are tested apart. The slots come out in
 * the order of mixed_lower_halves. */
BW_INLINE __m256i wide_slots(const locator *on, const __m256i *ids) {
  __m256i first = _mm256_loadu_si256(ids), second = _mm256_loadu_si256(ids + 1);
  __m256i below = mixed_lower_halves((__m256d)_mm256_cmpgt_epi64(on->low, first),
                                     (__m256d)_mm256_cmpgt_epi64(on->low, second));
  first = _mm256_sub_epi64(first, on->low);
  second = _mm256_sub_epi64(second, on->low);
  __m256i upper_halves = (__m256i)_mm256_shuffle_ps((__m256)first, (__m256)second, 0xdd);
  __m256i offsets = mixed_lower_halves((__m256d)first, (__m256d)second) |
                    ~_mm256_cmpeq_epi32(upper_halves, _mm256_setzero_si256());
  return _mm256_add_epi32(_mm256_min_epu32(offsets, on->bins) | below, _mm256_set1_epi32(1));
}

BW_INLINE void write_slots(const locator *on, bw_dtype type, const char *x, int n, bool ordered,
                           uint32_t *cells) {
#pragma GCC unroll 8
  for (int i = 0; i < n; i += 8, x += 8 * point_bytes(type)) {
    __m256i slots = type == BW_INT32 ? narrow_slots(on, (const __m256i *)x)
                                     : wide_slots(on, (const __m256i *)x);
    store_eight(cells + i, ordered && type == BW_INT64 ? unmix(slots) : slots);
  }
}

BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells) {
  write_slots(on, type, x, n, true, cells);
}

BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells) {
  write_slots(on, type, x, TILE, ordered, cells);
  return true;
}

void bw_avx2_id_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  int i = axis->type == BW_INT32 ? write_cells(BW_INT32, axis, x, n, slots)
                                 : write_cells(BW_INT64, axis, x, n, slots);
  for (; i < n; i++)
    slots[i] = bw_id_slot(axis->low, axis->bins, bw_load_integer(axis->type, x, i));
}

int64_t bw_avx2_fused_ids(const bw_fused_job *job) {
  return job->axes->type == BW_INT32 ? add_fused(BW_INT32, job) : add_fused(BW_INT64, job);
}
