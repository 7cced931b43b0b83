/* The fused kernel for points of two adjacent coordinates, on two regular axes. It estimates both
 * slots of a point in neighbouring lanes, and then combines them into a cell. */
#include "cpu/isa/avx2/regular.h"

typedef struct {
  estimator estimator;
  exact_finder finders[2];
  __m256i width, past_last;
} locator;

#include "cpu/isa/avx2/fused.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_prepared_axis *axes) {
  const bw_regular_bins *first = &axes[0].regular, *second = &axes[1].regular;
  return (locator){make_estimator(type, first, second),
                   {make_exact_finder(type, first), make_exact_finder(type, second)},
                   _mm256_set1_epi32(second->bins),
                   _mm256_set1_epi32(first->bins * second->bins + 1)};
}

BW_INLINE int64_t point_bytes(bw_dtype type) { return 2 * bw_size_of(type); }

typedef struct {
  eight first, second;
} eight_points;

/* Loads the 16 bytes at x and the 16 that start 32 bytes later, so that shuffles within each half
 * of the vector keep the points in order. */
BW_INLINE __m256d load_halves(const double *x) { return _mm256_loadu2_m128d(x + 4, x); }

BW_INLINE eight_points load_points(bw_dtype type, const void *points) {
  if (type == BW_FLOAT32) {
    const float *x = points;
    __m256 a = _mm256_loadu2_m128(x + 8, x), b = _mm256_loadu2_m128(x + 12, x + 4);
    return (eight_points){{.narrow = _mm256_shuffle_ps(a, b, 0x88)},
                          {.narrow = _mm256_shuffle_ps(a, b, 0xdd)}};
  }
  const double *x = points;
  __m256d a = load_halves(x), b = load_halves(x + 2);
  __m256d c = load_halves(x + 8), d = load_halves(x + 10);
  return (eight_points){{.low = _mm256_unpacklo_pd(a, b), .high = _mm256_unpacklo_pd(c, d)},
                        {.low = _mm256_unpackhi_pd(a, b), .high = _mm256_unpackhi_pd(c, d)}};
}

/* Combines two slots into a cell number. A first slot that is outside its axis needs no test, since
 * it gives 0 or a number past the last cell. */
BW_INLINE __m256i cells_of(const locator *on, __m256i first, __m256i second) {
  __m256i one = _mm256_set1_epi32(1), width = on->width;
  __m256i cells = _mm256_add_epi32(_mm256_mullo_epi32(_mm256_sub_epi32(first, one), width), second);
  /* This compares second - 1 with the width as unsigned numbers, by way of AVX2's signed
   * comparison. */
  __m256i outside = _mm256_cmpgt_epi32(_mm256_add_epi32(second, _mm256_set1_epi32(INT32_MAX)),
                                       _mm256_add_epi32(width, _mm256_set1_epi32(INT32_MAX)));
  return _mm256_min_epu32(cells | outside, on->past_last);
}

BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells) {
  const exact_finder *first = &on->finders[0], *second = &on->finders[1];
  for (int i = 0; i < n; i += 8, x += 8 * point_bytes(type)) {
    eight_points points = load_points(type, x);
    store_eight(cells + i, cells_of(on, exact_slots(first, type, first->precision, points.first),
                                    exact_slots(second, type, second->precision, points.second)));
  }
}

/* Estimates both coordinates where they lie, since separating the slots afterwards costs less than
 * separating the coordinates first. */
BW_INLINE __m256i estimate_eight(const locator *on, bw_dtype type, const void *x, bool ordered,
                                 __m256i *clear_of_band) {
  eight early = load_eight(type, x);
  eight late = load_eight(type, (const char *)x + 4 * point_bytes(type));
  __m256 a = _mm256_castsi256_ps(estimated_slots(&on->estimator, type, early, clear_of_band));
  __m256 b = _mm256_castsi256_ps(estimated_slots(&on->estimator, type, late, clear_of_band));
  __m256i cells = cells_of(on, _mm256_castps_si256(_mm256_shuffle_ps(a, b, 0x88)),
                           _mm256_castps_si256(_mm256_shuffle_ps(a, b, 0xdd)));
  if (!ordered) return cells;
  if (type == BW_FLOAT32) return unmix(cells);
  return _mm256_permutevar8x32_epi32(cells, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells) {
  __m256i clear_of_band = all_clear();
#pragma GCC unroll 8
  for (int i = 0; i < TILE; i += 8, x += 8 * point_bytes(type))
    store_eight(cells + i, estimate_eight(on, type, x, ordered, &clear_of_band));
  return is_all_clear(clear_of_band);
}

int64_t bw_avx2_fused_two_axes(const bw_fused_job *job) {
  return job->axes->type == BW_FLOAT32 ? add_fused(BW_FLOAT32, job) : add_fused(BW_FLOAT64, job);
}
