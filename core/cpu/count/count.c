/* The CPU's counting entry. It divides a plan into streams, and the streams among threads. Lines
 * that are short, contiguous, or interleaved in memory like an image's channels, go in batches. */
#include <string.h>

#include "base/memory.h"
#include "cpu/count/strategy.h"

enum { SHORT_LINE = 256, BATCH_POINTS = 8192, BATCH_CELLS = 1 << 15 };
enum { FUSED_BATCH_POINTS = 1 << 16 };

typedef struct {
  const bw_plan *plan;
  const bw_kernels *kernels;         /* read once, as another thread may change the setting */
  bw_tensor x_starts, weight_starts; /* each line's first element; both have one shape */
  int64_t row_length;                /* how many lines lie along the last dimension of `x_starts` */
  int64_t batch, batches_per_row;
  bool interleaved;
  bw_counter counter;
  char *scratch;
} job;

/* A job that cannot get its scratch memory is tried again with less. One thread's scratch still
 * gives the same bits. With none, weights add in another order. */
typedef enum { SCRATCH_FOR_ALL, SCRATCH_FOR_ONE, NO_SCRATCH } allowance;

static int workers_within(allowance allowed, int64_t elements) {
  return allowed == SCRATCH_FOR_ONE ? 1 : bw_workers_for(elements);
}

static bool find_scratch(void **scratch, const bw_counter *counter, int copies) {
  if (counter->scratch_bytes == 0) return true;
  *scratch = bw_try_allocate((size_t)copies * counter->scratch_bytes, !counter->clears_scratch);
  return *scratch != NULL;
}

static void find_line_starts(job *work) {
  const bw_plan *plan = work->plan;
  bw_merge_dims(&work->x_starts, plan->x, 0, plan->line_dims);
  if (!plan->weights) return;
  bw_merge_dims(&work->weight_starts, plan->weights, 0, plan->line_dims);
  if (bw_same_shape(&work->x_starts, &work->weight_starts)) return;
  work->x_starts = *plan->x;
  work->weight_starts = *plan->weights;
  work->x_starts.ndim = work->weight_starts.ndim = plan->line_dims;
}

static void set_batch(job *work, int64_t lines) {
  work->batch = bw_min(lines, work->row_length);
  work->batches_per_row = bw_divide_up(work->row_length, work->batch);
}

static int64_t line_length(const bw_plan *plan) { return plan->x->shape[plan->x->ndim - 1]; }

static void plan_batches(job *work) {
  const bw_tensor *starts = &work->x_starts;
  int64_t length = line_length(work->plan);
  work->row_length = starts->shape[starts->ndim - 1];
  work->interleaved = bw_inner_step(starts) < bw_inner_step(work->plan->x);
  if (work->interleaved)
    set_batch(work, bw_clamp(BATCH_CELLS / bw_line_cells(work->plan), 16, BW_BLOCK));
  else
    set_batch(work, length < SHORT_LINE ? BATCH_POINTS / length : 1);
}

static int64_t batch_count(const job *work) {
  return bw_numel(&work->x_starts) / work->row_length * work->batches_per_row;
}

static bool fuses_lines(const job *work) {
  return work->counter.strategy == &bw_fused_lines_strategy;
}

static void view_batch(bw_tensor *view, const bw_stream *stream, const bw_tensor *whole,
                       const bw_tensor *starts, int64_t line) {
  int across = stream->interleaved ? 1 : 0, along = 1 - across;
  bw_tensor batch; /* copying all of `whole` here would slow short lines */
  batch.storage = whole->storage;
  batch.dtype = whole->dtype;
  batch.device = whole->device;
  batch.data = bw_address(whole, bw_offset_at(starts, line));
  batch.shape[across] = stream->lines;
  batch.strides[across] = starts->strides[starts->ndim - 1];
  batch.shape[along] = whole->shape[whole->ndim - 1];
  batch.strides[along] = whole->strides[whole->ndim - 1];
  bw_merge_dims(view, &batch, 0, 2);
}

