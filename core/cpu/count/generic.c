/* The generic strategy, which serves every axis and every cell: find the cells of a block of
 * points, and have the cell's kind update them. Short input goes straight into the result, and long
 * input into slices, which threads can share. */
#include "cpu/count/slices.h"

/* `chosen` lists positions from 1. `kept` may be `values`. */
static const double *gather(double *kept, const double *values, const uint32_t *chosen, int n) {
  if (!values) return NULL;
  for (int k = 0; k < n; k++) kept[k] = values[chosen[k] - 1];
  return kept;
}

static void keep_inside(const bw_stream *stream, bw_points *points, uint32_t *cells,
                        bw_block *weights, bw_block *samples) {
  uint32_t cell_count = stream->cells;
  int n = points->count;
  if (points->weights || points->samples) {
    _Alignas(64) uint32_t inside[BW_BLOCK];
    for (int i = 0; i < n; i++) inside[i] = cells[i] - 1 < cell_count ? (uint32_t)i + 1 : 0;
    int kept = stream->kernels->drop_outside(inside, n, (uint32_t)n);
    points->weights = gather((double *)weights, points->weights, inside, kept);
    points->samples = gather((double *)samples, points->samples, inside, kept);
  }
  points->count = stream->kernels->drop_outside(cells, n, cell_count);
}

/* L2 can wait for more lines at once than the updates themselves would ask for. */
static void prefetch_cells(bw_cells table, int field_count, const bw_points *points) {
  for (int field = 0; field < field_count; field++)
    for (int i = 0; i < points->count; i++)
      __builtin_prefetch(bw_field_of(table, field) + points->cells[i], 1, 2);
}

void bw_update_cells(const bw_stream *stream, bw_cells table, uint32_t *cells, int64_t start,
                     int n) {
  const bw_plan *plan = stream->plan;
  bw_block weights, samples;
  bw_points points = {.count = n, .cells = cells};
  if (plan->weights) points.weights = bw_read(&stream->weights, start, n, BW_FLOAT64, &weights);
  if (plan->samples) points.samples = bw_read(&stream->samples, start, n, BW_FLOAT64, &samples);
  if (stream->kernels->any_outside(cells, n, stream->cells))
    keep_inside(stream, &points, cells, &weights, &samples);

  table = bw_cells_from(table, -1); /* as the cells count from 1 */
  if (stream->cells > stream->kernels->tuning.most_cached_cells)
    prefetch_cells(table, plan->table->cell->field_count, &points);
  plan->table->cell->update(table, &points);
}

static void add_points(const bw_stream *stream, bw_cells table, int64_t start, int64_t end) {
  bw_cell_block block;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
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
