/* Reductions. A line is cut into slices by its shape alone and they are joined in order, so the
 * bits of a sum do not depend on the threads. */
#include "cpu/cpu.h"

enum { MOST_SLICES = 256, FEWEST_ROWS_IN_A_SLICE = 512, FEW_LINES = 4 };
/* Shorter lines than these are reduced faster side by side, wherever they lie. */
enum { SHORTEST_SUM = 8, SHORTEST_EXTREME = 32 };
enum { SPANS_IN_A_SLICE = 8 }; /* in a search for a position; each has BW_GRAIN elements */

typedef struct job job;

/* Reduces the positions from `start` up to `end`, in each of n lines from `first`. */
typedef void reducer(bw_partial *found, const job *work, int64_t first, int n, int64_t start,
                     int64_t end);

struct job {
  const bw_tensor *out;
  bw_tensor all, starts, line; /* every element, each line's first, and the first line */
  bw_reduction reduction;
  bw_dtype type, loop_type;
  int64_t lines, length;
  reducer *reduce;
  int64_t group; /* lines in one task */
  int64_t slices, slice_length;
  bw_partial *partials; /* [slices][lines], if there are several slices */
};

/* ---- One long line ---- */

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

static bw_partial position_in_block(const job *work, const bw_tensor *x, int64_t start,
                                    int64_t end) {
  bw_block buffer;
  bw_partial found;
  int n = bw_block_length(start, end);
  bw_cpu_kernels()->reduce_lines(&found, work->reduction, work->loop_type,
                                 bw_read(x, start, n, work->loop_type, &buffer), 1, n);
  found.position += start;
  return found;
}

/* Extremes are found faster than positions, so only the first span that has the best is searched.
 */
static bw_partial position_in_span(const job *work, const bw_tensor *x, int64_t start,
                                   int64_t end) {
  bw_partial span = bw_empty_partial(work->reduction, work->type);
  for (; start < end; start += BW_GRAIN) {
    bw_wide extreme = extreme_of_span(x, work->reduction, start, bw_min(start + BW_GRAIN, end));
    span = bw_join(work->reduction, work->type, span, (bw_partial){extreme, {start}});
  }
  for (start = span.position;; start += BW_BLOCK) {
    bw_partial best = position_in_block(work, x, start, end);
    bool is_best = !bw_beats(work->reduction, work->type, span.value, best.value);
    if (is_best || start + BW_BLOCK >= end) return best;
  }
}

static void reduce_along(bw_partial *found, const job *work, int64_t line, int n, int64_t start,
                         int64_t end) {
  bw_tensor x = work->line;
  x.data = bw_address(&x, bw_offset_at(&work->starts, line));
  if (bw_finds_position(work->reduction))
    *found = position_in_span(work, &x, start, end);
  else if (bw_adds(work->reduction))
    *found = sum_of_span(&x, work->type, start, end);
  else
    *found = (bw_partial){.value = extreme_of_span(&x, work->reduction, start, end)};
}

/* ---- Many lines at once ---- */

static void reduce_short_lines(bw_partial *found, const job *work, int64_t first, int n,
                               int64_t start, int64_t end) {
  bw_block buffer;
  const void *x =
      bw_read(&work->all, first * work->length, n * work->length, work->loop_type, &buffer);
  bw_cpu_kernels()->reduce_lines(found, work->reduction, work->loop_type, x, n, (int)work->length);
}

/* The rows of a contiguous matrix that fit in a block. They are reduced as one wide row, so that a
 * narrow matrix fills the vectors too. */
static int64_t rows_at_once(const job *work) {
  bool is_contiguous = work->starts.ndim == 1 && work->starts.strides[0] == 1 &&
                       work->line.ndim == 1 && work->line.strides[0] == work->lines;
  return is_contiguous ? bw_clamp(bw_min(BW_BLOCK / work->lines, work->length / 64), 1, BW_BLOCK)
                       : 1;
}

static void reduce_side_by_side(bw_partial *found, const job *work, int64_t first, int n,
                                int64_t start, int64_t end) {
  int64_t rows = bw_min(rows_at_once(work), end - start);
  bw_partials totals;
  bw_wide none = bw_empty_partial(work->reduction, work->type).value;
  for (int i = 0; i < rows * n; i++)
    totals.values[i] = none, totals.positions[i] = bw_adds(work->reduction) ? 0 : start;
  bw_tensor row = work->starts;
  bw_block buffer;
  for (int64_t position = start; position < end; position += rows) {
    int count = (int)bw_min(rows, end - position) * n;
    row.data = bw_address(&work->starts, bw_offset_at(&work->line, position));
    bw_cpu_kernels()->reduce_across(&totals, work->reduction, work->loop_type,
                                    bw_read(&row, first, count, work->loop_type, &buffer), count,
                                    position);
  }
  for (int i = 0; i < n; i++) found[i] = (bw_partial){totals.values[i], {totals.positions[i]}};
  for (int64_t k = 1; k < rows; k++)
    for (int i = 0; i < n; i++) {
      bw_partial more = {totals.values[k * n + i], {totals.positions[k * n + i]}};
      if (bw_finds_position(work->reduction)) more.position += k;
      found[i] = bw_join(work->reduction, work->type, found[i], more);
    }
}

