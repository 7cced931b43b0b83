/* Slots by an axis's look-up table, eight values at a time. A value's key picks a bucket, and
 * comparing it with the key stored there settles nearly all values. Keys must equal
 * bw_lookup_key's, so each step here rounds as that does. */
#include "cpu/isa/avx2/avx2.h"

typedef struct {
  bw_lookup_table table; /* a copy, so that the compiler knows that no count can overwrite it */
} locator;

#include "cpu/isa/avx2/fused.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_prepared_axis *axes) {
  return (locator){axes->lookup};
}

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

BW_INLINE __m128 distances_of_four(const bw_lookup_table *axis, __m256d x) {
  return _mm256_cvtpd_ps(_mm256_mul_pd(_mm256_sub_pd(x, _mm256_set1_pd(axis->origin)),
                                       _mm256_set1_pd(axis->prescale)));
}

BW_INLINE __m256 distances(const bw_lookup_table *axis, bw_dtype type, eight x) {
  if (type == BW_FLOAT64)
    return _mm256_setr_m128(distances_of_four(axis, x.low), distances_of_four(axis, x.high));
  return _mm256_mul_ps(_mm256_sub_ps(x.narrow, _mm256_set1_ps((float)axis->origin)),
                       _mm256_set1_ps((float)axis->prescale));
}

BW_INLINE __m256 rough_log(__m256 distance) {
  __m256 one = _mm256_set1_ps(1), sign = _mm256_set1_ps(-0.0f);
  __m256 raised = _mm256_add_ps(_mm256_andnot_ps(sign, distance), one);
  __m256i bits = _mm256_sub_epi32(_mm256_castps_si256(raised), _mm256_castps_si256(one));
  __m256 warped = _mm256_or_ps(_mm256_cvtepi32_ps(bits), _mm256_and_ps(sign, distance));
  return _mm256_or_ps(warped, _mm256_cmp_ps(distance, distance, _CMP_UNORD_Q));
}

BW_INLINE __m256i keys(const bw_lookup_table *axis, bw_dtype type, eight x) {
  __m256 distance = distances(axis, type, x);
  __m256 key = _mm256_mul_ps(axis->logarithmic ? rough_log(distance) : distance,
                             _mm256_set1_ps(axis->scale));
  key = _mm256_add_ps(key, _mm256_set1_ps(axis->offset));
  return _mm256_cvttps_epi32(
      clamp_floats(key, _mm256_setzero_ps(), _mm256_set1_ps(axis->last_key)));
}

BW_INLINE __m256d reached_by_four(const bw_lookup_table *axis, __m256d x, __m128i slots) {
  return _mm256_cmp_pd(x, _mm256_i32gather_pd(axis->thresholds, slots, 8), _CMP_GE_OQ);
}

/* Adds 1 to each slot whose value has reached that slot's threshold. */
BW_INLINE __m256i settle(const bw_lookup_table *axis, bw_dtype type, eight x, __m256i slots) {
  if (type == BW_FLOAT32) {
    __m256 thresholds = _mm256_i32gather_ps(axis->thresholds, slots, 4);
    return _mm256_sub_epi32(slots,
                            _mm256_castps_si256(_mm256_cmp_ps(x.narrow, thresholds, _CMP_GE_OQ)));
  }
  return _mm256_sub_epi32(
      slots, lower_halves(reached_by_four(axis, x.low, _mm256_castsi256_si128(slots)),
                          reached_by_four(axis, x.high, _mm256_extracti128_si256(slots, 1))));
}

BW_INLINE uint32_t search(const bw_lookup_table *axis, bw_dtype type, const void *x, int i) {
  return bw_lookup_slot(axis, type, bw_load(type, x, i));
}

BW_INLINE __m256i look_up_two(const uint32_t *table, const uint32_t *indexes) {
  uint64_t pair;
  memcpy(&pair, indexes, sizeof pair);
  return _mm256_blend_epi32(_mm256_set1_epi32((int32_t)table[(uint32_t)pair]),
                            _mm256_set1_epi32((int32_t)table[pair >> 32]), 0xaa);
}

/* The gather instruction is slower on AMD's CPUs, and on Intel's that are patched for Downfall. */
BW_INLINE __m256i look_up(const uint32_t *table, const uint32_t *indexes) {
  return _mm256_blend_epi32(
      _mm256_blend_epi32(look_up_two(table, indexes), look_up_two(table, indexes + 2), 0xcc),
      _mm256_blend_epi32(look_up_two(table, indexes + 4), look_up_two(table, indexes + 6), 0xcc),
      0xf0);
}

/* Turns the keys of eight values, which `slots` holds at first, into their slots. */
BW_INLINE void keys_to_slots(const bw_lookup_table *axis, bw_dtype type, const void *x,
                             const uint32_t *buckets, uint32_t *slots) {
  __m256i bits = _mm256_set1_epi32(axis->fraction_bits);
  __m256i fraction = _mm256_set1_epi32((int32_t)bw_fraction_mask(axis));
  __m256i entry = look_up(axis->buckets, buckets);
  __m256i fixed = _mm256_add_epi32(entry, _mm256_loadu_si256((const __m256i *)slots) & fraction);
  __m256i tied = _mm256_cmpeq_epi32(fixed & fraction, fraction);
  if (__builtin_expect(!lane_bits(tied | entry), 1)) {
    store_eight(slots, _mm256_srlv_epi32(fixed, bits));
    return;
  }
  fixed = _mm256_andnot_si256(_mm256_set1_epi32((int32_t)BW_COLLISION), fixed);
  store_eight(slots, settle(axis, type, load_eight(type, x), _mm256_srlv_epi32(fixed, bits)));
  for (unsigned collided = (unsigned)lane_bits(entry); collided; collided &= collided - 1)
    slots[__builtin_ctz(collided)] = search(axis, type, x, __builtin_ctz(collided));
}

/* This has two loops, because the numbers of buckets reach the scalar registers faster through
 * memory than straight from a vector. */
BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells) {
  const bw_lookup_table *axis = &on->table;
  _Alignas(32) uint32_t buckets[TILE];
#pragma GCC unroll 4
  for (int i = 0; i < n; i += 8) {
    __m256i key = keys(axis, type, load_eight(type, x + i * point_bytes(type)));
    store_eight(cells + i, key);
    store_eight(buckets + i, _mm256_srlv_epi32(key, _mm256_set1_epi32(axis->fraction_bits)));
  }
#pragma GCC unroll 1
  for (int i = 0; i < n; i += 8)
    keys_to_slots(axis, type, x + i * point_bytes(type), buckets + i, cells + i);
}

BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells) {
  locate(on, type, x, TILE, cells);
  return true;
}

void bw_avx2_lookup_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  int i = axis->type == BW_FLOAT32 ? write_cells(BW_FLOAT32, axis, x, n, slots)
                                   : write_cells(BW_FLOAT64, axis, x, n, slots);
  for (; i < n; i++) slots[i] = search(&axis->lookup, axis->type, x, i);
}

int64_t bw_avx2_fused_lookup(const bw_fused_job *job) {
  return job->axes->type == BW_FLOAT32 ? add_fused(BW_FLOAT32, job) : add_fused(BW_FLOAT64, job);
}
