/* Reductions. A line is cut into slices by its shape alone and they are joined in order, so the
 * bits of a sum do not depend on the threads. */
#include "base/memory.h"
#include "cpu/cpu.h"

enum { MOST_SLICES = 256, SHORT_LINE = 32, FEW_LINES = 8 };

bw_extremes bw_extremes_of_span(const bw_tensor *x, int64_t start, int64_t end) {
  bool native = x->dtype != BW_BOOL && x->dtype != BW_FLOAT16 && x->dtype != BW_BFLOAT16;
  bw_dtype type = native ? x->dtype : x->dtype == BW_BOOL ? BW_UINT8 : BW_FLOAT32;
  bw_extremes found = bw_no_extremes(type);
  bw_block buffer;
  for (int64_t n; start < end; start += n) {
    n = bw_is_direct(x, type) ? end - start : bw_block_length(start, end);
    const void *values = bw_read(x, start, n, type, &buffer);
    bw_widen_extremes(&found, type, bw_cpu_kernels()->extremes(type, values, n));
  }
  return found;
}

typedef struct {
  const bw_tensor *x;
  int64_t grain;
  bw_extremes *found; /* one for each piece */
} extremes_job;

static void extremes_piece(const void *context, int64_t start, int64_t end, int worker) {
  const extremes_job *work = context;
  work->found[start / work->grain] = bw_extremes_of_span(work->x, start, end);
}

bw_status bw_cpu_extremes(bw_extremes *found, const bw_tensor *x) {
  int64_t count = bw_numel(x);
  bw_extremes pieces[MOST_SLICES];
  bw_tensor merged;
  bw_merge_dims(&merged, x, 0, x->ndim);
  extremes_job work = {&merged, bw_max(BW_GRAIN, bw_divide_up(count, MOST_SLICES)), pieces};
  bw_parallel(bw_workers_for(count * bw_size_of(x->dtype) / 8), count, work.grain, extremes_piece,
              &work);
  *found = bw_no_extremes(x->dtype);
  for (int64_t k = 0; k * work.grain < count; k++) bw_widen_extremes(found, x->dtype, pieces[k]);
  return BW_OK;
}

typedef struct {
  const bw_tensor *out;
  bw_tensor starts, line; /* each line's first element, and the first line */
  bw_reduction reduction;
  bw_dtype type;
  int64_t lines, length;
  int64_t group; /* lines in one task; more than one are walked side by side */
  int64_t slices, slice_length;
  bw_partial *partials; /* [lines][slices], if there are several slices */
} job;

static bw_partial sum_of_span(const bw_tensor *x, bw_dtype type, int64_t start, int64_t end) {
  bw_dtype as = bw_is_float(x->dtype) == bw_is_float(type) ? bw_loop_type(x->dtype) : type;
  bw_sum_lanes lanes = {0};
  bw_block buffer;
  for (int64_t n; start < end; start += n) {
    n = bw_is_direct(x, as) ? end - start : bw_block_length(start, end);
    bw_cpu_kernels()->sum(&lanes, as, bw_read(x, start, n, as, &buffer), n);
  }
  if (!bw_is_float(type)) return (bw_partial){.value = lanes.values[0]};
  bw_sum total = {0, 0};
  for (int j = 0; j < BW_SUM_LANES; j++)
    total = bw_add_sums(total, (bw_sum){lanes.values[j].real, lanes.errors[j]});
  return bw_partial_sum(total);
}

bw_status bw_cpu_add_up(bw_partial *total, bw_dtype type, const bw_tensor *x) {
  *total = sum_of_span(x, type, 0, x->shape[0]);
  return BW_OK;
}

static bw_wide extreme_of_span(const bw_tensor *x, bw_reduction reduction, int64_t start,
                               int64_t end) {
  bw_extremes found = bw_extremes_of_span(x, start, end);
  if (found.has_nan) return (bw_wide){.real = NAN};
  return bw_reducing_op(reduction) == BW_MINIMUM ? found.least : found.greatest;
}

/* Looks at single elements only in the first block that holds the extreme. */
static bw_partial position_in_span(const bw_tensor *x, bw_reduction reduction, bw_dtype type,
                                   int64_t start, int64_t end) {
  bw_partial best = bw_empty_partial(reduction, type);
  for (; start < end; start += BW_BLOCK) {
    bw_wide extreme = extreme_of_span(x, reduction, start, start + bw_block_length(start, end));
    best = bw_join(reduction, type, best, (bw_partial){extreme, {start}});
  }
  bw_block buffer;
  const bw_wide *value =
      bw_read(x, best.position, bw_block_length(best.position, end), type, &buffer);
  for (; bw_beats(reduction, type, best.value, *value); value++) best.position++;
  return best;
}

