/* Counting many contiguous lines in the fused kernel, BW_PARTS at a time, each in a private
 * histogram of its own. A batch of lines is cut into that many parts, so that each is read from
 * start to end. Unlike the other strategies, this one clears a table that is to be overwritten. */
#include "cpu/count/strategy.h"

enum { SHORTEST_LINE = 8, POINTS_PER_ENTRY = 2 };

static bool serves(const bw_stream *stream) {
  const bw_plan *plan = stream->plan;
  if (stream->row_length == 0 || stream->interleaved || !bw_counts_points(stream)) return false;
  const bw_tensor *x = plan->x;
  int64_t length = x->shape[x->ndim - 1];
  return stream->kernels->fused_kernel(plan->axes, 1) && x->dtype == plan->axes->type &&
         x->strides[x->ndim - 1] == 1 && length >= SHORTEST_LINE && length <= INT32_MAX &&
         plan->axes->bins <= BW_MOST_FUSED_CELLS;
}

/* Counts the line `first` and the others that follow it `step` apart. With a step of 0 each part
 * counts the same line, and only one is kept. */
static void add_lines(const bw_counter *counter, const bw_stream *stream, uint32_t *tables,
                      int64_t first, int64_t step) {
  const bw_tensor *x = stream->x, *whole = stream->plan->x;
  int64_t length = whole->shape[whole->ndim - 1], line_gap = x->ndim > 1 ? x->strides[0] : length;
  bw_fused_job job = {.axes = stream->plan->axes,
                      .x = bw_address(x, first * line_gap),
                      .length = length,
                      .adding = counter->adding,
                      .cells = stream->plan->axes->bins,
                      .table = tables,
                      .subhistogram_gap = bw_subhistogram_gap(counter),
                      .line_gap = step * line_gap,
                      .table_gap = counter->subhistograms * counter->subhistogram_length};
  int64_t parts = step > 0 ? BW_PARTS : 1,
          *results = &stream->table.first->integer + first * job.cells;
  for (int64_t part = 0; part < parts; part++) /* the prefetches finish while the kernel runs */
    for (int64_t cell = 0; cell < job.cells; cell += 8)
      __builtin_prefetch(results + part * step * job.cells + cell, 1);
  stream->kernels->fused_kernel(job.axes, 1)(&job);
  for (int64_t part = 0; part < parts; part++, results += step * job.cells) {
    if (stream->plan->overwrite) memset(results, 0, job.cells * sizeof *results);
    stream->kernels->merge(results, BW_UINT32, tables + part * job.table_gap + 1,
                           counter->subhistograms, counter->subhistogram_length, (int)job.cells);
  }
  if (step == 0) memset(tables, 0, counter->scratch_bytes);
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  int64_t step = stream->lines / BW_PARTS;
  for (int64_t line = 0; line < step; line++) add_lines(counter, stream, scratch, line, step);
  for (int64_t line = BW_PARTS * step; line < stream->lines; line++)
    add_lines(counter, stream, scratch, line, 0);
}

static void set_up(bw_counter *counter, const bw_stream *stream) {
  int64_t cells = stream->plan->axes->bins, length = stream->length / stream->lines;
  bool has_many =
      counter->adding == BW_BY_INCREMENTS && length >= cells * POINTS_PER_ENTRY * BW_SUBHISTOGRAMS;
  counter->workers = 1;
  counter->subhistograms = has_many ? BW_SUBHISTOGRAMS : 1;
  counter->subhistogram_length = bw_subhistogram_length((uint32_t)cells);
  counter->scratch_bytes =
      (size_t)(counter->subhistogram_length * counter->subhistograms * BW_PARTS) * sizeof(uint32_t);
}

const bw_strategy bw_fused_lines_strategy = {"fused lines", serves, set_up, add};
