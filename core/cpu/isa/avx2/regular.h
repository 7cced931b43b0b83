/* Slots on a regular axis, eight values at a time. One multiply and add estimates each slot. If a
 * value lands in the guard band next to an edge, the exact fallback computes that edge and
 * compares. axis/prepared.h has the scalar form. The constants are spread into vectors once,
 * because compilers redo that inside branching loops. */
#pragma once

#include "cpu/isa/avx2/avx2.h"

/* ---- Estimating ---- */

typedef struct {
  either scale, offset, least, greatest;
  __m256i guard_mask, fraction_bits;
} estimator;

BW_INLINE either by_lane(bw_dtype type, double even, double odd) {
  if (type == BW_FLOAT64) return (either){.doubles = _mm256_setr_pd(even, odd, even, odd)};
  return (either){.floats =
                      _mm256_unpacklo_ps(_mm256_set1_ps((float)even), _mm256_set1_ps((float)odd))};
}

BW_INLINE __m256i integers_by_lane(int32_t even, int32_t odd) {
  return _mm256_unpacklo_epi32(_mm256_set1_epi32(even), _mm256_set1_epi32(odd));
}

/* Prepares to estimate slots. The even lanes serve one axis and the odd lanes another, which may be
 * the same one. */
BW_INLINE estimator make_estimator(bw_dtype type, const bw_regular_bins *even,
                                   const bw_regular_bins *odd) {
  double rounder = type == BW_FLOAT64 ? BW_DOUBLE_ROUNDER : 0;
  return (estimator){
      by_lane(type, even->estimate_scale, odd->estimate_scale),
      by_lane(type, even->estimate_offset + rounder, odd->estimate_offset + rounder),
      by_lane(type, even->least_estimate + rounder, odd->least_estimate + rounder),
      by_lane(type, even->greatest_estimate + rounder, odd->greatest_estimate + rounder),
      integers_by_lane(even->guard_mask, odd->guard_mask),
      integers_by_lane(even->fraction_bits, odd->fraction_bits)};
}

BW_INLINE __m256d estimate_four(const estimator *by, __m256d x) {
  return clamp_doubles(_mm256_fmadd_pd(x, by->scale.doubles, by->offset.doubles), by->least.doubles,
                       by->greatest.doubles);
}

BW_INLINE __m256i estimate_floats(const estimator *by, __m256 x) {
  __m256 fixed = _mm256_fmadd_ps(x, by->scale.floats, by->offset.floats);
  return _mm256_cvttps_epi32(clamp_floats(fixed, by->least.floats, by->greatest.floats));
}

/* Estimates eight slots, and clears the lanes of `clear_of_band` whose values are in the guard
 * band. The slots of float64 values come out in the order of mixed_lower_halves. */
BW_INLINE __m256i estimated_slots(const estimator *by, bw_dtype type, eight x,
                                  __m256i *clear_of_band) {
  __m256i fixed = type == BW_FLOAT32
                      ? estimate_floats(by, x.narrow)
                      : mixed_lower_halves(estimate_four(by, x.low), estimate_four(by, x.high));
  *clear_of_band = _mm256_min_epu32(*clear_of_band, fixed & by->guard_mask);
  return _mm256_srlv_epi32(fixed, by->fraction_bits);
}

BW_INLINE __m256i all_clear(void) { return _mm256_set1_epi32(1); }

/* Whether no value was in the guard band. That is never so on an axis without an estimate, whose
 * mask is 0. */
BW_INLINE bool is_all_clear(__m256i clear_of_band) {
  return !lane_bits(_mm256_cmpeq_epi32(clear_of_band, _mm256_setzero_si256()));
}

/* ---- The exact fallback ---- */

/* The ways to find a float32 value's bin or the one after, and that bin's left edge. AS_DOUBLES is
 * for float64 edges, and the others are for float32 edges. */
typedef enum { ALL_IN_FLOATS, EDGES_IN_DOUBLES, ALL_IN_DOUBLES, AS_DOUBLES } precision;

typedef struct {
  precision precision;
  bool divides;
  struct {
    __m256d start, step, reciprocal, reciprocal_rest, lo, scale, lift, last_bin, greatest;
  } wide;
  struct {
    __m256 lo, scale, last_bin, greatest, middle, coarse_step, coarse_start, fine_step, fine_start;
  } narrow;
} exact_finder;

BW_INLINE exact_finder make_exact_finder(bw_dtype type, const bw_regular_bins *axis) {
  const bw_split_edges *split = &axis->split;
  const bw_edge_formula *edges = &axis->edges;
  bool is_wide =
      type == BW_FLOAT64 || edges->dtype == BW_FLOAT64; /* rounding then lifts by a half */
  return (exact_finder){
      .precision = is_wide               ? AS_DOUBLES
                   : !axis->has_estimate ? ALL_IN_DOUBLES
                   : axis->has_split     ? ALL_IN_FLOATS
                                         : EDGES_IN_DOUBLES,
      .divides = edges->divides,
      .wide = {_mm256_set1_pd(edges->start), _mm256_set1_pd(edges->step),
               _mm256_set1_pd(edges->reciprocal), _mm256_set1_pd(edges->reciprocal_rest),
               _mm256_set1_pd(axis->lo), _mm256_set1_pd(axis->scale),
               _mm256_set1_pd(is_wide ? BW_DOUBLE_ROUNDER : axis->lift),
               _mm256_set1_pd((is_wide ? BW_DOUBLE_ROUNDER : 0) + (axis->bins - 1)),
               _mm256_set1_pd(axis->greatest)},
      .narrow = {_mm256_set1_ps((float)axis->lo), _mm256_set1_ps((float)axis->scale),
                 _mm256_set1_ps(BW_FLOAT_ROUNDER + (float)(axis->bins - 1)),
                 _mm256_set1_ps((float)axis->greatest),
                 _mm256_set1_ps(BW_FLOAT_ROUNDER + (float)split->middle),
                 _mm256_set1_ps(split->coarse_step), _mm256_set1_ps(split->coarse_start),
                 _mm256_set1_ps(split->fine_step), _mm256_set1_ps(split->fine_start)}};
}