static void store_result(const job *work, int64_t line, bw_partial result) {
  bw_store_reduction(work->out->dtype, work->out->data, line, work->reduction, work->type, result,
                     work->length);
}

static void deliver(const job *work, int64_t line, int64_t slice, bw_partial partial) {
  if (work->slices > 1)
    work->partials[line * work->slices + slice] = partial;
  else
    store_result(work, line, partial);
}

static bw_partial reduce_along(const job *work, int64_t line, int64_t start, int64_t end) {
  bw_tensor x = work->line;
  x.data = bw_address(&x, bw_offset_at(&work->starts, line));
  if (bw_finds_position(work->reduction))
    return position_in_span(&x, work->reduction, work->type, start, end);
  if (bw_adds(work->reduction)) return sum_of_span(&x, work->type, start, end);
  return (bw_partial){.value = extreme_of_span(&x, work->reduction, start, end)};
}

static void reduce_side_by_side(const job *work, int64_t first, int64_t slice, int64_t start,
                                int64_t end) {
  int n = (int)bw_min(work->group, work->lines - first);
  bw_wide totals[BW_BLOCK];
  int64_t positions[BW_BLOCK];
  double errors[BW_BLOCK];
  bool adds_floats = bw_adds(work->reduction) && bw_is_float(work->type);
  bool compensates = adds_floats && bw_size_of(work->starts.dtype) == sizeof(double);
  for (int i = 0; i < n; i++) {
    totals[i] = bw_empty_partial(work->reduction, work->type).value;
    positions[i] = start;
    errors[i] = 0;
  }
  bw_tensor row = work->starts;
  bw_block buffer;
  for (int64_t position = start; position < end; position++) {
    row.data = bw_address(&work->starts, bw_offset_at(&work->line, position));
    const bw_wide *values = bw_read(&row, first, n, work->type, &buffer);
    for (int i = 0; bw_finds_position(work->reduction) && i < n; i++)
      positions[i] =
          bw_beats(work->reduction, work->type, values[i], totals[i]) ? position : positions[i];
    if (compensates)
      bw_cpu_kernels()->add_terms(&totals->real, errors, &values->real, n);
    else
      bw_cpu_kernels()->map(bw_reducing_op(work->reduction), work->type, totals, totals, values, n,
                            &(bw_prefetch_queue){0});
  }
  for (int i = 0; i < n; i++)
    deliver(work, first + i, slice,
            adds_floats ? (bw_partial){totals[i], .error = errors[i]}
                        : (bw_partial){totals[i], .position = positions[i]});
}

static void reduce_piece(const void *context, int64_t task, int64_t end_task, int worker) {
  const job *work = context;
  for (; task < end_task; task++) {
    int64_t first = task / work->slices * work->group, slice = task % work->slices;
    int64_t start = slice * work->slice_length;
    int64_t end = bw_min(start + work->slice_length, work->length);
    if (work->group > 1)
      reduce_side_by_side(work, first, slice, start, end);
    else
      deliver(work, first, slice, reduce_along(work, first, start, end));
  }
}

bw_status bw_cpu_reduce(const bw_tensor *out, bw_reduction reduction, bw_dtype type,
                        const bw_tensor *x) {
  job work = {.out = out, .reduction = reduction, .type = type, .lines = bw_numel(out)};
  bw_merge_dims(&work.starts, x, 0, out->ndim);
  bw_merge_dims(&work.line, x, out->ndim, x->ndim);
  work.length = bw_numel(&work.line);
  bool side_by_side =
      work.lines >= FEW_LINES &&
      (work.length < SHORT_LINE || bw_inner_step(&work.starts) < bw_inner_step(&work.line));
  work.group = side_by_side ? bw_min(work.lines, BW_BLOCK) : 1;
  int64_t groups = bw_divide_up(work.lines, work.group);
  work.slice_length =
      bw_max(bw_divide_up(work.length, bw_max(1, MOST_SLICES / groups)), BW_GRAIN / work.group);
  work.slices = bw_divide_up(work.length, work.slice_length);

  BW_SCRATCH(partials);
  if (work.slices > 1)
    BW_TRY(bw_allocate(&partials, (size_t)(work.lines * work.slices) * sizeof(bw_partial), false));
  work.partials = partials;
  int64_t task_size = work.group * bw_min(work.length, work.slice_length);
  bw_parallel(bw_workers_for(bw_numel(x) / 2), groups * work.slices,
              bw_max(1, BW_GRAIN / task_size), reduce_piece, &work);

  for (int64_t line = 0; work.slices > 1 && line < work.lines; line++) {
    bw_partial total = work.partials[line * work.slices];
    for (int64_t slice = 1; slice < work.slices; slice++)
      total = bw_join(reduction, type, total, work.partials[line * work.slices + slice]);
    store_result(&work, line, total);
  }
  return BW_OK;
}
