/* Adding up the cells of one turn, while fetching the points of a later one. */
#pragma once

#include "cpu/avx2/avx2.h"
#include "cpu/avx2/pairs.h"

/* A turn is short, so that locating, adding and waiting for memory overlap. */
enum { STRAND = 32, TURN = STRAND * BW_PARTS };

/* What becomes of a turn's cells. Always a constant. */
typedef enum { WRITING, COUNTING, COUNTING_PAIRS, SUMMING } purpose;

/* Weights double the bytes to wait for, and do best in turns that are shorter still. */
BW_INLINE int turn_length(purpose why) { return why == SUMMING ? STRAND : TURN; }

typedef struct {
  const char *x;               /* this turn's first point */
  int64_t gap, advance, ahead; /* in bytes: between its strands, to the next turn, to prefetch */
  uint32_t *cells;
  void *lanes[BW_LANES];
  const char *weights;
  bw_dtype weight_type;
  uint32_t pair_width;
} cursor;

BW_INLINE void prefetch(const char *base, int64_t ahead, int64_t bytes) {
#pragma GCC unroll 8
  for (int64_t offset = 0; offset < bytes; offset += 64)
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): past the end a pointer sum would be undefined */
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)(ahead + offset)));
}

/* ---- Counts ---- */

/* Sorted and constant data are mostly such strands. Other data seldom passes the first test. */
BW_INLINE bool is_one_cell(const uint32_t *cells) {
  if (__builtin_expect(memcmp(cells, cells + STRAND - 2, 2 * sizeof *cells) != 0, 1)) return false;
  __m256i differences = _mm256_setzero_si256(), first = _mm256_set1_epi32((int32_t)cells[0]);
  for (int i = 0; i < STRAND; i += 8)
    differences |= first ^ _mm256_loadu_si256((const __m256i *)(cells + i));
  return _mm256_testz_si256(differences, differences);
}

BW_INLINE void count_strand(const cursor *at, const uint32_t *cells) {
  if (is_one_cell(cells)) {
    ((uint32_t *)at->lanes[0])[cells[0]] += STRAND;
    return;
  }
#pragma GCC unroll 4
  for (int i = 0; i < STRAND; i += 8) bw_count_eight(at->lanes, cells + i);
}

BW_INLINE void count_turn(int64_t point_bytes, const cursor *at) {
  int64_t ahead = at->ahead;
#pragma GCC unroll 1
  for (const uint32_t *cells = at->cells; cells < at->cells + TURN; cells += STRAND) {
    prefetch(at->x, ahead, STRAND * point_bytes);
    ahead += at->gap;
    count_strand(at, cells);
  }
}

BW_INLINE void count_turn_in_pairs(int64_t point_bytes, const cursor *at) {
  __m256i *vectors = (__m256i *)at->cells, width = _mm256_set1_epi32((int32_t)at->pair_width);
#pragma GCC unroll 8
  for (int i = 0; i < TURN / 16; i++)
    vectors[i] = _mm256_add_epi32(_mm256_mullo_epi16(vectors[i], width), vectors[TURN / 16 + i]);
#pragma GCC unroll 1
  for (int64_t k = 0; k < BW_PARTS; k += 2) {
    prefetch(at->x, at->ahead + k * at->gap, STRAND * point_bytes);
    prefetch(at->x, at->ahead + (k + 1) * at->gap, STRAND * point_bytes);
    count_strand(at, at->cells + k / 2 * STRAND);
  }
}

/* ---- Weights ---- */

/* `apart` says that the two sums are in different lanes, so that they can be added side by side. */
BW_INLINE void sum_two(double *first, double *second, bool apart, __m128d weights) {
  if (apart) {
    __m128d sums = _mm_add_pd(_mm_loadh_pd(_mm_load_sd(first), second), weights);
    _mm_store_sd(first, sums);
    _mm_storeh_pd(second, sums);
  } else {
    *first += weights[0];
    *second += weights[1];
  }
}

BW_INLINE void sum_turn(int64_t point_bytes, bw_dtype weight_type, bool apart, cursor *at) {
  int64_t weight_bytes = bw_size_of(weight_type);
#pragma GCC unroll 1
  for (int64_t i = 0; i < turn_length(SUMMING); i += 16, at->weights += 16 * weight_bytes) {
    prefetch(at->x, at->ahead + i * point_bytes, 16 * point_bytes);
    prefetch(at->weights, at->ahead, 16 * weight_bytes);
#pragma GCC unroll 8
    for (int j = 0; j < 16; j += 2) {
      uint64_t pair;
      memcpy(&pair, at->cells + i + j, sizeof pair);
      const void *weights = at->weights + j * weight_bytes;
      sum_two((double *)at->lanes[j % BW_LANES] + (uint32_t)pair,
              (double *)at->lanes[(j + 1) % BW_LANES] + (pair >> 32), apart,
              weight_type == BW_FLOAT64 ? _mm_loadu_pd(weights)
                                        : _mm_cvtps_pd(_mm_castsi128_ps(_mm_loadu_si64(weights))));
    }
  }
}

BW_INLINE void sum_turn_of(int64_t point_bytes, bw_dtype weight_type, cursor *at) {
  if (at->lanes[0] != at->lanes[1])
    sum_turn(point_bytes, weight_type, true, at);
  else
    sum_turn(point_bytes, weight_type, false, at);
}

BW_INLINE void finish_turn(int64_t point_bytes, purpose why, cursor *at) {
  if (why == WRITING)
    at->cells += TURN;
  else if (why == COUNTING_PAIRS)
    count_turn_in_pairs(point_bytes, at);
  else if (why == COUNTING)
    count_turn(point_bytes, at);
  else if (at->weight_type == BW_FLOAT32)
    sum_turn_of(point_bytes, BW_FLOAT32, at);
  else
    sum_turn_of(point_bytes, BW_FLOAT64, at);
  at->x += at->advance;
}
