/* The hand-written AVX2 kernels, and the vector helpers that they share. */
#pragma once

#include <immintrin.h>

#include "cpu/kernels.h"

void bw_avx2_regular_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);
void bw_avx2_id_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);
/* Finds the slots of float32 or float64 values by the axis's look-up table. */
void bw_avx2_lookup_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);
void bw_avx2_any_lookup_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);

/* The bw_fused_kernel for each method, and for two regular axes. */
int64_t bw_avx2_fused_regular(const bw_fused_job *job);
int64_t bw_avx2_fused_ids(const bw_fused_job *job);
int64_t bw_avx2_fused_lookup(const bw_fused_job *job);
int64_t bw_avx2_fused_two_axes(const bw_fused_job *job);
bw_fused_kernel *bw_avx2_fused_kernel(const bw_prepared_axis *axes, int axis_count);

void bw_avx2_add_samples(bw_wide *table, const uint32_t *cells, const double *samples, int n,
                         bw_lookahead next_x, bw_lookahead next_samples);

/* bracket.c takes values in whole tiles of this many. */
enum { BW_BRACKET_TILE = 64 };
int bw_avx2_keep_inside(double *kept, int64_t *below, const double *x, int n, double lo, double hi,
                        bw_lookahead next);

void bw_avx2_prepare_packing(void);
int bw_avx2_mask_bits(uint8_t *bits, const uint8_t *mask, int n);
void bw_avx2_pack(int64_t size, void *out, const void *x, const uint8_t *bits, int n,
                  bw_prefetch_queue *queue);
int bw_avx2_drop_outside(uint32_t *cells, int n, uint32_t cell_count);

/* Eight values, which are in `narrow` if they are float32, and in the two halves if they are
 * float64. */
typedef struct {
  __m256 narrow;
  __m256d low, high;
} eight;

BW_INLINE eight load_eight(bw_dtype type, const void *x) {
  if (type == BW_FLOAT32) return (eight){.narrow = _mm256_loadu_ps(x)};
  return (eight){.low = _mm256_loadu_pd(x), .high = _mm256_loadu_pd((const double *)x + 4)};
}

BW_INLINE void store_eight(uint32_t *slots, __m256i values) {
  _mm256_storeu_si256((__m256i *)slots, values);
}

/* One constant in every lane, as both float32 and float64. */
typedef struct {
  __m256 floats;
  __m256d doubles;
} either;

/* Gathers the lower 32 bits of eight 64-bit lanes. They come out mixed, which means that they are
 * in the order 0 1 4 5 2 3 6 7. */
BW_INLINE __m256i mixed_lower_halves(__m256d low, __m256d high) {
  return _mm256_castps_si256(
      _mm256_shuffle_ps(_mm256_castpd_ps(low), _mm256_castpd_ps(high), 0x88));
}

BW_INLINE __m256i unmix(__m256i mixed) { return _mm256_permute4x64_epi64(mixed, 0xd8); }

BW_INLINE __m256i lower_halves(__m256d low, __m256d high) {
  return unmix(mixed_lower_halves(low, high));
}

/* NaN becomes `least`, because max returns its second operand then. */
BW_INLINE __m256 clamp_floats(__m256 value, __m256 least, __m256 greatest) {
  return _mm256_min_ps(_mm256_max_ps(value, least), greatest);
}

BW_INLINE __m256d clamp_doubles(__m256d value, __m256d least, __m256d greatest) {
  return _mm256_min_pd(_mm256_max_pd(value, least), greatest);
}

/* Gives the sign bit of each 32-bit lane. */
BW_INLINE int lane_bits(__m256i mask) { return _mm256_movemask_ps(_mm256_castsi256_ps(mask)); }
