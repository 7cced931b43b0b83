/* Unweighted counting in a private table for each thread, as narrow as keeps it in the cache:
 * lanes of uint32, one lane of uint32, or bytes that carry into the result. */
#include <string.h>

#include "cpu/count/counter.h"
#include "cpu/loops/increments.h"

enum { MOST_CELLS_FOR_LANES = 2048, MOST_CELLS_FOR_WORDS = 1 << 17, MERGE_GRAIN = 1 << 18 };

enum { WORTH_DROPPING_FROM = 8 * BW_BLOCK, PIECES_PER_WORKER = 32 };

/* Tables are merged this often, before a uint32 can wrap. */
#define ROUND_LENGTH ((int64_t)1 << 31)

typedef struct {
  const bw_counter *counter;
  const bw_stream *stream;
  char *tables;
  int64_t round_start;
} job;

static bool uses_bytes(const bw_counter *counter) {
  return counter->table_bytes == counter->lane_length;
}

static bw_dtype entry_type(const bw_counter *counter) {
  return uses_bytes(counter) ? BW_UINT8 : BW_UINT32;
}

static bool is_inside(const bw_stream *stream, uint32_t cell) { return cell - 1 < stream->cells; }

static void add_to_result(const bw_stream *stream, uint32_t cell, int64_t count) {
  if (is_inside(stream, cell))
    __atomic_fetch_add((int64_t *)stream->table + cell - 1, count, __ATOMIC_RELAXED);
}

static void add_to_words(uint32_t *table, int64_t lane_gap, const uint32_t *cells, int n,
                         bw_lookahead ahead) {
  void *lanes[BW_LANES] = {table, table + lane_gap, table + 2 * lane_gap, table + 3 * lane_gap};
  int i = 0;
  for (; i + 16 <= n; i += 16) {
    bw_prefetch(ahead, i);
    bw_prefetch(ahead, i + 8);
    if (ahead.step > 8) {
      bw_prefetch(ahead, i + 4);
      bw_prefetch(ahead, i + 12);
    }
    bw_count_eight(lanes, cells + i);
    bw_count_eight(lanes, cells + i + 8);
  }
  for (; i < n; i++) table[cells[i]]++;
}

BW_INLINE void add_to_byte(uint8_t *table, const bw_stream *stream, uint32_t cell) {
  if (__builtin_expect(++table[cell] == 0, 0)) add_to_result(stream, cell, 256);
}

static void add_to_bytes(uint8_t *table, const bw_stream *stream, const uint32_t *cells, int n,
                         bw_lookahead ahead) {
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    bw_prefetch(ahead, i);
#pragma GCC unroll 8
    for (int j = 0; j < 8; j++) add_to_byte(table, stream, cells[i + j]);
  }
  for (; i < n; i++) add_to_byte(table, stream, cells[i]);
}

/* Returns how many of the n points it had to add: fewer if it drops those outside. */
static int count_turn(const job *work, void *table, int64_t start, int n, bool drop) {
  const bw_counter *counter = work->counter;
  const bw_stream *stream = work->stream;
  bw_cell_block block;
  bw_locate(stream, start, n, block.cells, stream->plan->spill);
  bw_lookahead ahead = bw_look_ahead(stream->x, start);
  int kept = drop ? stream->kernels->drop_outside(block.cells, n, stream->cells) : n;
  if (kept > 0 && bw_is_one_cell(block.cells, kept)) {
    if (uses_bytes(counter))
      add_to_result(stream, block.cells[0], kept);
    else
      ((uint32_t *)table)[block.cells[0]] += (uint32_t)kept;
  } else if (uses_bytes(counter)) {
    add_to_bytes(table, stream, block.cells, kept, ahead);
  } else if (bw_sieves(stream->kernels, stream->cells, kept)) {
    stream->kernels->sieve(table, stream->cells, block.cells, kept, ahead);
  } else {
    add_to_words(table, bw_lane_gap(counter), block.cells, kept, ahead);
  }
  return kept;
}

/* Points outside all land on two entries, and wait there for one another. So for as long as they
 * are many, they are dropped before adding. A sieve has no such wait. */
