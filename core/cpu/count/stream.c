#include "cpu/count/stream.h"

uint32_t bw_line_cells(const bw_plan *plan) {
  uint32_t cells = 1;
  for (int k = 0; k < plan->axis_count; k++) cells *= bw_axis_extent(&plan->axes[k], plan->flow);
  return cells;
}

void bw_open_stream(bw_stream *stream, const bw_plan *plan) {
  stream->plan = plan;
  stream->kernels = bw_cpu_kernels();
  stream->length = bw_numel(plan->x);
  stream->cells = bw_line_cells(plan);
  stream->table = plan->table->data;
  stream->squares = plan->squares ? plan->squares->data : NULL;
  stream->lines = 1;
  stream->interleaved = false;
  for (int k = 0; k < plan->axis_count; k++)
    bw_merge_dims(&stream->x[k], &plan->x[k], 0, plan->x[k].ndim);
  if (plan->weights) bw_merge_dims(&stream->weights, plan->weights, 0, plan->weights->ndim);
}

/* The points' cells along axis k alone. */
static void locate_on_axis(const bw_stream *stream, int k, int64_t start, int n, uint32_t *cells,
                           bw_spill *spill) {
  const bw_axis *axis = &stream->plan->axes[k];
  bw_block buffer;
  const void *values = bw_read(&stream->x[k], start, n, axis->type, &buffer);
  switch (axis->kind) {
  case BW_AXIS_REGULAR: stream->kernels->regular_slots(axis, values, n, cells); break;
  case BW_AXIS_GRID: stream->kernels->grid_slots(axis, values, n, cells); break;
  case BW_AXIS_IDS: stream->kernels->id_slots(axis, values, n, cells, spill);
  }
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
    cell_count = bw_axis_extent(plan->axes, plan->flow);
  }
  bw_cell_block along;
  for (; k < plan->axis_count; k++) {
    uint32_t extent = bw_axis_extent(&plan->axes[k], plan->flow);
    locate_on_axis(stream, k, start, n, along.cells, spill);
    stream->kernels->add_axis(cells, cell_count, along.cells, n, extent);
    cell_count *= extent;
  }
}

static bool is_run(const bw_stream *stream) {
  const bw_plan *plan = stream->plan;
  if (stream->lines > 1 || (plan->flow && (plan->axis_count > 1 || plan->weights))) return false;
  for (int k = 0; k < plan->axis_count; k++) {
    const bw_tensor *x = &stream->x[k];
    if (x->dtype != plan->axes[k].type || x->dtype != stream->x->dtype || x->ndim != 1 ||
        x->strides[0] != plan->axis_count ||
        (uintptr_t)x->data != (uintptr_t)stream->x->data + (uintptr_t)(k * bw_size_of(x->dtype)))
      return false;
  }
  return !plan->weights || bw_is_direct(&stream->weights, BW_FLOAT32) ||
         bw_is_direct(&stream->weights, BW_FLOAT64);
}

static uint32_t count_in_first_slot(const bw_run *run) {
  uint32_t count = 0;
  for (int k = 0; k < BW_LANES && (k == 0 || run->lane_gap > 0); k++)
    count += ((const uint32_t *)run->table)[k * run->lane_gap];
  return count;
}

/* A run counts slots, and so counts NaN as underflow. It is told apart if there was any of that. */
static int64_t add_run_with_flow(const bw_kernels *kernels, bw_run run) {
  uint32_t *slots = (uint32_t *)run.table + 1;
  run.table = slots;
  run.cells = run.axes->bins;
  uint32_t before = count_in_first_slot(&run);
  int64_t taken = kernels->add_run(&run);
  if (count_in_first_slot(&run) == before) return taken;
  uint32_t nans = kernels->count_nans(run.axes->type, run.x, taken);
  slots[0] -= nans; /* one lane may wrap, but their sum does not */
  slots[bw_nan_slot(run.axes->bins)] += nans;
  return taken;
}

int64_t bw_add_run(const bw_stream *stream, int64_t start, int64_t end, void *table,
                   int64_t lane_gap) {
  if (!stream->kernels->add_run || !is_run(stream)) return start;
  const bw_plan *plan = stream->plan;
  bw_run run = {.axes = plan->axes,
                .axis_count = plan->axis_count,
                .x = bw_address(stream->x, start * plan->axis_count),
                .length = end - start,
                .cells = stream->cells,
                .table = table,
                .lane_gap = lane_gap,
                .spill = plan->spill};
  if (plan->weights) {
    run.weights = bw_address(&stream->weights, start);
    run.weight_type = stream->weights.dtype;
  }
  const bw_kernels *kernels = stream->kernels;
  return start + (plan->flow ? add_run_with_flow(kernels, run) : kernels->add_run(&run));
}
