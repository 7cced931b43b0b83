/* The first half of counting: points to cells, a block at a time.
 *
 * A stream is the points of one line, or of a bundle of neighbouring lines. Its cells are numbered
 * from 1, in the order of the table. 0 and `cells` + 1 mean outside, so that a counter can add
 * every point to a slightly larger table without a branch. */
#pragma once

#include "cpu/cpu.h"

typedef struct {
  const bw_plan *plan;
  const bw_kernels *kernels;
  int64_t length;
  uint32_t cells;
  void *table; /* this stream's part of the plan's tables */
  double *squares;

  int32_t lines;
  bool interleaved; /* the lines take turns, rather than follow one another */

  bw_tensor weights, x[BW_MAX_DIMS];
} bw_stream;

typedef struct {
  _Alignas(64) uint32_t cells[BW_BLOCK];
} bw_cell_block;

/* The cells of one line of the plan. */
uint32_t bw_line_cells(const bw_plan *plan);
/* The stream of all the points of a plan without lines. */
void bw_open_stream(bw_stream *stream, const bw_plan *plan);
/* Ids outside their axis go to `spill`, unless it is NULL. */
void bw_locate(const bw_stream *stream, int64_t start, int n, uint32_t *cells, bw_spill *spill);

/* Adds points from `start` to a private table in one fused loop, where there is one for them.
 * Returns where it stopped. */
int64_t bw_add_run(const bw_stream *stream, int64_t start, int64_t end, void *table,
                   int64_t lane_gap);

/* How many points to locate before adding them. Wide values, which memory holds back, take short
 * turns: the prefetches of one then finish during the next. */
static inline int64_t bw_turn(const bw_stream *stream) {
  return bw_size_of(stream->x->dtype) == 8 ? BW_BLOCK / 4 : BW_BLOCK;
}

static inline bw_lookahead bw_look_ahead(const bw_tensor *t, int64_t start) {
  int64_t step = t->ndim == 1 ? t->strides[0] * bw_size_of(t->dtype) : 0;
  return (bw_lookahead){(uintptr_t)t->data + (uintptr_t)((start + BW_BLOCK) * step),
                        (uintptr_t)step};
}
