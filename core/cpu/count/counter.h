/* The second half of counting: adding up cells. A counter is chosen for streams of one size, and
 * then serves any number of streams no larger. */
#pragma once

#include "cpu/count/stream.h"

typedef struct bw_counter {
  /* Unless it `clears_scratch` itself, `scratch` starts zeroed, and if that is `reused`, every
   * entry that can be a cell is left zeroed too. */
  void (*add)(const struct bw_counter *counter, const bw_stream *stream, void *scratch);
  int workers;
  size_t scratch_bytes;
  bool clears_scratch, reused;

  /* A private table is `lanes` copies, `lane_length` entries apart. */
  int lanes;
  int64_t lane_length;
  int64_t table_bytes;
  int64_t slices; /* of weighted input */
} bw_counter;

enum { BW_SCRATCH_PER_THREAD = 64 << 20 };

/* Room for the cells and those outside, padded so that lanes fall in different cache sets. */
static inline int64_t bw_lane_length(uint32_t cells) {
  int64_t length = bw_divide_up((int64_t)cells + 1 + BW_SPARE_CELLS, 16) * 16;
  return length % 256 == 0 ? length + 16 : length;
}

static inline int64_t bw_lane_gap(const bw_counter *counter) {
  return counter->lanes > 1 ? counter->lane_length : 0;
}

bw_counter bw_choose_counts(const bw_stream *stream, int workers);
bw_counter bw_choose_sums(const bw_stream *stream, int workers);
/* For bundles of a plan whose lines are runs, best in multiples of BW_PARTS lines. Unlike the
 * others, it clears a table that is to be overwritten. */
bool bw_lines_are_runs(const bw_plan *plan, const bw_kernels *kernels);
bw_counter bw_choose_line_runs(const bw_stream *stream);
/* Adds straight into the result: for few points, and for tables too large to copy. */
bw_counter bw_choose_direct(const bw_stream *stream, int workers);

void bw_clear_table(const bw_tensor *table);
/* Counts any plan, by streams and counters. It needs no memory, but is faster with some. */
void bw_count_lines(const bw_plan *plan);
