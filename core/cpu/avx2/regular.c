/* Slots on a regular axis, eight values at a time. backend/axis.h has the scalar form. */
#include <immintrin.h>

#include "cpu/avx2/avx2.h"

/* Doubt is looked for once a group. Once it is in over a third, checking all costs less. */
enum { GROUP = 32, GROUPS_PER_DOUBT = 3, DOUBTS_FORGIVEN = 1 };

/* Eight values: `narrow` for float32, the two halves for float64. */
typedef struct {
  __m256 narrow;
  __m256d low, high;
} eight;

BW_INLINE eight load_eight(bw_dtype type, const void *x, int i) {
  if (type == BW_FLOAT32) return (eight){.narrow = _mm256_loadu_ps((const float *)x + i)};
  const double *wide = (const double *)x + i;
  return (eight){.low = _mm256_loadu_pd(wide), .high = _mm256_loadu_pd(wide + 4)};
}

/* NaN becomes `least`, because max returns its second operand then. */
BW_INLINE __m128i clamp_to_integers(__m256d value, double least, double greatest) {
  return _mm256_cvttpd_epi32(
      _mm256_min_pd(_mm256_max_pd(value, _mm256_set1_pd(least)), _mm256_set1_pd(greatest)));
}

BW_INLINE __m128i quick_estimate_of_four(const bw_regular_axis *axis, __m256d x) {
  __m256d fixed =
      _mm256_fmadd_pd(x, _mm256_set1_pd(axis->quick_scale), _mm256_set1_pd(axis->quick_offset));
  return clamp_to_integers(fixed, axis->quick_least, axis->quick_greatest);
}

BW_INLINE __m256i quick_estimate(const bw_regular_axis *axis, bw_dtype type, eight x) {
  if (type == BW_FLOAT64)
    return _mm256_setr_m128i(quick_estimate_of_four(axis, x.low),
                             quick_estimate_of_four(axis, x.high));
  __m256 fixed = _mm256_fmadd_ps(x.narrow, _mm256_set1_ps((float)axis->quick_scale),
                                 _mm256_set1_ps((float)axis->quick_offset));
  fixed = _mm256_max_ps(fixed, _mm256_set1_ps((float)axis->quick_least));
  return _mm256_cvttps_epi32(_mm256_min_ps(fixed, _mm256_set1_ps((float)axis->quick_greatest)));
}

BW_INLINE __m256i whole_part(const bw_regular_axis *axis, __m256i fixed) {
  return _mm256_srlv_epi32(fixed, _mm256_set1_epi32(axis->fraction_bits));
}

/* Writes one group's estimated slots, and says whether all are sure. */
BW_INLINE bool estimate_group(const bw_regular_axis *axis, bw_dtype type, const void *x, int first,
                              uint32_t *slots) {
  __m256i sure_mask = _mm256_set1_epi32(axis->sure_mask), least_fraction = sure_mask;

#pragma GCC unroll 4
  for (int i = first; i < first + GROUP; i += 8) {
    __m256i fixed = quick_estimate(axis, type, load_eight(type, x, i));
    least_fraction = _mm256_min_epu32(least_fraction, _mm256_and_si256(fixed, sure_mask));
    _mm256_storeu_si256((__m256i *)(slots + i), whole_part(axis, fixed));
  }
  return !_mm256_movemask_epi8(_mm256_cmpeq_epi32(least_fraction, _mm256_setzero_si256()));
}

BW_INLINE __m128i checked_bins_of_four(const bw_regular_axis *axis, __m256d x) {
  __m256d bin = _mm256_fmadd_pd(_mm256_sub_pd(x, _mm256_set1_pd(axis->lo)),
                                _mm256_set1_pd(axis->scale), _mm256_set1_pd(axis->lift));
  return clamp_to_integers(bin, 0, axis->bins - 1);
}

BW_INLINE __m256d edges_of_four(const bw_regular_axis *axis, __m128i bins) {
  __m256d along = _mm256_mul_pd(_mm256_cvtepi32_pd(bins), _mm256_set1_pd(axis->step));
  return _mm256_add_pd(_mm256_set1_pd(axis->lo), along);
}

