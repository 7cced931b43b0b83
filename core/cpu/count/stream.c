#include "cpu/count/stream.h"

uint32_t bw_line_cells(const bw_plan *plan) {
  uint32_t cells = 1;
  for (int k = 0; k < plan->axis_count; k++) cells *= bw_extent(&plan->axes[k], plan->flow);
  return cells;
}

void bw_open_stream(bw_stream *stream, const bw_plan *plan, const bw_kernels *kernels) {
  stream->plan = plan;
  stream->kernels = kernels;
  stream->length = bw_numel(plan->x);
  stream->cells = bw_line_cells(plan);
  stream->table = bw_cells_of(plan->table);
  stream->lines = 1;
  stream->row_length = 0;
  stream->interleaved = false;
  for (int k = 0; k < plan->axis_count; k++)
    bw_merge_dims(&stream->x[k], &plan->x[k], 0, plan->x[k].ndim);
  if (plan->weights) bw_merge_dims(&stream->weights, plan->weights, 0, plan->weights->ndim);
  if (plan->samples) bw_merge_dims(&stream->samples, plan->samples, 0, plan->samples->ndim);
}

void bw_spill_id(bw_spill *spill, int64_t id, int64_t times) {
  int64_t first = __atomic_fetch_add(&spill->count, times, __ATOMIC_RELAXED);
  for (int64_t k = first; k < bw_min(first + times, spill->capacity); k++) spill->ids[k] = id;
}

static void spill_outside(const bw_stream *stream, bw_spill *spill, const void *ids,
                          const uint32_t *slots, int n) {
  const bw_prepared_axis *axis = stream->plan->axes;
  if (__atomic_load_n(&spill->count, __ATOMIC_RELAXED) > spill->capacity) return;
  if (!stream->kernels->any_outside(slots, n, axis->bins)) return;
  for (int i = 0; i < n; i++)
    if (slots[i] - 1 >= axis->bins) bw_spill_id(spill, bw_load_integer(axis->type, ids, i), 1);
}

/* Finds the points' cells as if axis k were the only one. */
static void locate_on_axis(const bw_stream *stream, int k, int64_t start, int n, uint32_t *cells,
                           bw_spill *spill) {
  const bw_prepared_axis *axis = &stream->plan->axes[k];
  bw_block buffer;
  const void *values = bw_read(&stream->x[k], start, n, axis->type, &buffer);
  switch (axis->method) {
  case BW_METHOD_GENERIC:
    axis->generic->kind->index(axis->generic, axis->type, values, n, cells);
    break;
  case BW_METHOD_REGULAR: stream->kernels->regular_slots(axis, values, n, cells); break;
  case BW_METHOD_LOOKUP: stream->kernels->lookup_slots(axis, values, n, cells); break;
  case BW_METHOD_IDS: stream->kernels->id_slots(axis, values, n, cells);
  }
  if (spill) spill_outside(stream, spill, values, cells, n);
  if (stream->plan->flow) stream->kernels->add_flow(axis, values, n, cells);
}

void bw_locate(const bw_stream *stream, int64_t start, int n, uint32_t *cells, bw_spill *spill) {
  const bw_plan *plan = stream->plan;
  uint32_t cell_count = (uint32_t)stream->lines;
  int k = 0;
  if (stream->lines > 1) {
    int64_t period = stream->interleaved ? stream->lines : stream->length / stream->lines;
    stream->kernels->number_lines(cells, n, start, (int32_t)period, stream->interleaved);
  } else {
    locate_on_axis(stream, k++, start, n, cells, spill);
    cell_count = bw_extent(plan->axes, plan->flow);
  }
  bw_cell_block along;
  for (; k < plan->axis_count; k++) {
    uint32_t extent = bw_extent(&plan->axes[k], plan->flow);
    locate_on_axis(stream, k, start, n, along.cells, spill);
    stream->kernels->add_axis(cells, cell_count, along.cells, n, extent);
    cell_count *= extent;
  }
}
