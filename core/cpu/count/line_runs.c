/* Counting contiguous lines in the fused kernel, BW_PARTS at a time. A bundle is cut into that many
 * parts, so that each is read from start to end. */
#include "cpu/count/counter.h"

enum { SHORTEST_LINE = 32, LONGEST_LINE = 8192, MOST_CELLS = 1024, POINTS_PER_ENTRY = 2 };

bool bw_lines_are_runs(const bw_plan *plan, const bw_kernels *kernels) {
  const bw_tensor *x = plan->x;
  int64_t length = x->shape[x->ndim - 1], cells = bw_line_cells(plan);
  return kernels->run_kernel(plan->axes, 1) && !plan->weights && x->dtype == plan->axes->type &&
         x->strides[x->ndim - 1] == 1 && length >= SHORTEST_LINE && length <= LONGEST_LINE &&
         cells <= bw_min(MOST_CELLS, 2 * length);
}

/* Counts the line `first` and the others that follow it `step` apart. With a step of 0 each part
 * counts the same line, and only one is kept. */
static void add_lines(const bw_counter *counter, const bw_stream *stream, uint32_t *tables,
                      int64_t first, int64_t step) {
  const bw_tensor *x = stream->x, *whole = stream->plan->x;
  int64_t length = whole->shape[whole->ndim - 1], line_gap = x->ndim > 1 ? x->strides[0] : length;
  bw_run run = {.axes = stream->plan->axes,
                .x = bw_address(x, first * line_gap),
                .length = length,
                .cells = stream->plan->axes->bins,
                .table = tables,
                .lane_gap = bw_lane_gap(counter),
                .line_gap = step * line_gap,
                .table_gap = counter->lanes * counter->lane_length};
  int64_t parts = step > 0 ? BW_PARTS : 1, *results = (int64_t *)stream->table + first * run.cells;
  for (int64_t part = 0; part < parts; part++) /* so that they arrive during the run */
    for (int64_t cell = 0; cell < run.cells; cell += 8)
      __builtin_prefetch(results + part * step * run.cells + cell, 1);
  stream->kernels->run_kernel(run.axes, 1)(&run);
  for (int64_t part = 0; part < parts; part++, results += step * run.cells) {
    if (stream->plan->overwrite) memset(results, 0, run.cells * sizeof *results);
    stream->kernels->merge(results, BW_UINT32, tables + part * run.table_gap + 1, counter->lanes,
                           counter->lane_length, (int)run.cells);
  }
  if (step == 0) memset(tables, 0, counter->scratch_bytes);
}

static void add_bundle(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  int64_t step = stream->lines / BW_PARTS;
  for (int64_t line = 0; line < step; line++) add_lines(counter, stream, scratch, line, step);
  for (int64_t line = BW_PARTS * step; line < stream->lines; line++)
    add_lines(counter, stream, scratch, line, 0);
}

bw_counter bw_choose_line_runs(const bw_stream *stream) {
  uint32_t cells = bw_line_cells(stream->plan);
  int64_t lane_length = bw_lane_length(cells), length = stream->length / stream->lines;
  bool lanes_pay = length >= (int64_t)POINTS_PER_ENTRY * BW_LANES * cells;
  int lanes = lanes_pay && !bw_sieves(stream->kernels, cells, length) ? BW_LANES : 1;
  return (bw_counter){.add = add_bundle,
                      .workers = 1,
                      .scratch_bytes = (size_t)(lane_length * lanes * BW_PARTS) * sizeof(uint32_t),
                      .lanes = lanes,
                      .lane_length = lane_length};
}
