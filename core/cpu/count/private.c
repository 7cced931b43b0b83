#include "cpu/count/private.h"

enum { MERGE_GRAIN = 1 << 18, WORTH_DROPPING_FROM = 8 * BW_BLOCK, PIECES_PER_WORKER = 32 };

/* Tables are merged this often, before a uint32 can wrap. */
#define ROUND_LENGTH ((int64_t)1 << 31)

typedef struct {
  const bw_counter *counter;
  const bw_stream *stream;
  char *tables;
  bw_piece_counter *count;
  int64_t round_start;
} job;

static int subhistograms_for(const bw_stream *stream, bw_dtype entry) {
  bool is_small = stream->cells <= stream->kernels->tuning.most_cells_for_subhistograms;
  return is_small && entry == BW_UINT32 ? BW_SUBHISTOGRAMS : 1;
}

static int64_t bytes_for(const bw_stream *stream, bw_dtype entry) {
  return subhistograms_for(stream, entry) * bw_subhistogram_length(stream->cells) *
         bw_size_of(entry);
}

int64_t bw_private_histograms_paid_for(const bw_stream *stream, bw_dtype entry) {
  const bw_cpu_tuning *tuning = &stream->kernels->tuning;
  /* Short streams are common, and this spares them the division. */
  if (stream->length < tuning->points_per_private_histogram) return 0;
  int64_t bytes = bytes_for(stream, entry);
  if (bytes > BW_SCRATCH_PER_THREAD) return 0;
  return stream->length /
         (tuning->points_per_private_histogram + bytes / tuning->private_bytes_per_point);
}

void bw_set_up_private(bw_counter *counter, const bw_stream *stream, bw_dtype entry) {
  counter->workers =
      (int)bw_clamp(bw_private_histograms_paid_for(stream, entry), 1, counter->workers);
  counter->subhistograms = subhistograms_for(stream, entry);
  counter->subhistogram_length = bw_subhistogram_length(stream->cells);
  counter->private_bytes = bytes_for(stream, entry);
  counter->scratch_bytes = (size_t)(counter->workers * counter->private_bytes);
}

int64_t bw_piece_length(const bw_stream *stream, int workers) {
  int64_t pieces = workers > 1 ? PIECES_PER_WORKER * workers : 1;
  return bw_clamp(bw_divide_up(stream->length, pieces * BW_BLOCK), 16, 256) * BW_BLOCK;
}

static void count_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  work->count(work->counter, work->stream, work->tables + worker * work->counter->private_bytes,
              work->round_start + start, work->round_start + end);
}

void bw_count_privately(const bw_counter *counter, const bw_stream *stream, void *tables,
                        bw_piece_counter *count, bw_private_merger *merge) {
  job work = {counter, stream, tables, count, 0};
  for (; work.round_start < stream->length; work.round_start += ROUND_LENGTH) {
    bw_parallel(counter->workers, bw_min(stream->length - work.round_start, ROUND_LENGTH),
                bw_piece_length(stream, counter->workers), count_piece, &work);
    merge(counter, stream, tables);
  }
}

static bw_dtype entry_type(const bw_counter *counter) {
  return counter->private_bytes == counter->subhistogram_length ? BW_UINT8 : BW_UINT32;
}

static void merge_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  const bw_counter *counter = work->counter;
  bw_dtype type = entry_type(counter);
  work->stream->kernels->merge(&work->stream->table.first[start].integer, type,
                               work->tables + (1 + start) * bw_size_of(type),
                               (int64_t)counter->workers * counter->subhistograms,
                               counter->subhistogram_length, (int)(end - start));
}

void bw_merge_private(const bw_counter *counter, const bw_stream *stream, void *tables) {
  bw_parallel(counter->workers, stream->cells, MERGE_GRAIN, merge_piece,
              &(job){.counter = counter, .stream = stream, .tables = tables});
  if (!counter->reused) return;
  /* This stream's entry for points past the last cell may belong to a cell of the next stream, so
   * it is cleared too. */
  for (int64_t copy = 0; copy < (int64_t)counter->workers * counter->subhistograms; copy++)
    bw_store_integer(entry_type(counter), tables,
                     copy * counter->subhistogram_length + stream->cells + 1, 0);
}

int64_t bw_count_while_dropping(const bw_counter *counter, const bw_stream *stream, void *table,
                                int64_t start, int64_t end, bw_cell_adder *add) {
  bw_cell_block block;
  for (bool drops = end - start >= WORTH_DROPPING_FROM; drops && start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    bw_locate(stream, start, n, block.cells, stream->plan->spill);
    int kept = stream->kernels->drop_outside(block.cells, n, stream->cells);
    if (kept > 0) add(counter, stream, table, block.cells, kept, bw_look_ahead(stream->x, start));
    drops = n - kept > (counter->subhistograms > 1 ? n - n / 3 : n / 8);
  }
  return bw_min(start, end);
}

void bw_count_blocks(const bw_counter *counter, const bw_stream *stream, void *table, int64_t start,
                     int64_t end, bw_cell_adder *add) {
  bw_cell_block block;
  int64_t length = counter->adding == BW_BY_POPCOUNT ? BW_BLOCK : bw_block_for(stream);
  for (; start < end; start += length) {
    int n = (int)bw_min(length, end - start);
    bw_locate(stream, start, n, block.cells, stream->plan->spill);
    add(counter, stream, table, block.cells, n, bw_look_ahead(stream->x, start));
  }
}
