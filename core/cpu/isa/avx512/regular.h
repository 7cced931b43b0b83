/* Slots on a regular axis, sixteen values at a time: an estimate, and an exact fallback for values
 * in the guard band next to an edge. avx2/regular.h has the same steps for eight values. */
#pragma once

#include "cpu/isa/avx512/avx512.h"

/* NaN becomes `least`, because max returns its second operand then. */
BW_INLINE __m512d clamp_eight(__m512d value, double least, double greatest) {
  return _mm512_min_pd(_mm512_max_pd(value, _mm512_set1_pd(least)), _mm512_set1_pd(greatest));
}

BW_INLINE __m512d line_of_doubles(__m512d x, double slope, double start) {
  return _mm512_fmadd_pd(x, _mm512_set1_pd(slope), _mm512_set1_pd(start));
}

BW_INLINE __m512 line_of_floats(__m512 x, float slope, float start) {
  return _mm512_fmadd_ps(x, _mm512_set1_ps(slope), _mm512_set1_ps(start));
}

/* ---- Estimating ---- */

BW_INLINE __m512i estimate_doubles(const bw_regular_bins *axis, __m512d x) {
  __m512d fixed =
      line_of_doubles(x, axis->estimate_scale, axis->estimate_offset + BW_DOUBLE_ROUNDER);
  return _mm512_castpd_si512(clamp_eight(fixed, axis->least_estimate + BW_DOUBLE_ROUNDER,
                                         axis->greatest_estimate + BW_DOUBLE_ROUNDER));
}

/* NaN passes through min, as its second operand, and converts to INT32_MIN. The lower bound is
 * applied to integers, because the floating-point units are the busier ones. */
BW_INLINE __m512i estimate_floats(const bw_regular_bins *axis, __m512 x) {
  __m512 fixed = line_of_floats(x, (float)axis->estimate_scale, (float)axis->estimate_offset);
  fixed = _mm512_min_ps(_mm512_set1_ps((float)axis->greatest_estimate), fixed);
  return _mm512_max_epi32(_mm512_cvttps_epi32(fixed),
                          _mm512_set1_epi32((int32_t)axis->least_estimate));
}

/* No value is clear on an axis without an estimate, whose mask is 0. */
BW_INLINE __m512i estimated_slots(const bw_regular_bins *axis, bw_dtype type, sixteen x,
                                  __mmask16 *clear_of_band) {
  __m512i fixed = type == BW_FLOAT32
                      ? estimate_floats(axis, x.narrow)
                      : lower_words(estimate_doubles(axis, x.low), estimate_doubles(axis, x.high));
  *clear_of_band =
      _mm512_mask_test_epi32_mask(*clear_of_band, fixed, _mm512_set1_epi32(axis->guard_mask));
  return _mm512_srlv_epi32(fixed, _mm512_set1_epi32(axis->fraction_bits));
}

/* ---- The exact fallback ---- */

/* Each value's bin or the one after, as a whole float64. */
BW_INLINE __m512d lifted_bins(const bw_regular_bins *axis, __m512d x) {
  __m512d bins = line_of_doubles(x - axis->lo, axis->scale, axis->lift);
  return _mm512_roundscale_pd(clamp_eight(bins, 0, axis->bins - 1), _MM_FROUND_TO_ZERO);
}

BW_INLINE __m512d edges_of_eight(const bw_regular_bins *axis, __m512d bins) {
  __m512d edges = axis->edges.start + bins * axis->edges.step;
  if (!axis->edges.divides) return edges;
  return _mm512_fmadd_pd(edges, _mm512_set1_pd(axis->edges.reciprocal),
                         edges * axis->edges.reciprocal_rest);
}

BW_INLINE __m512 rounded_edges(const bw_regular_bins *axis, __m512d low, __m512d high) {
  return join_floats(_mm512_cvtpd_ps(edges_of_eight(axis, low)),
                     _mm512_cvtpd_ps(edges_of_eight(axis, high)));
}

