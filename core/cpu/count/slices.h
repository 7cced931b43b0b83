/* Adding in a fixed order, for cells whose sums round. The input is cut into slices, each goes to a
 * private histogram, and those are merged in order. The slices depend only on the stream's length
 * and cells, so neither the threads nor the instruction set can change a bit. */
#pragma once

#include "cpu/count/strategy.h"

typedef struct {
  /* Empties a private histogram, and adds the points from `start` up to `end`. */
  void (*add)(const bw_counter *counter, const bw_stream *stream, bw_cells table, int64_t start,
              int64_t end);
  /* Merges a private histogram's cells from `first` up to `end`, counted from 0, into the stream's
   * table. */
  void (*merge)(const bw_counter *counter, const bw_stream *stream, bw_cells table, int64_t first,
                int64_t end);
} bw_slice_steps;

/* How many slices the stream gets. It gets none if its points do not pay for even one private
 * histogram of this many sub-histograms. */
int64_t bw_count_slices(const bw_stream *stream, int subhistograms);
void bw_set_up_slices(bw_counter *counter, const bw_stream *stream, int subhistograms);
void bw_add_slices(const bw_counter *counter, const bw_stream *stream, void *scratch,
                   const bw_slice_steps *steps);

/* Whether the weighted strategy gains on the generic one. The two add in different orders, so the
 * answer must not depend on the instruction set's tuning. */
bool bw_weighted_slices_pay(const bw_stream *stream);
