/* The loop that every method shares: locate a tile of 32 points, and deal with their cells. It is
 * software-pipelined, as a tile's cells are counted an iteration after they are found. A file
 * defines a `locator` before this, and the four functions declared here after it. `type` is a
 * constant. */
#pragma once

#include "cpu/isa/avx2/adding.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_prepared_axis *axes);
BW_INLINE int64_t point_bytes(bw_dtype type);
/* Writes the cells of n points: a multiple of 8, and at most a tile. */
BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells);
/* Finds a tile's cells in the quickest way, in any order unless `ordered`. Says whether all its
 * points stayed out of the guard band, without which the cells may be wrong. */
BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells);

enum { ITERATION = BW_PARTS * TILE, MOST_EXACT_TILES = 256 };

/* What is done with the cell numbers of a tile. Callers always pass a constant. */
typedef enum { WRITING, SUMMING, COUNTING, COUNTING_PAIRS, COUNTING_LINES } purpose;

BW_INLINE bool is_counting(purpose why) { return why >= COUNTING; }
BW_INLINE int kept_per_tile(purpose why) { return why == COUNTING_PAIRS ? TILE / 2 : TILE; }

/* The place of the current tile. An iteration takes a tile from each part when counting, and
 * otherwise one tile. */
typedef struct {
  const char *x;
  int64_t iterations; /* how many are left */
  void *subhistograms[BW_SUBHISTOGRAMS];

  uint32_t *written;
  const char *weights;
  bw_dtype weight_type;

  int64_t gap, table_gap;    /* from one part to the next, in bytes and in entries */
  uint16_t *kept, *all_kept; /* the cells of the iteration before: this part's, and every part's */
  uint16_t pair_width;
} cursor;

BW_INLINE void move_by_parts(purpose why, cursor *at, int64_t parts) {
  at->x += parts * at->gap;
  at->kept += parts * TILE;
#pragma GCC unroll 4
  for (int k = 0; k < BW_SUBHISTOGRAMS; k++)
    if (why == COUNTING_LINES)
      at->subhistograms[k] = (uint32_t *)at->subhistograms[k] + parts * at->table_gap;
}

/* Moves to the next tile, and says whether there is one. */
BW_INLINE bool next_tile(bw_dtype type, purpose why, cursor *at) {
  if (why == WRITING) at->written += TILE;
  if (why == SUMMING) at->weights += TILE * bw_size_of(at->weight_type);
  if (is_counting(why) && __builtin_expect(at->kept < at->all_kept + ITERATION - TILE, 1)) {
    move_by_parts(why, at, 1);
    return true;
  }
  if (is_counting(why)) move_by_parts(why, at, 1 - BW_PARTS);
  at->x += TILE * point_bytes(type);
  return --at->iterations > 0;
}

/* Counting lags an iteration behind locating, so that it waits for none of the vector work in
 * progress. Stores bound its speed, so the cell numbers are kept in 16 bits, which takes half as
 * many stores. */
BW_INLINE void count_and_keep(bw_dtype type, purpose why, const cursor *at, const __m256i *cells) {
  __m256i first = _mm256_packus_epi32(cells[0], cells[1]);
  __m256i second = _mm256_packus_epi32(cells[2], cells[3]);
  count_cells(at->subhistograms, at->kept, kept_per_tile(why), at->x, TILE * point_bytes(type));
  __m256i *kept = (__m256i *)at->kept;
  if (why == COUNTING_PAIRS) {
    __m256i width = _mm256_set1_epi16((int16_t)at->pair_width);
    kept[0] = _mm256_add_epi16(_mm256_mullo_epi16(first, width), second);
  } else {
    kept[0] = first;
    kept[1] = second;
  }
}

BW_INLINE void deal_with_cells(bw_dtype type, purpose why, const cursor *at,
                               const uint32_t *cells) {
  if (is_counting(why))
    count_and_keep(type, why, at, (const __m256i *)cells);
  else if (why == WRITING)
    prefetch_all(at->x, BYTES_AHEAD_IN_ORDER, TILE * point_bytes(type));
  else if (at->weight_type == BW_FLOAT32)
    sum_cells(at->subhistograms, cells, at->x, point_bytes(type), at->weights, BW_FLOAT32);
  else
    sum_cells(at->subhistograms, cells, at->x, point_bytes(type), at->weights, BW_FLOAT64);
}

/* Locates one tile and deals with its cells. It returns false only if it was asked to estimate, and
 * a point was in the guard band. */
BW_INLINE bool take_tile(const locator *on, bw_dtype type, purpose why, bool exactly,
                         const cursor *at) {
  __m256i vectors[TILE / 8];
  uint32_t *cells = why == WRITING ? at->written : (uint32_t *)vectors;
  if (exactly)
    locate(on, type, at->x, TILE, cells);
  else if (__builtin_expect(!estimate(on, type, at->x, !is_counting(why), cells), 0))
    return false;
  deal_with_cells(type, why, at, cells);
  return true;
}

/* Rounded data has many values on edges, and estimating those is wasted work. So an estimate that
 * fails at once doubles the number of tiles that are located exactly before the next. The two ways
 * have a loop each, as one would run out of registers. */
BW_INLINE void take_tiles(const locator *on, bw_dtype type, purpose why, cursor *at) {
  for (int64_t wait = 1; at->iterations > 0;) {
    const char *start = at->x;
    while (take_tile(on, type, why, false, at))
      if (!next_tile(type, why, at)) return;
    wait = at->x == start ? bw_min(2 * wait, MOST_EXACT_TILES) : 1;
    barrier(); /* otherwise the compiler saves every tile's points for this rare case */
    for (int64_t k = 0; k < wait; k++) {
      take_tile(on, type, why, true, at);
      if (!next_tile(type, why, at)) return;
    }
  }
}
