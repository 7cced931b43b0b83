/* The loops that every kind of axis shares. A file includes this after defining a `locator`, a
 * struct with the flag `can_estimate`, and then defines the four functions declared here. It gets
 * write_cells and add_run compiled around them. `type` is always a constant. */
#pragma once

#include "cpu/avx2/tally.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_axis *axes);
BW_INLINE int64_t point_bytes(bw_dtype type);
/* Writes the cells of n points: a multiple of 8, and at most a turn. */
BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells);
/* A quicker way for eight points, which may come out in any order unless `ordered`. It clears a
 * lane of `certainty` if it is not sure of them all. */
BW_INLINE __m256i estimate(const locator *on, bw_dtype type, const void *x, bool ordered,
                           __m256i *certainty);

enum { LEAST_TURNS_FOR_PARTS = 64, MOST_WARY_TURNS = 64 };
enum { BYTES_AHEAD_IN_ORDER = 2048, BYTES_AHEAD_WITH_WEIGHTS = 1024, BYTES_AHEAD_IN_PARTS = 512 };

/* Says whether every cell is sure. */
BW_INLINE bool estimate_turn(const locator *on, bw_dtype type, purpose why, const cursor *at) {
  bool ordered = why == WRITING || why == SUMMING;
  __m256i certainty = _mm256_set1_epi32(1);
  const char *x = at->x;
#pragma GCC unroll 4
  for (int i = 0; i < turn_length(why); i += STRAND, x += at->gap) {
#pragma GCC unroll 4
    for (int j = 0; j < STRAND; j += 8)
      store_eight(at->cells + i + j,
                  estimate(on, type, x + j * point_bytes(type), ordered, &certainty));
  }
  return !lane_bits(_mm256_cmpeq_epi32(certainty, _mm256_setzero_si256()));
}

BW_INLINE void locate_turn(const locator *on, bw_dtype type, purpose why, const cursor *at) {
#pragma GCC unroll 1
  for (int64_t k = 0; k < turn_length(why) / STRAND; k++)
    locate(on, type, at->x + k * at->gap, STRAND, at->cells + k * STRAND);
}

/* Doubts come in company, so an estimate that fails at once doubles the wait for the next. */
BW_INLINE void take_turns(const locator *on, bw_dtype type, purpose why, cursor *at,
                          int64_t turns) {
  for (int64_t wait = 1; turns > 0; wait = bw_min(2 * wait, MOST_WARY_TURNS)) {
    if (on->can_estimate)
      for (; turns > 0 && estimate_turn(on, type, why, at); turns--, wait = 1)
        finish_turn(point_bytes(type), why, at);
    for (int64_t k = 0; k < wait && turns > 0; k++, turns--) {
      locate_turn(on, type, why, at);
      finish_turn(point_bytes(type), why, at);
    }
  }
}

BW_INLINE cursor in_order(bw_dtype type, const void *x, uint32_t *cells) {
  return (cursor){.x = x,
                  .gap = STRAND * point_bytes(type),
                  .advance = TURN * point_bytes(type),
                  .ahead = BYTES_AHEAD_IN_ORDER,
                  .cells = cells};
}

BW_INLINE cursor along_run(bw_dtype type, const bw_run *run, int64_t first, uint32_t *cells) {
  cursor at = in_order(type, (const char *)run->x + first * point_bytes(type), cells);
  int64_t lane_bytes = run->lane_gap * bw_size_of(run->weights ? BW_FLOAT64 : BW_UINT32);
  for (int k = 0; k < BW_LANES; k++) at.lanes[k] = (char *)run->table + k * lane_bytes;
  at.weights = run->weights;
  at.weight_type = run->weight_type;
  return at;
}

/* Returns how many it wrote: all but fewer than eight. */
BW_INLINE int write_cells(bw_dtype type, const bw_axis *axis, const void *x, int n,
                          uint32_t *cells) {
  locator on = make_locator(type, axis);
  cursor at = in_order(type, x, cells);
  take_turns(&on, type, WRITING, &at, n / TURN);
  locate(&on, type, at.x, n % TURN / 8 * 8, at.cells);
  return n / 8 * 8;
}

/* A long run is cut into parts, and a turn takes a strand of each. */
BW_INLINE int64_t count_run(const locator *on, bw_dtype type, const bw_run *run) {
  _Alignas(64) uint32_t cells[TURN];
  int64_t done = 0;
  for (int64_t turns; (turns = (run->length - done) / TURN) > 0; done += turns * TURN) {
    cursor at = along_run(type, run, done, cells);
    if (turns >= LEAST_TURNS_FOR_PARTS) {
      turns -= (turns - 5) % 8; /* so that the parts fall in different cache sets */
      at.advance = at.gap;
      at.ahead = BYTES_AHEAD_IN_PARTS;
      at.gap *= turns;
    }
    bw_pairs pairs;
    if (!bw_open_pairs(&pairs, run->cells, turns * TURN)) {
      take_turns(on, type, COUNTING, &at, turns);
      continue;
    }
    at.pair_width = pairs.width;
    for (int k = 0; k < BW_LANES; k++) at.lanes[k] = bw_pair_lane(&pairs, k);
    take_turns(on, type, COUNTING_PAIRS, &at, turns);
    bw_fold_pairs(run->table, &pairs);
  }

  cursor at = along_run(type, run, done, cells);
  int left = (int)(run->length - done) / 8 * 8;
  locate(on, type, at.x, left, cells);
  for (int i = 0; i < left; i += 8) {
    prefetch(at.x, at.ahead + i * point_bytes(type), 8 * point_bytes(type));
    bw_count_eight(at.lanes, cells + i);
  }
  return done + left;
}

/* Weights are added in order. */
BW_INLINE int64_t sum_run(const locator *on, bw_dtype type, const bw_run *run) {
  _Alignas(64) uint32_t cells[TURN];
  cursor at = along_run(type, run, 0, cells);
  at.advance = turn_length(SUMMING) * point_bytes(type);
  at.ahead = BYTES_AHEAD_WITH_WEIGHTS;
  int64_t turns = run->length / turn_length(SUMMING);
  take_turns(on, type, SUMMING, &at, turns);
  return turns * turn_length(SUMMING);
}

BW_INLINE int64_t add_run(bw_dtype type, const bw_run *run) {
  locator on = make_locator(type, run->axes);
  return run->weights ? sum_run(&on, type, run) : count_run(&on, type, run);
}
