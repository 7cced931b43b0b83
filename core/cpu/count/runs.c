/* Handing a stream to the fused kernel. That knows nothing of flow or of spills, so they are looked
 * for afterwards, if the entries for points outside have changed. */
#include "cpu/count/stream.h"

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

static uint32_t count_in_slot(const bw_run *run, uint32_t slot) {
  uint32_t count = 0;
  for (int k = 0; k < BW_LANES && (k == 0 || run->lane_gap > 0); k++)
    count += ((const uint32_t *)run->table)[k * run->lane_gap + slot];
  return count;
}

static uint32_t count_outside(const bw_run *run) {
  return count_in_slot(run, 0) + count_in_slot(run, run->cells + 1);
}

/* Ids to spill come in company, so after the first it is cheaper to watch for them. */
static int64_t add_run_with_spill(const bw_stream *stream, bw_run_kernel *add_run,
                                  const bw_run *run, int64_t start) {
  bw_spill *spill = stream->plan->spill;
  if (__atomic_load_n(&spill->count, __ATOMIC_RELAXED) > 0) return 0;
  uint32_t before = count_outside(run);
  int64_t taken = add_run(run), end = start + taken;
  bw_cell_block block;
  if (count_outside(run) != before)
    for (; start < end; start += BW_BLOCK)
      bw_locate(stream, start, bw_block_length(start, end), block.cells, spill);
  return taken;
}

/* A run counts slots, and so counts NaN as underflow. */
static int64_t add_run_with_flow(const bw_kernels *kernels, bw_run_kernel *add_run, bw_run run) {
  uint32_t *slots = (uint32_t *)run.table + 1;
  run.table = slots;
  run.cells = run.axes->bins;
  uint32_t before = count_in_slot(&run, 0);
  int64_t taken = add_run(&run);
  if (count_in_slot(&run, 0) == before) return taken;
  uint32_t nans = kernels->count_nans(run.axes->type, run.x, taken);
  slots[0] -= nans; /* one lane may wrap, but their sum does not */
  slots[bw_nan_slot(run.axes->bins)] += nans;
  return taken;
}

int64_t bw_add_run(const bw_stream *stream, int64_t start, int64_t end, void *table,
                   int64_t lane_gap) {
  const bw_plan *plan = stream->plan;
  bw_run_kernel *add_run = stream->kernels->run_kernel(plan->axes, plan->axis_count);
  if (!add_run || !is_run(stream)) return start;
  bw_run run = {.axes = plan->axes,
                .x = bw_address(stream->x, start * plan->axis_count),
                .length = end - start,
                .cells = stream->cells,
                .table = table,
                .lane_gap = lane_gap};
  if (plan->weights) {
    run.weights = bw_address(&stream->weights, start);
    run.weight_type = stream->weights.dtype;
  }
  if (plan->spill) return start + add_run_with_spill(stream, add_run, &run, start);
  return start + (plan->flow ? add_run_with_flow(stream->kernels, add_run, run) : add_run(&run));
}
