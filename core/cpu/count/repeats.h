/* Streaks of weights that go to one cell, as sorted and constant data have. Each would wait for the
 * store of the one before, so a streak is summed in a register, in the same order. */
#pragma once

#include "cpu/count/stream.h"

enum { BW_REPEAT_SAMPLE = 32 };

/* How many of a sample of n points are in the same cell as the next; 0 if n is too few to tell. */
int bw_sample_repeats(const uint32_t *cells, int n);

/* Short streaks overlap by themselves, and those outside are cheaper to drop or to spread. */
static inline bool bw_has_streaks(const bw_stream *stream, const uint32_t *cells, int repeats) {
  return cells[0] - 1 < stream->cells && repeats >= BW_REPEAT_SAMPLE - 1;
}

/* Adds n points from `start`. The tables begin at cell 1, and `squares` may be NULL. */
void bw_add_streaks(const bw_stream *stream, double *sums, double *squares, const uint32_t *cells,
                    const double *weights, int64_t start, int n);