BW_INLINE __m256d lifted_bins(const exact_finder *by, __m256d x, __m256d first_bin) {
  return clamp_doubles(_mm256_fmadd_pd(x - by->wide.lo, by->wide.scale, by->wide.lift), first_bin,
                       by->wide.last_bin);
}

BW_INLINE __m256d edges_of_four(const exact_finder *by, __m256d bins) {
  __m256d edges = by->wide.start + bins * by->wide.step;
  if (!by->divides) return edges;
  return _mm256_fmadd_pd(edges, by->wide.reciprocal, edges * by->wide.reciprocal_rest);
}

/* Finds the slots of four float64 values exactly. Each slot is in the lower half of its 64-bit
 * lane. */
BW_INLINE __m256d slots_of_four_doubles(const exact_finder *by, __m256d x) {
  __m256d bins = lifted_bins(by, x, _mm256_set1_pd(BW_DOUBLE_ROUNDER));
  __m256d reached = _mm256_cmp_pd(x, edges_of_four(by, bins - BW_DOUBLE_ROUNDER), _CMP_GE_OQ);
  __m256d beyond = _mm256_cmp_pd(x, by->wide.greatest, _CMP_GT_OQ);
  __m256i passes = _mm256_add_epi64(_mm256_castpd_si256(reached), _mm256_castpd_si256(beyond));
  return _mm256_castsi256_pd(_mm256_sub_epi64(_mm256_castpd_si256(bins), passes));
}

BW_INLINE __m128i bins_of_four_floats(const exact_finder *by, __m128 x) {
  return _mm256_cvttpd_epi32(lifted_bins(by, _mm256_cvtps_pd(x), _mm256_setzero_pd()));
}

BW_INLINE __m256 rounded_edges(const exact_finder *by, __m128i low_bins, __m128i high_bins) {
  return _mm256_setr_m128(_mm256_cvtpd_ps(edges_of_four(by, _mm256_cvtepi32_pd(low_bins))),
                          _mm256_cvtpd_ps(edges_of_four(by, _mm256_cvtepi32_pd(high_bins))));
}

BW_INLINE __m256 split_edges(const exact_finder *by, __m256 j) {
  return _mm256_fmadd_ps(j, by->narrow.coarse_step, by->narrow.coarse_start) +
         _mm256_fmadd_ps(j, by->narrow.fine_step, by->narrow.fine_start);
}

BW_INLINE __m256i slots_of_floats(const exact_finder *by, precision how, __m256 x) {
  __m256i bins;
  __m256 edges;
  if (how == ALL_IN_DOUBLES) {
    __m128i low = bins_of_four_floats(by, _mm256_castps256_ps128(x));
    __m128i high = bins_of_four_floats(by, _mm256_extractf128_ps(x, 1));
    bins = _mm256_setr_m128i(low, high);
    edges = rounded_edges(by, low, high);
  } else { /* the nearest edge: an axis with an estimate errs by well under half a bin */
    __m256 rounder = _mm256_set1_ps(BW_FLOAT_ROUNDER);
    __m256 nearest = clamp_floats(_mm256_fmadd_ps(x - by->narrow.lo, by->narrow.scale, rounder),
                                  rounder, by->narrow.last_bin);
    bins = _mm256_castps_si256(_mm256_xor_ps(nearest, rounder));
    edges = how == ALL_IN_FLOATS ? split_edges(by, nearest - by->narrow.middle)
                                 : rounded_edges(by, _mm256_castsi256_si128(bins),
                                                 _mm256_extracti128_si256(bins, 1));
  }
  __m256i reached = _mm256_castps_si256(_mm256_cmp_ps(x, edges, _CMP_GE_OQ));
  __m256i beyond = _mm256_castps_si256(_mm256_cmp_ps(x, by->narrow.greatest, _CMP_GT_OQ));
  return _mm256_sub_epi32(_mm256_sub_epi32(bins, beyond), reached);
}

BW_INLINE __m256i exact_slots(const exact_finder *by, bw_dtype type, precision how, eight x) {
  if (type == BW_FLOAT32 && how != AS_DOUBLES) return slots_of_floats(by, how, x.narrow);
  if (type == BW_FLOAT32) {
    x.low = _mm256_cvtps_pd(_mm256_castps256_ps128(x.narrow));
    x.high = _mm256_cvtps_pd(_mm256_extractf128_ps(x.narrow, 1));
  }
  return lower_halves(slots_of_four_doubles(by, x.low), slots_of_four_doubles(by, x.high));
}