BW_INLINE __m512i whole_numbers(__m512d low, __m512d high) {
  return lower_words(_mm512_castpd_si512(low + BW_DOUBLE_ROUNDER),
                     _mm512_castpd_si512(high + BW_DOUBLE_ROUNDER));
}

BW_INLINE __m512i slots_of_doubles(const bw_regular_bins *axis, __m512d x) {
  __m512d bins = lifted_bins(axis, x), one = _mm512_set1_pd(1);
  __mmask8 reached = _mm512_cmp_pd_mask(x, edges_of_eight(axis, bins), _CMP_GE_OQ);
  __mmask8 beyond = _mm512_cmp_pd_mask(x, _mm512_set1_pd(axis->greatest), _CMP_GT_OQ);
  bins = _mm512_mask_add_pd(bins, reached, bins, one);
  return _mm512_cvttpd_epi64(_mm512_mask_add_pd(bins, beyond, bins, one));
}

BW_INLINE __m512i settle_floats(const bw_regular_bins *axis, __m512 x, __m512i bins, __m512 edges) {
  __mmask16 beyond = _mm512_cmp_ps_mask(x, _mm512_set1_ps((float)axis->greatest), _CMP_GT_OQ);
  return plus_one_where(_mm512_cmp_ps_mask(x, edges, _CMP_GE_OQ), plus_one_where(beyond, bins));
}

BW_INLINE __m512i slots_of_widened_floats(const bw_regular_bins *axis, __m512 x) {
  __m512d low = lifted_bins(axis, _mm512_cvtps_pd(_mm512_castps512_ps256(x)));
  __m512d high = lifted_bins(axis, _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1)));
  return settle_floats(axis, x, whole_numbers(low, high), rounded_edges(axis, low, high));
}

/* Compares with the nearest edge: an axis with an estimate errs by well under half a bin. */
BW_INLINE __m512i slots_of_floats(const bw_regular_bins *axis, __m512 x) {
  __m512 rounder = _mm512_set1_ps(BW_FLOAT_ROUNDER);
  __m512 nearest = line_of_floats(x - (float)axis->lo, (float)axis->scale, BW_FLOAT_ROUNDER);
  nearest = _mm512_min_ps(_mm512_max_ps(nearest, rounder), rounder + (float)(axis->bins - 1));
  __m512i bins = _mm512_castps_si512(_mm512_xor_ps(nearest, rounder));
  if (!axis->has_split)
    return settle_floats(axis, x, bins,
                         rounded_edges(axis, _mm512_cvtepi32_pd(_mm512_castsi512_si256(bins)),
                                       _mm512_cvtepi32_pd(_mm512_extracti64x4_epi64(bins, 1))));
  const bw_split_edges *split = &axis->split;
  __m512 j = nearest - (BW_FLOAT_ROUNDER + (float)split->middle);
  return settle_floats(axis, x, bins,
                       line_of_floats(j, split->coarse_step, split->coarse_start) +
                           line_of_floats(j, split->fine_step, split->fine_start));
}

BW_INLINE __m512i exact_slots(const bw_regular_bins *axis, bw_dtype type, sixteen x) {
  if (type == BW_FLOAT32 && axis->has_split) return slots_of_floats(axis, x.narrow);
  bool widens = type == BW_FLOAT32 && axis->edges.dtype == BW_FLOAT64;
  if (widens) {
    x.low = _mm512_cvtps_pd(_mm512_castps512_ps256(x.narrow));
    x.high = _mm512_cvtps_pd(_mm512_extractf32x8_ps(x.narrow, 1));
  }
  if (type == BW_FLOAT64 || widens)
    return lower_words(slots_of_doubles(axis, x.low), slots_of_doubles(axis, x.high));
  return axis->has_estimate ? slots_of_floats(axis, x.narrow)
                            : slots_of_widened_floats(axis, x.narrow);
}
