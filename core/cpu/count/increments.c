/* The plain way to count many points: vector code finds the cells of a block, and scalar code then
 * increments them in a private histogram of uint32, while it prefetches the next block. */
#include "cpu/loops/increments.h"

#include "cpu/count/private.h"

void bw_add_increments(const bw_counter *counter, const bw_stream *stream, void *table,
                       const uint32_t *cells, int n, bw_lookahead ahead) {
  uint32_t *counts = table;
  if (bw_is_one_cell(cells, n)) {
    counts[cells[0]] += (uint32_t)n;
    return;
  }
  int64_t gap = bw_subhistogram_gap(counter);
  void *subhistograms[BW_SUBHISTOGRAMS] = {counts, counts + gap, counts + 2 * gap,
                                           counts + 3 * gap};
  int i = 0;
  for (; i + 16 <= n; i += 16) {
    bw_prefetch(ahead, i);
    bw_prefetch(ahead, i + 8);
    if (ahead.step > 8) {
      bw_prefetch(ahead, i + 4);
      bw_prefetch(ahead, i + 12);
    }
    bw_count_eight(subhistograms, cells + i);
    bw_count_eight(subhistograms, cells + i + 8);
  }
  for (; i < n; i++) counts[cells[i]]++;
}

static void count_piece(const bw_counter *counter, const bw_stream *stream, void *table,
                        int64_t start, int64_t end) {
  start = bw_count_while_dropping(counter, stream, table, start, end, bw_add_increments);
  bw_count_blocks(counter, stream, table, start, end, bw_add_increments);
}

static void set_up(bw_counter *counter, const bw_stream *stream) {
  bw_set_up_private(counter, stream, BW_UINT32);
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  bw_count_privately(counter, stream, scratch, count_piece, bw_merge_private);
}

const bw_strategy bw_increments_strategy = {"increments", bw_counts_points, set_up, add};
