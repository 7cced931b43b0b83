/* Weighted counting. The input is cut into slices, each summed in a table of its own, and the
 * tables are added in order. Slices and lanes depend only on the length and the number of cells, so
 * neither the threads nor the instruction set can change a bit. */
#include <string.h>

#include "cpu/count/counter.h"
#include "cpu/count/repeats.h"

enum { MOST_CELLS_FOR_LANES = 1024, MOST_SLICES = 64, POINTS_PER_ENTRY = 4 };
enum { STRETCH = 8192, FEW_REPEATS = 2 };

typedef struct {
  const bw_counter *counter;
  const bw_stream *stream;
  double *tables; /* each has its lanes of sums, then its lanes of squares if there are any */
  int64_t slice_length;
  int64_t table_count;
} job;

static double *table_number(const job *work, int64_t k) {
  return work->tables + k * (work->counter->table_bytes / (int64_t)sizeof(double));
}

BW_INLINE void add_block(double *table, int64_t lane_gap, bool squared, const uint32_t *cells,
                         const double *weights, int n, const bw_lookahead ahead[2]) {
  double *lanes[BW_LANES] = {table, table + lane_gap, table + 2 * lane_gap, table + 3 * lane_gap};
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    bw_prefetch(ahead[0], i);
    bw_prefetch(ahead[1], i);
#pragma GCC unroll 8
    for (int j = 0; j < 8; j++)
      lanes[j % BW_LANES][cells[i + j]] +=
          squared ? weights[i + j] * weights[i + j] : weights[i + j];
  }
  for (; i < n; i++) table[cells[i]] += squared ? weights[i] * weights[i] : weights[i];
}

/* Lanes keep repeats from waiting for one another. A table with only one has to look for them.
 * Says whether it found some. */
static bool sum_turn(const job *work, double *table, int64_t start, int n) {
  const bw_counter *counter = work->counter;
  const bw_stream *stream = work->stream;
  double *squares = stream->squares ? table + counter->lanes * counter->lane_length : NULL;
  bw_cell_block block;
  bw_block buffer;
  bw_locate(stream, start, n, block.cells, NULL);
  const double *weights = bw_read(&stream->weights, start, n, BW_FLOAT64, &buffer);
  int repeats = counter->lanes == 1 ? bw_sample_repeats(block.cells, n) : 0;
  if (bw_has_streaks(stream, block.cells, repeats)) {
    bw_add_streaks(stream, table + 1, squares ? squares + 1 : NULL, block.cells, weights, start, n);
    return true;
  }
  if (counter->lanes == 1) stream->kernels->spread_outside(block.cells, n, stream->cells);
  bw_lookahead ahead[] = {bw_look_ahead(stream->x, start), bw_look_ahead(&stream->weights, start)};
  add_block(table, bw_lane_gap(counter), false, block.cells, weights, n, ahead);
  if (squares) add_block(squares, bw_lane_gap(counter), true, block.cells, weights, n, ahead);
  return repeats > FEW_REPEATS;
}

/* A run does not look for repeats, so with one lane it gets a stretch after each turn without. */
static void sum_slice(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  const bw_stream *stream = work->stream;
  double *table = table_number(work, start / work->slice_length % work->table_count);
  memset(table, 0, (size_t)work->counter->table_bytes); /* and so into this core's cache */
  int64_t lane_gap = bw_lane_gap(work->counter), turn = bw_turn(stream);
  if (lane_gap && !stream->squares) start = bw_add_run(stream, start, end, table, lane_gap);
  while (start < end) {
    bool repeats = sum_turn(work, table, start, (int)bw_min(turn, end - start));
    start += turn;
    if (!lane_gap && !stream->squares && !repeats && start < end)
      start = bw_add_run(stream, start, bw_min(start + STRETCH, end), table, 0);
  }
}

static void merge_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  const bw_counter *counter = work->counter;
  int lanes = counter->lanes * (work->stream->squares ? 2 : 1);
  for (int64_t k = 0; k < work->table_count; k++) {
    for (int lane = 0; lane < lanes; lane++) {
      double *restrict result = lane < counter->lanes ? work->stream->table : work->stream->squares;
      const double *sums = table_number(work, k) + lane * counter->lane_length + 1;
      for (int64_t cell = start; cell < end; cell++) result[cell] += sums[cell];
    }
  }
}

static void add_sums(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  job work = {counter, stream, scratch, bw_divide_up(stream->length, counter->slices), 1};
  if (counter->workers > 1) {
    work.table_count = bw_divide_up(stream->length, work.slice_length);
    bw_parallel(counter->workers, stream->length, work.slice_length, sum_slice, &work);
    bw_parallel(counter->workers, stream->cells, BW_GRAIN, merge_piece, &work);
    return;
  }
  for (int64_t start = 0, end; start < stream->length; start = end) { /* one table serves all */
    end = bw_min(start + work.slice_length, stream->length);
    sum_slice(&work, start, end, 0);
    merge_piece(&work, 0, stream->cells, 0);
  }
}

bw_counter bw_choose_sums(const bw_stream *stream, int workers) {
  int lanes = stream->cells <= MOST_CELLS_FOR_LANES ? BW_LANES : 1;
  int64_t lane_length = bw_lane_length(stream->cells), entries = lanes * lane_length;
  int64_t tables_paid_for = stream->length / (POINTS_PER_ENTRY * entries);
  int64_t tables_allowed = BW_SCRATCH_PER_THREAD / (2 * entries * (int64_t)sizeof(double));
  int64_t most = bw_min(bw_min(tables_paid_for, tables_allowed), MOST_SLICES), slices = 1;
  while (2 * slices <= bw_min(most, stream->length / BW_GRAIN)) slices *= 2;
  if (most < 1 || (slices == 1 && lanes == 1)) return bw_choose_direct(stream, workers);

  workers = (int)bw_min(workers, slices);
  int64_t table_bytes = entries * (int64_t)sizeof(double) * (stream->squares ? 2 : 1);
  return (bw_counter){.add = add_sums,
                      .workers = workers,
                      .scratch_bytes = (size_t)((workers > 1 ? slices : 1) * table_bytes),
                      .clears_scratch = true,
                      .lanes = lanes,
                      .lane_length = lane_length,
                      .table_bytes = table_bytes,
                      .slices = slices};
}
