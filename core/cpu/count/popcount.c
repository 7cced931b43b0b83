/* Counting few cells with no increments, by the positional popcount of an instruction set that has
 * one. Repeats and points outside cost it nothing more, so nothing is dropped first. */
#include "cpu/count/fused.h"
#include "cpu/count/private.h"
#include "cpu/loops/increments.h"

static void add_cells(const bw_counter *counter, const bw_stream *stream, void *table,
                      const uint32_t *cells, int n, bw_lookahead ahead) {
  /* With flow, a located block has three more cells than the fused kernel does, and so may have too
   * many for the popcount. */
  if (bw_is_one_cell(cells, n) || !bw_popcount_takes(stream->kernels, stream->cells))
    bw_add_increments(counter, stream, table, cells, n, ahead);
  else
    stream->kernels->popcount(table, stream->cells, cells, n, ahead);
}

static void count_piece(const bw_counter *counter, const bw_stream *stream, void *table,
                        int64_t start, int64_t end) {
  if (bw_can_fuse(stream)) start = bw_add_fused(counter, stream, table, start, end);
  bw_count_blocks(counter, stream, table, start, end, add_cells);
}

static bool serves(const bw_stream *stream) {
  return bw_counts_points(stream) &&
         bw_popcount_takes(stream->kernels,
                           bw_can_fuse(stream) ? bw_fused_cells(stream) : stream->cells);
}

static void set_up(bw_counter *counter, const bw_stream *stream) {
  bw_set_up_private(counter, stream, BW_UINT32);
  counter->adding = BW_BY_POPCOUNT;
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  bw_count_privately(counter, stream, scratch, count_piece, bw_merge_private);
}

const bw_strategy bw_popcount_strategy = {"popcount", serves, set_up, add};
