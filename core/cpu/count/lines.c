/* Dividing a plan into streams, and the streams among threads. Lines that are short, contiguous,
 * or interleaved in memory as an image's channels are, are counted several at a time. */
#include <string.h>

#include "base/memory.h"
#include "cpu/count/counter.h"

enum { SHORT_LINE = 256, BUNDLE_POINTS = 8192, BUNDLE_CELLS = 1 << 15 };
enum { LEAST_RUN_LINES = 4 * BW_PARTS, RUN_BUNDLE_POINTS = 1 << 16 };

typedef struct {
  const bw_plan *plan;
  const bw_kernels *kernels;         /* read once, as another thread may change the setting */
  bw_tensor x_starts, weight_starts; /* each line's first element; both have one shape */
  int64_t row_length;                /* lines along the last of those dimensions */
  int64_t bundle, bundles_per_row;
  bool interleaved, as_runs;
  bw_counter counter;
  char *scratch;
} job;

/* If its scratch cannot be had, a job is tried again with less. One thread's is enough for the same
 * bits. With none, weights add in another order. */
typedef enum { SCRATCH_FOR_ALL, SCRATCH_FOR_ONE, NO_SCRATCH } allowance;

static int workers_within(allowance allowed, int64_t elements) {
  return allowed == SCRATCH_FOR_ONE ? 1 : bw_workers_for(elements);
}

static bw_counter choose_counter(const bw_stream *stream, int workers, allowance allowed) {
  if (allowed == NO_SCRATCH) return bw_choose_direct(stream, workers);
  return stream->plan->weights ? bw_choose_sums(stream, workers)
                               : bw_choose_counts(stream, workers);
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

static void plan_bundles(job *work, allowance allowed) {
  const bw_tensor *x = work->plan->x, *starts = &work->x_starts;
  int64_t length = x->shape[x->ndim - 1];
  work->row_length = starts->shape[starts->ndim - 1];
  work->interleaved = bw_inner_step(starts) < bw_inner_step(x);
  work->as_runs = allowed != NO_SCRATCH && work->row_length >= LEAST_RUN_LINES &&
                  !work->interleaved && bw_lines_are_runs(work->plan, work->kernels);
  if (work->as_runs)
    work->bundle = BW_PARTS * bw_divide_up(RUN_BUNDLE_POINTS, BW_PARTS * length);
  else if (work->interleaved)
    work->bundle = bw_clamp(BUNDLE_CELLS / bw_line_cells(work->plan), 16, BW_BLOCK);
  else
    work->bundle = length < SHORT_LINE ? BUNDLE_POINTS / length : 1;
  work->bundle = bw_min(work->bundle, work->row_length);
  work->bundles_per_row = bw_divide_up(work->row_length, work->bundle);
}

static void view_bundle(bw_tensor *view, const bw_stream *stream, const bw_tensor *whole,
                        const bw_tensor *starts, int64_t line) {
  int across = stream->interleaved ? 1 : 0, along = 1 - across;
  bw_tensor bundle; /* not a copy of `whole`, whose size would show on short lines */
  bundle.storage = whole->storage;
  bundle.dtype = whole->dtype;
  bundle.device = whole->device;
  bundle.data = bw_address(whole, bw_offset_at(starts, line));
  bundle.shape[across] = stream->lines;
  bundle.strides[across] = starts->strides[starts->ndim - 1];
  bundle.shape[along] = whole->shape[whole->ndim - 1];
  bundle.strides[along] = whole->strides[whole->ndim - 1];
  bw_merge_dims(view, &bundle, 0, 2);
}

static void open_bundle(bw_stream *stream, const job *work, int64_t number) {
  const bw_plan *plan = work->plan;
  int64_t first = number % work->bundles_per_row * work->bundle;
  int64_t line = number / work->bundles_per_row * work->row_length + first;
  stream->plan = plan;
  stream->kernels = work->kernels;
  stream->lines = (int32_t)bw_min(work->bundle, work->row_length - first);
  stream->interleaved = work->interleaved;
  stream->length = stream->lines * plan->x->shape[plan->x->ndim - 1];
  stream->cells = (uint32_t)stream->lines * bw_line_cells(plan);
  stream->table = bw_address(plan->table, line * bw_line_cells(plan));
  stream->squares = NULL;
  view_bundle(stream->x, stream, plan->x, &work->x_starts, line);
  if (plan->weights)
    view_bundle(&stream->weights, stream, plan->weights, &work->weight_starts, line);
}

static void count_bundles(const void *context, int64_t first, int64_t end, int worker) {
  const job *work = context;
  char *scratch = work->scratch ? work->scratch + worker * work->counter.scratch_bytes : NULL;
  bw_stream stream;
  for (int64_t number = first; number < end; number++) {
    open_bundle(&stream, work, number);
    if (work->plan->overwrite && !work->as_runs)
      memset(stream.table, 0, stream.cells * sizeof(bw_wide));
    work->counter.add(&work->counter, &stream, scratch);
  }
}

static bool count_many_lines(const bw_plan *plan, allowance allowed) {
  job work = {.plan = plan, .kernels = bw_cpu_kernels()};
  find_line_starts(&work);
  plan_bundles(&work, allowed);
  int64_t bundles = bw_numel(&work.x_starts) / work.row_length * work.bundles_per_row;
  bw_stream largest;
  open_bundle(&largest, &work, 0);

  /* Threads take whole bundles, unless there are too few and each is long enough to divide. */
  int workers = workers_within(allowed, bw_numel(plan->x) + bw_numel(plan->table));
  bool divided =
      !work.as_runs && bundles < 4 * (int64_t)workers && bw_workers_for(largest.length) >= workers;
  work.counter = work.as_runs ? bw_choose_line_runs(&largest)
                              : choose_counter(&largest, divided ? workers : 1, allowed);
  work.counter.reused = true;
  workers = divided ? 1 : (int)bw_min(workers, bundles);

  BW_SCRATCH(scratch);
  if (!find_scratch(&scratch, &work.counter, workers)) return false;
  work.scratch = scratch;
  int64_t grain = bw_max(1, BW_GRAIN / (largest.length + largest.cells));
  bw_parallel(workers, bundles, bw_max(grain, bundles / (8 * (int64_t)workers)), count_bundles,
              &work);
  return true;
}

static bool count_one_line(const bw_plan *plan, allowance allowed) {
  bw_stream stream;
  bw_open_stream(&stream, plan);
  bw_counter counter = choose_counter(&stream, workers_within(allowed, stream.length), allowed);
  BW_SCRATCH(scratch);
  if (!find_scratch(&scratch, &counter, 1)) return false;
  if (plan->overwrite) bw_clear_table(plan->table);
  counter.add(&counter, &stream, scratch);
  return true;
}

void bw_count_lines(const bw_plan *plan) {
  for (allowance allowed = SCRATCH_FOR_ALL; allowed <= NO_SCRATCH; allowed++)
    if (plan->line_dims > 0 ? count_many_lines(plan, allowed) : count_one_line(plan, allowed))
      return;
}
