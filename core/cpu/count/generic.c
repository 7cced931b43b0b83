/* The generic strategy, which serves every axis and every cell: find the cells of a block of
 * points, and have the cell's kind update them. Short input goes straight into the result, and long
 * input into slices, which threads can share. */
#include "cell/runs.h"
#include "cpu/count/slices.h"

/* Moves the cell numbers of the points that are inside to the front, and returns how many there
 * are. Unless `positions` is NULL, it gets the places that they had, counted from 1. */
static int keep_inside(const bw_stream *stream, uint32_t *cells, int n,
                       uint32_t *restrict positions) {
  uint32_t cell_count = stream->cells;
  if (positions) {
    for (int i = 0; i < n; i++) positions[i] = cells[i] - 1 < cell_count ? (uint32_t)i + 1 : 0;
    stream->kernels->drop_outside(positions, n, (uint32_t)n);
  }
  return stream->kernels->drop_outside(cells, n, cell_count);
}

/* Reads n values from `start` as float64, or only the `kept` values at `positions`. */
static const double *read_kept(const bw_tensor *t, int64_t start, int n, const uint32_t *positions,
                               int kept, bw_block *buffer) {
  const double *values = bw_read(t, start, n, BW_FLOAT64, buffer);
  if (kept == n) return values;
  for (int k = 0; k < kept; k++) buffer->values[k].real = values[positions[k] - 1];
  return &buffer->values->real;
}

/* Prefetching keeps more cache misses in flight than the updates alone would. */
static void prefetch_cells(bw_cells table, int field_count, const bw_points *points) {
  for (int field = 0; field < field_count; field++)
    for (int i = 0; i < points->count; i++)
      __builtin_prefetch(bw_field_of(table, field) + points->cells[i], 1, 2);
}

/* Prefetching lets memory deliver later points while the cells are updated. */
static void prefetch_points(const bw_tensor *t, int64_t start, int n) {
  bw_lookahead ahead = bw_look_ahead(t, start);
  for (int i = 0; i < n; i += 8) bw_prefetch(ahead, i);
}

void bw_update_cells(const bw_stream *stream, bw_cells table, uint32_t *cells, int64_t start,
                     int n) {
  const bw_plan *plan = stream->plan;
  _Alignas(64) uint32_t positions[BW_BLOCK];
  bw_points points = {.count = n, .cells = cells};
  if (stream->kernels->any_outside(cells, n, stream->cells))
    points.count = keep_inside(stream, cells, n, plan->weights || plan->samples ? positions : NULL);

  table = bw_cells_from(table, -1); /* cell numbers start at 1 */
  bool is_run = bw_means_long_runs(bw_sample_repeats(cells, points.count));
  if (is_run) {
    prefetch_points(stream->x, start, n);
    if (plan->weights) prefetch_points(&stream->weights, start, n);
  } else if (stream->cells > stream->kernels->tuning.most_cached_cells) {
    prefetch_cells(table, plan->table->cell->field_count, &points);
  }

  bw_block weights, samples;
  if (plan->weights)
    points.weights = read_kept(&stream->weights, start, n, positions, points.count, &weights);
  if (plan->samples)
    points.samples = read_kept(&stream->samples, start, n, positions, points.count, &samples);
  plan->table->cell->update(table, &points);
}

static void add_points(const bw_stream *stream, bw_cells table, int64_t start, int64_t end) {
  bw_cell_block block;
  for (int64_t length = bw_block_for(stream); start < end; start += length) {
    int n = (int)bw_min(length, end - start);
    bw_locate(stream, start, n, block.cells, stream->plan->spill);
    bw_update_cells(stream, table, block.cells, start, n);
  }
}

static void add_slice(const bw_counter *counter, const bw_stream *stream, bw_cells table,
                      int64_t start, int64_t end) {
  bw_empty_cells(stream->plan->table->cell, table, stream->cells);
  add_points(stream, table, start, end);
}

static void merge_slice(const bw_counter *counter, const bw_stream *stream, bw_cells table,
                        int64_t first, int64_t end) {
  for (int64_t cell = first; cell < end; cell++)
    stream->plan->table->cell->merge(bw_cells_from(stream->table, cell),
                                     bw_cells_from(table, cell));
}

static bool serves(const bw_stream *stream) { return true; }

static void set_up(bw_counter *counter, const bw_stream *stream) {
  if (bw_count_slices(stream, 1) > 1) bw_set_up_slices(counter, stream, 1);
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  if (counter->slices > 1)
    bw_add_slices(counter, stream, scratch, &(bw_slice_steps){add_slice, merge_slice});
  else
    add_points(stream, stream->table, 0, stream->length);
}

const bw_strategy bw_generic_strategy = {"generic", serves, set_up, add};
