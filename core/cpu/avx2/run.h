/* The loops that every kind of axis shares. A file includes this after defining a `locator`, and
 * then defines the four functions declared here. It gets write_cells and add_run compiled around
 * them. `type` is always a constant. */
#pragma once

#include "cpu/avx2/pairs.h"
#include "cpu/avx2/tally.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_axis *axes);
BW_INLINE int64_t point_bytes(bw_dtype type);
/* Writes the cells of n points: a multiple of 8, and at most a strand. */
BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells);
/* The quickest way for a strand, whose cells may come out in any order unless `ordered`. Says
 * whether it is sure of them all. */
BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells);

enum { TURN = BW_PARTS * STRAND, LEAST_TURNS_APART = 64, MOST_WARY_STRANDS = 256 };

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

/* Says whether there is one. */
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

/* Counts lag a turn behind, so that they wait for none of the vector work in progress. */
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
  int64_t lane_bytes = run->lane_gap * bw_size_of(run->weights ? BW_FLOAT64 : BW_UINT32);
  for (int k = 0; k < BW_LANES; k++) at.lanes[k] = (char *)run->table + k * lane_bytes;
  return at;
}

BW_INLINE void count_turns(const locator *on, bw_dtype type, purpose why, cursor at,
                           int64_t turns) {
  /* The first turn has none before it. It gets one of cell 0, which is taken back at the end. */
  _Alignas(CACHE_LINE) uint16_t kept[TURN];
#pragma GCC unroll 8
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
