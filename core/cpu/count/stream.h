/* The first half of counting: from points to cells, a block at a time.
 *
 * A stream is the points of one line, or of a batch of neighbouring lines. Its cells are numbered
 * from 1, in the order of the table. 0 and `cells` + 1 mean outside, so that a strategy can add
 * every point to a slightly larger table without a branch. */
#pragma once

#include "cpu/cpu.h"

typedef struct {
  const bw_plan *plan;
  const bw_kernels *kernels;
  int64_t length;
  uint32_t cells;
  bw_cells table; /* this stream's part of the plan's table, from cell 1 */

  int32_t lines;
  int64_t row_length; /* the most equally spaced lines that a batch can have; 0 without lines */
  bool interleaved;   /* the lines alternate in memory, rather than follow one another */

  bw_tensor weights, samples, x[BW_MAX_DIMS];
} bw_stream;

typedef struct {
  _Alignas(64) uint32_t cells[BW_BLOCK];
} bw_cell_block;

/* How many cells one line of the plan has. */
uint32_t bw_line_cells(const bw_plan *plan);
/* Makes the stream of all the points of a plan that has no lines. */
void bw_open_stream(bw_stream *stream, const bw_plan *plan, const bw_kernels *kernels);
/* Finds the cells of n points from `start`. Ids outside their axis also go to `spill`, unless that
 * is NULL. */
void bw_locate(const bw_stream *stream, int64_t start, int n, uint32_t *cells, bw_spill *spill);
void bw_spill_id(bw_spill *spill, int64_t id, int64_t times);

static inline bool bw_is_inside(const bw_stream *stream, uint32_t cell) {
  return cell - 1 < stream->cells;
}

static inline bool bw_counts_points(const bw_stream *stream) {
  return stream->plan->table->cell == &bw_count_cell;
}

/* How many bit patterns the stream's values can have, if they are of 8 or 16 bits. */
static inline int64_t bw_pattern_count(const bw_stream *stream) {
  return bw_size_of(stream->x->dtype) == 1 ? 1 << 8 : 1 << 16;
}

/* How many points to locate before adding them. Wide values are limited by memory, so they come in
 * short blocks, and one block's prefetches finish during the next. */
static inline int64_t bw_block_for(const bw_stream *stream) {
  return bw_size_of(stream->x->dtype) == 8 ? BW_BLOCK / 4 : BW_BLOCK;
}
