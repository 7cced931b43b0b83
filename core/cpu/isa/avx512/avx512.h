/* Kernels that replace some of the AVX2 ones on CPUs with AVX-512, and what they share. */
#pragma once

#include <immintrin.h>

#include "cpu/kernels.h"

/* The points that are located together: the least that the next three functions take. */
enum { BW_AVX512_TILE = 64 };

void bw_avx512_regular_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);
void bw_avx512_id_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);
/* For points of two adjacent coordinates, on two regular axes. */
void bw_avx512_two_axes_cells(const bw_prepared_axis *axes, const void *x, int n, uint32_t *cells);

/* For any look-up table and any number of values: what a tree cannot settle goes to AVX2. */
void bw_avx512_lookup_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);

void bw_avx512_popcount(uint32_t *table, uint32_t cell_count, const uint32_t *cells, int n,
                        bw_lookahead next);
void bw_avx512_popcount_bytes(uint32_t *counts, int64_t subhistogram_gap, const uint8_t *bytes,
                              int n);

/* The bw_fused_kernel for any axes that AVX2 has one for. */
int64_t bw_avx512_fused(const bw_fused_job *job);
int64_t bw_avx512_fused_two_axes(const bw_fused_job *job);

/* Sixteen values: `narrow` for float32, the two halves for float64. */
typedef struct {
  __m512 narrow;
  __m512d low, high;
} sixteen;

BW_INLINE sixteen load_sixteen(bw_dtype type, const void *x) {
  if (type == BW_FLOAT32) return (sixteen){.narrow = _mm512_loadu_ps(x)};
  return (sixteen){.low = _mm512_loadu_pd(x), .high = _mm512_loadu_pd((const double *)x + 8)};
}

BW_INLINE __m512i even_lanes(void) {
  return _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}

/* The lower 32 bits of sixteen 64-bit lanes. */
BW_INLINE __m512i lower_words(__m512i low, __m512i high) {
  return _mm512_permutex2var_epi32(low, even_lanes(), high);
}

BW_INLINE __m512 join_floats(__m256 low, __m256 high) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
}

BW_INLINE __m512i plus_one_where(__mmask16 where, __m512i numbers) {
  return _mm512_mask_add_epi32(numbers, where, numbers, _mm512_set1_epi32(1));
}

/* How far the prefetches of locating run ahead. */
enum { BW_LEAD_BYTES = 8192 };

BW_INLINE void prefetch_ahead(const void *x, int64_t bytes) {
#pragma GCC unroll 8
  for (int64_t line = 0; line < bytes; line += 64) bw_prefetch_byte(x, BW_LEAD_BYTES + line);
}
