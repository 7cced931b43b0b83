/* The strategies that count contiguous points in a fused kernel, by increments or by pairs. The
 * kernel knows nothing of NaN or of spills. They are looked for afterwards, and only if the entries
 * for points outside have changed. */
#include "cpu/count/fused.h"

#include "cpu/count/private.h"

bool bw_can_fuse(const bw_stream *stream) {
  const bw_plan *plan = stream->plan;
  if (stream->lines > 1 || (plan->flow && plan->axis_count > 1)) return false;
  for (int k = 0; k < plan->axis_count; k++) {
    const bw_tensor *x = &stream->x[k];
    if (x->dtype != plan->axes[k].type || x->dtype != stream->x->dtype || x->ndim != 1 ||
        x->strides[0] != plan->axis_count ||
        (uintptr_t)x->data != (uintptr_t)stream->x->data + (uintptr_t)(k * bw_size_of(x->dtype)))
      return false;
  }
  if (!stream->kernels->fused_kernel(plan->axes, plan->axis_count)) return false;
  if (bw_counts_points(stream)) return bw_fused_cells(stream) <= BW_MOST_FUSED_CELLS;
  return plan->table->cell == &bw_sum_cell && !plan->flow &&
         (bw_is_direct(&stream->weights, BW_FLOAT32) || bw_is_direct(&stream->weights, BW_FLOAT64));
}

static uint32_t count_in_slot(const bw_fused_job *job, uint32_t slot) {
  uint32_t count = 0;
  for (int k = 0; k < BW_SUBHISTOGRAMS && (k == 0 || job->subhistogram_gap > 0); k++)
    count += ((const uint32_t *)job->table)[k * job->subhistogram_gap + slot];
  return count;
}

static uint32_t count_outside(const bw_fused_job *job) {
  return count_in_slot(job, 0) + count_in_slot(job, job->cells + 1);
}

/* Where one id has been spilled there are usually more, so from then on it is cheaper to watch for
 * them than to look afterwards. */
static int64_t add_with_spill(const bw_stream *stream, bw_fused_kernel *kernel,
                              const bw_fused_job *job, int64_t start) {
  bw_spill *spill = stream->plan->spill;
  if (__atomic_load_n(&spill->count, __ATOMIC_RELAXED) > 0) return 0;
  uint32_t before = count_outside(job);
  int64_t taken = kernel(job), end = start + taken;
  bw_cell_block block;
  if (count_outside(job) != before)
    for (; start < end; start += BW_BLOCK)
      bw_locate(stream, start, bw_block_length(start, end), block.cells, spill);
  return taken;
}

/* The fused kernel counts NaN as underflow, so any NaNs are moved to their own slot afterwards. */
static int64_t add_with_flow(const bw_kernels *kernels, bw_fused_kernel *kernel, bw_fused_job job) {
  uint32_t *slots = (uint32_t *)job.table + 1;
  job.table = slots;
  /* A kernel that reads one stream can stop after each block, while that is still in L1. */
  bool can_stop = job.adding == BW_BY_POPCOUNT || job.adding == BW_IN_ONE_STREAM;
  for (int64_t length = job.length, done = 0;;) {
    job.length = can_stop ? bw_min(length - done, BW_LONGEST_BLOCK) : length;
    uint32_t before = count_in_slot(&job, 0);
    int64_t taken = kernel(&job);
    if (count_in_slot(&job, 0) != before) {
      uint32_t nans = kernels->count_nans(job.axes->type, job.x, taken);
      slots[0] -= nans; /* one sub-histogram may wrap, but their sum does not */
      slots[bw_nan_slot(job.axes->bins)] += nans;
    }
    done += taken;
    if (done == length || taken < job.length) return done;
    job.x = (const char *)job.x + taken * bw_size_of(job.axes->type);
  }
}

int64_t bw_add_fused(const bw_counter *counter, const bw_stream *stream, void *table, int64_t start,
                     int64_t end) {
  const bw_plan *plan = stream->plan;
  bw_fused_kernel *kernel = stream->kernels->fused_kernel(plan->axes, plan->axis_count);
  bw_fused_job job = {.axes = plan->axes,
                      .x = bw_address(stream->x, start * plan->axis_count),
                      .length = end - start,
                      .adding = counter->adding,
                      .cells = bw_fused_cells(stream),
                      .table = table,
                      .subhistogram_gap = bw_subhistogram_gap(counter)};
  if (plan->weights) {
    job.weights = bw_address(&stream->weights, start);
    job.weight_type = stream->weights.dtype;
  }
  if (plan->spill) return start + add_with_spill(stream, kernel, &job, start);
  return start + (plan->flow ? add_with_flow(stream->kernels, kernel, job) : kernel(&job));
}

/* ---- The strategies ---- */

static void count_piece(const bw_counter *counter, const bw_stream *stream, void *table,
                        int64_t start, int64_t end) {
  start = bw_count_while_dropping(counter, stream, table, start, end, bw_add_increments);
  if (start < end) start = bw_add_fused(counter, stream, table, start, end);
  bw_count_blocks(counter, stream, table, start, end, bw_add_increments);
}

static bool serves(const bw_stream *stream) {
  return bw_counts_points(stream) && bw_can_fuse(stream);
}

static bool pairs_serve(const bw_stream *stream) {
  return serves(stream) && bw_fused_cells(stream) <= BW_MOST_PAIRED_CELLS;
}

static void set_up(bw_counter *counter, const bw_stream *stream) {
  bw_set_up_private(counter, stream, BW_UINT32);
}

static void set_up_pairs(bw_counter *counter, const bw_stream *stream) {
  set_up(counter, stream);
  counter->adding = BW_BY_PAIRS;
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  bw_count_privately(counter, stream, scratch, count_piece, bw_merge_private);
}

const bw_strategy bw_fused_strategy = {"fused", serves, set_up, add};
const bw_strategy bw_pairs_strategy = {"pairs", pairs_serve, set_up_pairs, add};