/* ---- Tasks ---- */

static void store_results(const job *work, int64_t first, const bw_partial *found, int64_t n) {
  bw_dtype type = bw_finds_position(work->reduction) ? BW_INT64 : work->type;
  bw_block results;
  if (work->reduction == BW_SUM && type == BW_FLOAT64)
    for (int i = 0; i < n; i++) results.values[i].real = bw_round_sum(bw_sum_in(found[i]));
  else
    for (int i = 0; i < n; i++)
      bw_store_reduction(type, &results, i, work->reduction, work->type, found[i], work->length);
  bw_cpu_kernels()->convert(work->out->dtype, bw_address(work->out, first), type, &results, n);
}

static void reduce_piece(const void *context, int64_t task, int64_t end_task, int worker) {
  const job *work = context;
  bw_partial whole_lines[BW_BLOCK];
  for (; task < end_task; task++) {
    int64_t first = task / work->slices * work->group, slice = task % work->slices;
    int64_t start = slice * work->slice_length, n = bw_min(work->group, work->lines - first);
    bw_partial *found =
        work->slices > 1 ? &work->partials[slice * work->lines + first] : whole_lines;
    work->reduce(found, work, first, (int)n, start,
                 bw_min(start + work->slice_length, work->length));
    if (work->slices == 1) store_results(work, first, found, n);
  }
}

static void join_slices(const void *context, int64_t first, int64_t end, int worker) {
  const job *work = context;
  bw_partial *totals = work->partials;
  for (int64_t slice = 1; slice < work->slices; slice++)
    for (int64_t line = first; line < end; line++)
      totals[line] =
          bw_join(work->reduction, work->type, totals[line], totals[slice * work->lines + line]);
  store_results(work, first, totals + first, end - first);
}

static void choose_reducer(job *work) {
  bool is_tiny = work->length < (bw_adds(work->reduction) ? SHORTEST_SUM : SHORTEST_EXTREME);
  bool lie_side_by_side = bw_inner_step(&work->starts) < bw_inner_step(&work->line);
  bool are_many = work->lines >= FEW_LINES;
  if ((are_many && (is_tiny || lie_side_by_side)) || (work->lines > 1 && rows_at_once(work) > 1)) {
    work->reduce = reduce_side_by_side;
    work->group = bw_min(work->lines, BW_BLOCK);
  } else if (are_many && work->length <= BW_BLOCK) {
    work->reduce = reduce_short_lines;
    work->group = bw_is_direct(&work->all, work->loop_type)
                      ? BW_GRAIN / 4 / bw_max(work->length, 16)
                      : BW_BLOCK / work->length;
  } else {
    work->reduce = reduce_along;
    work->group = 1;
  }
}

static int64_t shortest_slice(const job *work) {
  if (work->reduce == reduce_side_by_side) return FEWEST_ROWS_IN_A_SLICE * rows_at_once(work);
  return (int64_t)BW_GRAIN * (bw_finds_position(work->reduction) ? SPANS_IN_A_SLICE : 1);
}

bw_status bw_cpu_reduce(const bw_tensor *out, bw_reduction reduction, bw_dtype type,
                        const bw_tensor *x) {
  job work = {out, bw_merged(x), .reduction = reduction, .type = type, .lines = bw_numel(out)};
  work.loop_type = bw_is_float(x->dtype) != bw_is_float(type) ? type
                   : bw_size_of(x->dtype) == 1                ? BW_INT32
                                                              : bw_loop_type(x->dtype);
  bw_merge_dims(&work.starts, x, 0, out->ndim);
  bw_merge_dims(&work.line, x, out->ndim, x->ndim);
  work.length = bw_numel(&work.line);
  choose_reducer(&work);
  int64_t groups = bw_divide_up(work.lines, work.group);
  work.slice_length =
      bw_max(bw_divide_up(work.length, bw_max(1, MOST_SLICES / groups)), shortest_slice(&work));
  work.slices = bw_divide_up(work.length, work.slice_length);

  BW_SCRATCH(partials);
  if (work.slices > 1)
    BW_TRY(bw_allocate(&partials, (size_t)(work.lines * work.slices) * sizeof(bw_partial), false));
  work.partials = partials;
  int64_t task_size = work.group * bw_min(work.length, work.slice_length);
  bw_parallel(bw_workers_for(bw_numel(x) / 2), groups * work.slices,
              bw_max(1, BW_GRAIN / task_size), reduce_piece, &work);
  if (work.slices > 1)
    bw_parallel(bw_workers_for(4 * work.lines * work.slices), work.lines, BW_BLOCK, join_slices,
                &work);
  return BW_OK;
}
