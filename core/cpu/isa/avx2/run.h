/* The kernels around the loop of strands.h. The file for each kind of axis includes this, and gets
 * write_cells and add_run compiled for its own locator. */
#pragma once

#include "cpu/isa/avx2/pairs.h"
#include "cpu/isa/avx2/strands.h"

enum { LEAST_TURNS_APART = 64 };

/* Returns how many it wrote: all but fewer than eight. */
BW_INLINE int write_cells(bw_dtype type, const bw_axis *axis, const void *x, int n,
                          uint32_t *cells) {
  locator on = make_locator(type, axis);
  cursor at = {.x = x, .turns = n / STRAND, .written = cells};
  take_turns(&on, type, WRITING, &at);
  locate(&on, type, at.x, n % STRAND / 8 * 8, at.written);
  return n / 8 * 8;
}

BW_INLINE cursor along_run(bw_dtype type, const bw_run *run, int64_t first) {
  cursor at = {.x = (const char *)run->x + first * point_bytes(type)};
  bw_find_lanes(at.lanes, run);
  return at;
}

BW_INLINE void count_turns(const locator *on, bw_dtype type, purpose why, cursor at,
                           int64_t turns) {
  /* The first turn has none before it. It gets one of cell 0, which is taken back at the end. */
  _Alignas(CACHE_LINE) uint16_t kept[TURN];
#pragma GCC unroll 8 /* or it becomes a string instruction, slow to start */
  for (int i = 0; i < TURN; i += 16)
    _mm256_store_si256((__m256i *)(kept + i), _mm256_setzero_si256());
  at.kept = at.all_kept = kept;
  at.turns = turns;
  take_turns(on, type, why, &at);
#pragma GCC unroll 1
  for (int k = 0; k < BW_PARTS; k++, next_strand(type, why, &at)) {
    count_cells(at.lanes, at.kept, kept_per_strand(why), NULL, 0);
    *(uint32_t *)at.lanes[0] -= (uint32_t)kept_per_strand(why);
  }
}

/* A run is cut into parts. */
BW_INLINE int64_t count_run(const locator *on, bw_dtype type, const bw_run *run) {
  int64_t done = 0;
  for (int64_t turns; (turns = (run->length - done) / TURN) > 0; done += turns * TURN) {
    cursor at = along_run(type, run, done);
    if (turns >= LEAST_TURNS_APART) turns -= (turns - 5) % 8; /* for different cache sets */
    at.gap = turns * STRAND * point_bytes(type);
    bw_pairs pairs;
    if (!bw_open_pairs(&pairs, run->cells, turns * TURN)) {
      count_turns(on, type, COUNTING, at, turns);
      continue;
    }
    at.pair_width = (uint16_t)pairs.width;
    for (int k = 0; k < BW_LANES; k++) at.lanes[k] = bw_pair_lane(&pairs, k);
    count_turns(on, type, COUNTING_PAIRS, at, turns);
    bw_fold_pairs(run->table, &pairs);
  }
  return done;
}

/* Each part is a line, with a table of its own. */
BW_INLINE int64_t count_lines(const locator *on, bw_dtype type, const bw_run *run) {
  cursor at = along_run(type, run, 0);
  at.gap = run->line_gap * point_bytes(type);
  at.table_gap = run->table_gap;
  count_turns(on, type, COUNTING_LINES, at, run->length / STRAND);

  /* What is left of a line is located with enough points before it to make a multiple of 8. */
  int left = (int)(run->length % STRAND), located = (left + 7) / 8 * 8;
  for (int64_t line = 0; line < BW_PARTS && left > 0; line++) {
    uint32_t cells[STRAND], *table = (uint32_t *)run->table + line * run->table_gap;
    locate(on, type, at.x + line * at.gap + (run->length - located) * point_bytes(type), located,
           cells);
    for (int i = located - left; i < located; i++) table[cells[i]]++;
  }
  return run->length;
}

/* Weights are added in order. */
BW_INLINE int64_t sum_run(const locator *on, bw_dtype type, const bw_run *run) {
  cursor at = along_run(type, run, 0);
  at.weights = run->weights;
  at.weight_type = run->weight_type;
  at.turns = run->length / STRAND;
  take_turns(on, type, SUMMING, &at);
  return run->length / STRAND * STRAND;
}

BW_INLINE int64_t add_run(bw_dtype type, const bw_run *run) {
  locator on = make_locator(type, run->axes);
  if (run->weights) return sum_run(&on, type, run);
  if (run->cells > BW_MOST_RUN_CELLS) return 0;
  return run->table_gap ? count_lines(&on, type, run) : count_run(&on, type, run);
}