static void count_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  const bw_counter *counter = work->counter;
  void *table = work->tables + worker * counter->table_bytes;
  bool sieved = bw_sieves(work->stream->kernels, work->stream->cells, BW_BLOCK);
  int64_t turn = sieved ? BW_BLOCK : bw_turn(work->stream);
  start += work->round_start, end += work->round_start;

  bool drop = !sieved && end - start >= WORTH_DROPPING_FROM;
  for (; drop && start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    drop = n - count_turn(work, table, start, n, true) > (counter->lanes > 1 ? n - n / 3 : n / 8);
  }
  if (start < end && !uses_bytes(counter))
    start = bw_add_run(work->stream, start, end, table, bw_lane_gap(counter));
  for (; start < end; start += turn)
    count_turn(work, table, start, (int)bw_min(turn, end - start), false);
}

/* A byte is its own cell, so nothing needs locating. */
static bool is_raw_bytes(const bw_stream *stream) {
  const bw_axis *axis = stream->plan->axes;
  return axis->kind == BW_AXIS_IDS && axis->low == 0 && axis->bins >= 256 && stream->lines == 1 &&
         stream->x->dtype == BW_UINT8 && stream->cells <= MOST_CELLS_FOR_LANES;
}

static void count_raw_bytes(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  const bw_stream *stream = work->stream;
  uint32_t *counts = (uint32_t *)(work->tables + worker * work->counter->table_bytes) + 1;
  int64_t turn = bw_is_direct(stream->x, BW_UINT8) ? BW_LONGEST_TURN : BW_BLOCK;
  bw_block buffer;
  for (start += work->round_start, end += work->round_start; start < end; start += turn) {
    int n = (int)bw_min(turn, end - start);
    const uint8_t *bytes = bw_read(stream->x, start, n, BW_UINT8, &buffer);
    if (bytes[0] == bytes[n - 1] && memcmp(bytes, bytes + 1, (size_t)n - 1) == 0)
      counts[bytes[0]] += (uint32_t)n;
    else
      stream->kernels->count_bytes(counts, work->counter->lane_length, bytes, n);
  }
}

static void merge_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  const bw_counter *counter = work->counter;
  bw_dtype type = entry_type(counter);
  work->stream->kernels->merge(
      (int64_t *)work->stream->table + start, type, work->tables + (1 + start) * bw_size_of(type),
      (int64_t)counter->workers * counter->lanes, counter->lane_length, (int)(end - start));
}

/* The entry for overflow may be a cell's in the next stream. Merging has cleared the others. */
static void clear_overflow(const job *work) {
  const bw_counter *counter = work->counter;
  for (int64_t copy = 0; copy < (int64_t)counter->workers * counter->lanes; copy++)
    bw_store_integer(entry_type(counter), work->tables,
                     copy * counter->lane_length + work->stream->cells + 1, 0);
}

static void add_counts(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  job work = {counter, stream, scratch, 0};
  bw_piece *count = is_raw_bytes(stream) ? count_raw_bytes : count_piece;
  for (; work.round_start < stream->length; work.round_start += ROUND_LENGTH) {
    int64_t left = stream->length - work.round_start;
    int64_t pieces = counter->workers > 1 ? PIECES_PER_WORKER * counter->workers : 1;
    int64_t grain = bw_clamp(bw_divide_up(left, pieces * BW_BLOCK), 16, 256) * BW_BLOCK;
    bw_parallel(counter->workers, bw_min(left, ROUND_LENGTH), grain, count, &work);
    bw_parallel(counter->workers, stream->cells, MERGE_GRAIN, merge_piece, &work);
  }
  if (counter->reused) clear_overflow(&work);
}

bw_counter bw_choose_counts(const bw_stream *stream, int workers) {
  int64_t cells = stream->cells, lane_length = bw_lane_length(stream->cells);
  int lanes = cells <= MOST_CELLS_FOR_LANES ? BW_LANES : 1;
  int64_t table_bytes = lanes * lane_length * (cells <= MOST_CELLS_FOR_WORDS ? 4 : 1);
  /* A private table must be cleared and merged, which enough points have to pay for. */
  int64_t tables_paid_for = stream->length / (256 + table_bytes / 8);
  if (tables_paid_for < 1 || table_bytes > BW_SCRATCH_PER_THREAD)
    return bw_choose_direct(stream, workers);
  workers = (int)bw_min(workers, tables_paid_for);
  return (bw_counter){.add = add_counts,
                      .workers = workers,
                      .scratch_bytes = (size_t)(workers * table_bytes),
                      .lanes = lanes,
                      .lane_length = lane_length,
                      .table_bytes = table_bytes};
}