static void open_batch(bw_stream *stream, const job *work, int64_t number) {
  const bw_plan *plan = work->plan;
  int64_t first = number % work->batches_per_row * work->batch;
  int64_t line = number / work->batches_per_row * work->row_length + first;
  stream->plan = plan;
  stream->kernels = work->kernels;
  stream->lines = (int32_t)bw_min(work->batch, work->row_length - first);
  stream->interleaved = work->interleaved;
  stream->length = stream->lines * line_length(plan);
  stream->cells = (uint32_t)stream->lines * bw_line_cells(plan);
  stream->row_length = work->row_length;
  stream->table = bw_cells_from(bw_cells_of(plan->table), line * bw_line_cells(plan));
  view_batch(stream->x, stream, plan->x, &work->x_starts, line);
  if (plan->weights)
    view_batch(&stream->weights, stream, plan->weights, &work->weight_starts, line);
}

static void count_batches(const void *context, int64_t first, int64_t end, int worker) {
  const job *work = context;
  char *scratch = work->scratch ? work->scratch + worker * work->counter.scratch_bytes : NULL;
  bw_stream stream;
  for (int64_t number = first; number < end; number++) {
    open_batch(&stream, work, number);
    if (work->plan->overwrite && !fuses_lines(work))
      memset(stream.table.first, 0, stream.cells * sizeof(bw_wide));
    work->counter.strategy->add(&work->counter, &stream, scratch);
  }
}

static bool count_many_lines(const bw_plan *plan, allowance allowed) {
  job work = {.plan = plan, .kernels = bw_cpu_kernels()};
  find_line_starts(&work);
  plan_batches(&work);
  bw_stream largest;
  open_batch(&largest, &work, 0);

  /* Threads take whole batches, unless there are too few and each is long enough to divide. */
  int workers = workers_within(allowed, bw_numel(plan->x) + bw_numel(&plan->table->first));
  bool divided =
      batch_count(&work) < 4 * (int64_t)workers && bw_workers_for(largest.length) >= workers;
  work.counter = bw_choose_counter(&largest, divided ? workers : 1, allowed != NO_SCRATCH);
  work.counter.reused = true;
  if (fuses_lines(&work)) {
    set_batch(&work, BW_PARTS * bw_divide_up(FUSED_BATCH_POINTS, BW_PARTS * line_length(plan)));
    open_batch(&largest, &work, 0);
    divided = false;
  }
  int64_t batches = batch_count(&work);
  workers = divided ? 1 : (int)bw_min(workers, batches);

  BW_SCRATCH(scratch);
  if (!find_scratch(&scratch, &work.counter, workers)) return false;
  work.scratch = scratch;
  int64_t grain = bw_max(1, BW_GRAIN / (largest.length + largest.cells));
  bw_parallel(workers, batches, bw_max(grain, batches / (8 * (int64_t)workers)), count_batches,
              &work);
  return true;
}

static bool count_one_line(const bw_plan *plan, allowance allowed) {
  bw_stream stream;
  bw_open_stream(&stream, plan, bw_cpu_kernels());
  bw_counter counter =
      bw_choose_counter(&stream, workers_within(allowed, stream.length), allowed != NO_SCRATCH);
  BW_SCRATCH(scratch);
  if (!find_scratch(&scratch, &counter, 1)) return false;
  if (plan->overwrite) bw_clear_table(&plan->table->first);
  counter.strategy->add(&counter, &stream, scratch);
  return true;
}

bw_status bw_cpu_count(const bw_plan *plan) {
  for (allowance allowed = SCRATCH_FOR_ALL; allowed <= NO_SCRATCH; allowed++)
    if (plan->line_dims > 0 ? count_many_lines(plan, allowed) : count_one_line(plan, allowed))
      break;
  return BW_OK;
}
