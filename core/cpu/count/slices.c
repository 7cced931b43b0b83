#include "cpu/count/slices.h"

/* Changing these changes the last bits of weighted results. */
enum { MOST_SLICES = 64, POINTS_PER_ENTRY = 4 };

typedef struct {
  const bw_counter *counter;
  const bw_stream *stream;
  const bw_slice_steps *steps;
  bw_wide *tables;
  int64_t slice_length, table_count;
} job;

static int field_count(const bw_stream *stream) { return stream->plan->table->cell->field_count; }

int64_t bw_count_slices(const bw_stream *stream, int subhistograms) {
  int64_t entries = subhistograms * bw_subhistogram_length(stream->cells);
  if (stream->length < POINTS_PER_ENTRY * entries) return 0;
  int64_t paid_for = stream->length / (POINTS_PER_ENTRY * entries);
  int64_t bytes = bw_max(2, field_count(stream)) * entries * (int64_t)sizeof(bw_wide);
  int64_t most = bw_min(bw_min(paid_for, BW_SCRATCH_PER_THREAD / bytes), MOST_SLICES), slices = 1;
  while (2 * slices <= bw_min(most, stream->length / BW_GRAIN)) slices *= 2;
  return bw_min(slices, most);
}

void bw_set_up_slices(bw_counter *counter, const bw_stream *stream, int subhistograms) {
  counter->slices = bw_max(1, bw_count_slices(stream, subhistograms));
  counter->workers = (int)bw_min(counter->workers, counter->slices);
  counter->subhistograms = subhistograms;
  counter->subhistogram_length = bw_subhistogram_length(stream->cells);
  counter->private_bytes =
      counter->subhistogram_length * subhistograms * field_count(stream) * (int64_t)sizeof(bw_wide);
  counter->scratch_bytes =
      (size_t)((counter->workers > 1 ? counter->slices : 1) * counter->private_bytes);
  counter->clears_scratch = true; /* each slice is cleared on the core that will fill it */
}

static bw_cells table_number(const job *work, int64_t k) {
  int64_t field_gap = work->counter->subhistograms * work->counter->subhistogram_length;
  return (bw_cells){work->tables + k * field_count(work->stream) * field_gap, field_gap};
}

static void add_slice(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  bw_cells table = table_number(work, start / work->slice_length % work->table_count);
  work->steps->add(work->counter, work->stream, table, start, end);
}

static void merge_slices(const void *context, int64_t first, int64_t end, int worker) {
  const job *work = context;
  for (int64_t k = 0; k < work->table_count; k++)
    work->steps->merge(work->counter, work->stream, table_number(work, k), first, end);
}

void bw_add_slices(const bw_counter *counter, const bw_stream *stream, void *scratch,
                   const bw_slice_steps *steps) {
  job work = {counter, stream, steps, scratch, bw_divide_up(stream->length, counter->slices), 1};
  if (counter->workers > 1) {
    work.table_count = bw_divide_up(stream->length, work.slice_length);
    bw_parallel(counter->workers, stream->length, work.slice_length, add_slice, &work);
    bw_parallel(counter->workers, stream->cells, BW_GRAIN, merge_slices, &work);
    return;
  }
  /* The slices take turns in one table. */
  for (int64_t start = 0, end; start < stream->length; start = end) {
    end = bw_min(start + work.slice_length, stream->length);
    add_slice(&work, start, end, 0);
    merge_slices(&work, 0, stream->cells, 0);
  }
}
