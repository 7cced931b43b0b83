/* Handing contiguous points to a fused kernel, which locates and adds them in one loop. */
#pragma once

#include "cpu/count/strategy.h"

/* Whether there is a kernel for this stream's axes, layout and cells. */
bool bw_can_fuse(const bw_stream *stream);
/* Adds points from `start` to a private histogram, and returns where it stopped. */
int64_t bw_add_fused(const bw_counter *counter, const bw_stream *stream, void *table, int64_t start,
                     int64_t end);

/* How many cells a fused kernel sees. It knows nothing of flow, so it counts the bins, and has one
 * more entry on each side of them. */
static inline uint32_t bw_fused_cells(const bw_stream *stream) {
  return stream->plan->flow ? stream->plan->axes->bins : stream->cells;
}

static inline bool bw_popcount_takes(const bw_kernels *kernels, int64_t cells) {
  return kernels->popcount && cells <= BW_MOST_POPCOUNT_CELLS;
}
