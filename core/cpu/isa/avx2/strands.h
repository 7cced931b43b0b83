/* The loop that every kind of axis shares: locate a strand of points, and deal with its cells. A
 * file defines a `locator` before this, and the four functions declared here after it. `type` is
 * always a constant. */
#pragma once

#include "cpu/isa/avx2/tally.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_axis *axes);
BW_INLINE int64_t point_bytes(bw_dtype type);
/* Writes the cells of n points: a multiple of 8, and at most a strand. */
BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells);
/* The quickest way for a strand, whose cells may come out in any order unless `ordered`. Says
 * whether it is sure of them all. */
BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells);

enum { TURN = BW_PARTS * STRAND, MOST_WARY_STRANDS = 256 };

/* What becomes of the cells. Always a constant. */
typedef enum { WRITING, SUMMING, COUNTING, COUNTING_PAIRS, COUNTING_LINES } purpose;

BW_INLINE bool is_counting(purpose why) { return why >= COUNTING; }
BW_INLINE int kept_per_strand(purpose why) { return why == COUNTING_PAIRS ? STRAND / 2 : STRAND; }

/* Where a strand is. A turn is a strand of each part when counting, and otherwise one strand. */
typedef struct {
  const char *x;
  int64_t turns; /* that are left */
  void *lanes[BW_LANES];

  uint32_t *written;
  const char *weights;
  bw_dtype weight_type;

  int64_t gap, table_gap;    /* from one part to the next, in bytes and in entries */
  uint16_t *kept, *all_kept; /* the cells of the turn before: this part's, and every part's */
  uint16_t pair_width;
} cursor;

BW_INLINE void move_by_parts(purpose why, cursor *at, int64_t parts) {
  at->x += parts * at->gap;
  at->kept += parts * STRAND;
#pragma GCC unroll 4
  for (int k = 0; k < BW_LANES; k++)
    if (why == COUNTING_LINES) at->lanes[k] = (uint32_t *)at->lanes[k] + parts * at->table_gap;
}

/* Moves to the next strand, and says whether there is one. */
BW_INLINE bool next_strand(bw_dtype type, purpose why, cursor *at) {
  if (why == WRITING) at->written += STRAND;
  if (why == SUMMING) at->weights += STRAND * bw_size_of(at->weight_type);
  if (is_counting(why) && __builtin_expect(at->kept < at->all_kept + TURN - STRAND, 1)) {
    move_by_parts(why, at, 1);
    return true;
  }
  if (is_counting(why)) move_by_parts(why, at, 1 - BW_PARTS);
  at->x += STRAND * point_bytes(type);
  return --at->turns > 0;
}

/* Counts lag a turn behind, so that they wait for none of the vector work in progress. Stores bound
 * their speed, so the cells wait in 16 bits, which take half as many. */
BW_INLINE void count_and_keep(bw_dtype type, purpose why, const cursor *at, const __m256i *cells) {
  __m256i first = _mm256_packus_epi32(cells[0], cells[1]);
  __m256i second = _mm256_packus_epi32(cells[2], cells[3]);
  count_cells(at->lanes, at->kept, kept_per_strand(why), at->x, STRAND * point_bytes(type));
  __m256i *kept = (__m256i *)at->kept;
  if (why == COUNTING_PAIRS) {
    __m256i width = _mm256_set1_epi16((int16_t)at->pair_width);
    kept[0] = _mm256_add_epi16(_mm256_mullo_epi16(first, width), second);
  } else {
    kept[0] = first;
    kept[1] = second;
  }
}

BW_INLINE void tally(bw_dtype type, purpose why, const cursor *at, const uint32_t *cells) {
  if (is_counting(why))
    count_and_keep(type, why, at, (const __m256i *)cells);
  else if (why == WRITING)
    prefetch_all(at->x, BYTES_AHEAD_IN_ORDER, STRAND * point_bytes(type));
  else if (at->weight_type == BW_FLOAT32)
    sum_cells(at->lanes, cells, at->x, point_bytes(type), at->weights, BW_FLOAT32);
  else
    sum_cells(at->lanes, cells, at->x, point_bytes(type), at->weights, BW_FLOAT64);
}

/* Fails only if it is not `wary`, and the estimate is in doubt. */
BW_INLINE bool take_strand(const locator *on, bw_dtype type, purpose why, bool wary,
                           const cursor *at) {
  __m256i vectors[STRAND / 8];
  uint32_t *cells = why == WRITING ? at->written : (uint32_t *)vectors;
  if (wary)
    locate(on, type, at->x, STRAND, cells);
  else if (__builtin_expect(!estimate(on, type, at->x, !is_counting(why), cells), 0))
    return false;
  tally(type, why, at, cells);
  return true;
}

/* Doubts come in company, so an estimate that fails at once doubles the wait for the next. The two
 * ways have a loop each, as one would run out of registers. */
BW_INLINE void take_turns(const locator *on, bw_dtype type, purpose why, cursor *at) {
  for (int64_t wait = 1; at->turns > 0;) {
    const char *start = at->x;
    while (take_strand(on, type, why, false, at))
      if (!next_strand(type, why, at)) return;
    wait = at->x == start ? bw_min(2 * wait, MOST_WARY_STRANDS) : 1;
    barrier(); /* or every strand's points are saved for this */
    for (int64_t k = 0; k < wait; k++) {
      take_strand(on, type, why, true, at);
      if (!next_strand(type, why, at)) return;
    }
  }
}
