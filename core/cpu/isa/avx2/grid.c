/* Slots on a grid axis, eight values at a time. One look-up settles nearly all of them.
 * Places must equal bw_grid_place's, so each step here rounds as that does. */
#include "cpu/isa/avx2/avx2.h"

typedef struct {
  bw_grid_axis grid; /* a copy, which no store to a table can alias */
} locator;

#include "cpu/isa/avx2/run.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_axis *axes) { return (locator){axes->grid}; }

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

BW_INLINE __m128 distances_of_four(const bw_grid_axis *axis, __m256d x) {
  return _mm256_cvtpd_ps(_mm256_mul_pd(_mm256_sub_pd(x, _mm256_set1_pd(axis->origin)),
                                       _mm256_set1_pd(axis->prescale)));
}

BW_INLINE __m256 distances(const bw_grid_axis *axis, bw_dtype type, eight x) {
  if (type == BW_FLOAT64)
    return _mm256_setr_m128(distances_of_four(axis, x.low), distances_of_four(axis, x.high));
  return _mm256_mul_ps(_mm256_sub_ps(x.narrow, _mm256_set1_ps((float)axis->origin)),
                       _mm256_set1_ps((float)axis->prescale));
}

BW_INLINE __m256 warp(__m256 distance) {
  __m256 one = _mm256_set1_ps(1), sign = _mm256_set1_ps(-0.0f);
  __m256 raised = _mm256_add_ps(_mm256_andnot_ps(sign, distance), one);
  __m256i bits = _mm256_sub_epi32(_mm256_castps_si256(raised), _mm256_castps_si256(one));
  __m256 warped = _mm256_or_ps(_mm256_cvtepi32_ps(bits), _mm256_and_ps(sign, distance));
  return _mm256_or_ps(warped, _mm256_cmp_ps(distance, distance, _CMP_UNORD_Q));
}

BW_INLINE __m256i places(const bw_grid_axis *axis, bw_dtype type, eight x) {
  __m256 distance = distances(axis, type, x);
  __m256 place =
      _mm256_mul_ps(axis->logarithmic ? warp(distance) : distance, _mm256_set1_ps(axis->scale));
  place = _mm256_add_ps(place, _mm256_set1_ps(axis->offset));
  return _mm256_cvttps_epi32(
      clamp_floats(place, _mm256_setzero_ps(), _mm256_set1_ps(axis->last_place)));
}

BW_INLINE __m256d reached_by_four(const bw_grid_axis *axis, __m256d x, __m128i slots) {
  return _mm256_cmp_pd(x, _mm256_i32gather_pd(axis->thresholds, slots, 8), _CMP_GE_OQ);
}

/* Moves up the slots that are one too low. */
BW_INLINE __m256i settle(const bw_grid_axis *axis, bw_dtype type, eight x, __m256i slots) {
  if (type == BW_FLOAT32) {
    __m256 thresholds = _mm256_i32gather_ps(axis->thresholds, slots, 4);
    return _mm256_sub_epi32(slots,
                            _mm256_castps_si256(_mm256_cmp_ps(x.narrow, thresholds, _CMP_GE_OQ)));
  }
  return _mm256_sub_epi32(
      slots, lower_halves(reached_by_four(axis, x.low, _mm256_castsi256_si128(slots)),
                          reached_by_four(axis, x.high, _mm256_extracti128_si256(slots, 1))));
}

BW_INLINE uint32_t search(const bw_grid_axis *axis, bw_dtype type, const void *x, int i) {
  bw_wide value = bw_load(type, x, i);
  return bw_grid_slot(axis, type, value, bw_grid_place(axis, type, axis->logarithmic, value));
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

/* `slots` holds the eight values' places at first. */
BW_INLINE void places_to_slots(const bw_grid_axis *axis, bw_dtype type, const void *x,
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
  fixed = _mm256_andnot_si256(_mm256_set1_epi32((int32_t)BW_CROWDED), fixed);
  store_eight(slots, settle(axis, type, load_eight(type, x), _mm256_srlv_epi32(fixed, bits)));
  for (unsigned crowded = (unsigned)lane_bits(entry); crowded; crowded &= crowded - 1)
    slots[__builtin_ctz(crowded)] = search(axis, type, x, __builtin_ctz(crowded));
}

/* In two loops, because buckets reach the scalar registers faster through memory. */
BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells) {
  const bw_grid_axis *axis = &on->grid;
  _Alignas(32) uint32_t buckets[STRAND];
#pragma GCC unroll 4
  for (int i = 0; i < n; i += 8) {
    __m256i place = places(axis, type, load_eight(type, x + i * point_bytes(type)));
    store_eight(cells + i, place);
    store_eight(buckets + i, _mm256_srlv_epi32(place, _mm256_set1_epi32(axis->fraction_bits)));
  }
#pragma GCC unroll 1
  for (int i = 0; i < n; i += 8)
    places_to_slots(axis, type, x + i * point_bytes(type), buckets + i, cells + i);
}

BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells) {
  locate(on, type, x, STRAND, cells);
  return true;
}

void bw_avx2_grid_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  int i = axis->type == BW_FLOAT32 ? write_cells(BW_FLOAT32, axis, x, n, slots)
                                   : write_cells(BW_FLOAT64, axis, x, n, slots);
  for (; i < n; i++) slots[i] = search(&axis->grid, axis->type, x, i);
}

int64_t bw_avx2_grid_run(const bw_run *run) {
  return run->axes->type == BW_FLOAT32 ? add_run(BW_FLOAT32, run) : add_run(BW_FLOAT64, run);
}