/* For each value, 0, -1 or -2: minus the number of tests that it passes. */
BW_INLINE __m256 passes_of_four(const bw_regular_axis *axis, __m256d x, __m128i bins) {
  __m256d reached = _mm256_cmp_pd(x, edges_of_four(axis, bins), _CMP_GE_OQ);
  __m256d beyond = _mm256_cmp_pd(x, _mm256_set1_pd(axis->greatest), _CMP_GT_OQ);
  return _mm256_castsi256_ps(
      _mm256_add_epi32(_mm256_castpd_si256(reached), _mm256_castpd_si256(beyond)));
}

BW_INLINE __m256i settle(const bw_regular_axis *axis, bw_dtype type, eight x, __m128i low_bins,
                         __m128i high_bins) {
  __m256i passes;
  if (type == BW_FLOAT32) {
    __m256 edges = _mm256_setr_m128(_mm256_cvtpd_ps(edges_of_four(axis, low_bins)),
                                    _mm256_cvtpd_ps(edges_of_four(axis, high_bins)));
    __m256 reached = _mm256_cmp_ps(x.narrow, edges, _CMP_GE_OQ);
    __m256 beyond = _mm256_cmp_ps(x.narrow, _mm256_set1_ps((float)axis->greatest), _CMP_GT_OQ);
    passes = _mm256_add_epi32(_mm256_castps_si256(reached), _mm256_castps_si256(beyond));
  } else {
    __m256 halves = _mm256_shuffle_ps(passes_of_four(axis, x.low, low_bins),
                                      passes_of_four(axis, x.high, high_bins), 0x88);
    passes = _mm256_permute4x64_epi64(_mm256_castps_si256(halves), 0xd8);
  }
  return _mm256_sub_epi32(_mm256_setr_m128i(low_bins, high_bins), passes);
}

BW_INLINE __m256i checked_slots(const bw_regular_axis *axis, bw_dtype type, eight x) {
  if (type == BW_FLOAT32 && axis->has_quick) { /* near enough, and spares widening the values */
    __m256i slots = whole_part(axis, quick_estimate(axis, type, x)), one = _mm256_set1_epi32(1);
    slots = _mm256_min_epi32(_mm256_max_epi32(slots, one), _mm256_set1_epi32(axis->bins));
    __m256i bins = _mm256_sub_epi32(slots, one);
    return settle(axis, type, x, _mm256_castsi256_si128(bins), _mm256_extracti128_si256(bins, 1));
  }
  if (type == BW_FLOAT32) {
    x.low = _mm256_cvtps_pd(_mm256_castps256_ps128(x.narrow));
    x.high = _mm256_cvtps_pd(_mm256_extractf128_ps(x.narrow, 1));
  }
  return settle(axis, type, x, checked_bins_of_four(axis, x.low),
                checked_bins_of_four(axis, x.high));
}

/* Returns where it stopped: fewer than eight values before `end`. */
BW_INLINE int check_run(const bw_regular_axis *axis, bw_dtype type, const void *x, int i, int end,
                        uint32_t *slots) {
  for (; i + 8 <= end; i += 8)
    _mm256_storeu_si256((__m256i *)(slots + i), checked_slots(axis, type, load_eight(type, x, i)));
  return i;
}

BW_INLINE void slots_of(const bw_regular_axis *axis, bw_dtype type, const void *x, int n,
                        uint32_t *slots) {
  int i = 0;
  for (int doubts = 0; axis->has_quick && doubts <= DOUBTS_FORGIVEN + i / GROUP / GROUPS_PER_DOUBT;
       doubts++) {
    while (i + GROUP <= n && estimate_group(axis, type, x, i, slots)) i += GROUP;
    if (i + GROUP > n) break;
    i = check_run(axis, type, x, i, i + GROUP, slots);
  }
  for (i = check_run(axis, type, x, i, n, slots); i < n; i++)
    slots[i] = bw_checked_slot(axis, type, bw_load_real(type, x, i));
}

void bw_avx2_regular_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  bw_regular_axis regular = axis->regular; /* a copy that stores to `slots` cannot alias */
  if (axis->type == BW_FLOAT32)
    slots_of(&regular, BW_FLOAT32, x, n, slots);
  else
    slots_of(&regular, BW_FLOAT64, x, n, slots);
}
