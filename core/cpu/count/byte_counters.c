/* Counting in a large table. A private histogram has one byte for each cell, so that four times as
 * much of it stays in the cache, and a byte that wraps round carries 256 into the result. */
#include "cpu/count/private.h"
#include "cpu/loops/increments.h"

static void add_to_result(const bw_stream *stream, uint32_t cell, int64_t count) {
  if (bw_is_inside(stream, cell))
    __atomic_fetch_add(&stream->table.first[cell - 1].integer, count, __ATOMIC_RELAXED);
}

BW_INLINE void increment(uint8_t *table, const bw_stream *stream, uint32_t cell) {
  if (__builtin_expect(++table[cell] == 0, 0)) add_to_result(stream, cell, 256);
}

static void add_cells(const bw_counter *counter, const bw_stream *stream, void *table,
                      const uint32_t *cells, int n, bw_lookahead ahead) {
  if (bw_is_one_cell(cells, n)) {
    add_to_result(stream, cells[0], n);
    return;
  }
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    bw_prefetch(ahead, i);
#pragma GCC unroll 8
    for (int j = 0; j < 8; j++) increment(table, stream, cells[i + j]);
  }
  for (; i < n; i++) increment(table, stream, cells[i]);
}

static void count_piece(const bw_counter *counter, const bw_stream *stream, void *table,
                        int64_t start, int64_t end) {
  start = bw_count_while_dropping(counter, stream, table, start, end, add_cells);
  bw_count_blocks(counter, stream, table, start, end, add_cells);
}

static void set_up(bw_counter *counter, const bw_stream *stream) {
  bw_set_up_private(counter, stream, BW_UINT8);
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  bw_count_privately(counter, stream, scratch, count_piece, bw_merge_private);
}

const bw_strategy bw_byte_counters_strategy = {"byte counters", bw_counts_points, set_up, add};
