/* Operations in which each element of the result stands alone. */
#include "cpu/cpu.h"

typedef struct {
  bw_tensor out, a, b, mask;
  bool *fits;
} job;

static bw_status run(bw_piece *piece, const bw_tensor *out, const void *context) {
  bw_parallel(bw_workers_for(bw_numel(out)), bw_numel(out), bw_grain_for(out), piece, context);
  return BW_OK;
}

static void convert_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  bw_dtype from = work->a.dtype;
  bool direct = bw_is_direct(&work->a, from) && bw_is_direct(&work->out, work->out.dtype);
  bw_block buffer;
  for (int64_t n; start < end; start += n) {
    n = direct ? end - start : bw_block_length(start, end);
    bw_write(&work->out, start, n, from, bw_read(&work->a, start, n, from, &buffer));
  }
}

bw_status bw_cpu_convert(const bw_tensor *out, const bw_tensor *x) {
  if (bw_copy_if_transposed(out, x)) return BW_OK;
  return run(convert_piece, out, &(job){.out = bw_merged(out), .a = bw_merged(x)});
}

/* Each block is checked and then converted while it is still in the cache. */
static void convert_piece_if_fits(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  for (int64_t stop; start < end; start = stop) {
    stop = bw_min(start + (int64_t)4 * BW_BLOCK, end);
    bw_extremes found = bw_extremes_of_span(&work->a, start, stop);
    if (!bw_extremes_fit(&found, work->a.dtype, work->out.dtype)) {
      __atomic_store_n(work->fits, false, __ATOMIC_RELAXED);
      return;
    }
    convert_piece(work, start, stop, worker);
  }
}

bw_status bw_cpu_convert_if_fits(bool *fits, const bw_tensor *out, const bw_tensor *x) {
  *fits = true;
  return run(convert_piece_if_fits, out,
             &(job){.out = bw_merged(out), .a = bw_merged(x), .fits = fits});
}

static double largest_size(bw_extremes found) {
  return fmax(-(double)found.least.integer, (double)found.greatest.integer);
}

/* The extremes clear nearly every block, and are much faster to find. */
static bool could_fail(bw_op op, bw_extremes a, bw_extremes b) {
  if (op == BW_FLOOR_DIVIDE) return a.least.integer < 0 && b.least.integer < 0;
  if (bw_refuses_negatives(op) && b.least.integer < 0) return true;
  return op != BW_RIGHT_SHIFT && bw_could_pass_int64(op, largest_size(a), largest_size(b));
}

static bw_status check_results(const bw_operation *operation, bw_dtype type, const void *out,
                               const void *a, const void *b, int n) {
  const bw_kernels *kernels = bw_cpu_kernels();
  if (!could_fail(operation->op, kernels->extremes(type, a, n), kernels->extremes(type, b, n)))
    return BW_OK;
  for (int i = 0; i < n; i++) {
    int64_t left = bw_load_integer(type, a, i), right = bw_load_integer(type, b, i);
    if (bw_has_no_result(operation, left, right, bw_load_integer(type, out, i)))
      return bw_refuse_operands(operation, left, right);
  }
  return BW_OK;
}

bw_status bw_map_block(const bw_operation *operation, void *out, const void *a, const void *b,
                       int n, bw_prefetch_queue *queue) {
  const bw_kernels *kernels = bw_cpu_kernels();
  bw_dtype type = bw_loop_type(operation->type);
  if (bw_calls_function(operation->op, type))
    kernels->apply_function(operation->op, type, out, a, b, n, queue);
  else
    kernels->map(operation->op, type, out, a, b, n, queue);
  return operation->can_fail ? check_results(operation, type, out, a, b, n) : BW_OK;
}

typedef struct {
  bw_tensor out, a, b;
  bw_operation operation;
  int64_t grain;
} map_job;

/* A number that has been broadcast is the same in every block. */
static const void *read_operand(const bw_tensor *t, int64_t start, int n, bw_dtype as,
                                bw_block *buffer, const void *latest) {
  return latest && t->ndim == 1 && t->strides[0] == 0 ? latest : bw_read(t, start, n, as, buffer);
}

static bw_status map_piece(const void *context, int64_t number) {
  const map_job *work = context;
  const bw_operation *operation = &work->operation;
  bw_dtype type = bw_loop_type(operation->type), result = bw_loop_type(operation->result);
  bool is_unary = bw_facts_of(operation->op).operand_count == 1;
  int64_t start = number * work->grain, end = bw_min(start + work->grain, bw_numel(&work->out));
  bw_block a, b, out;
  for (const void *left = NULL, *right = NULL; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    left = read_operand(&work->a, start, n, type, &a, left);
    right = is_unary ? left : read_operand(&work->b, start, n, type, &b, right);
    void *values = bw_destination(&work->out, start, result, &out);
    BW_TRY(bw_map_block(operation, values, left, right, n, &(bw_prefetch_queue){0}));
    bw_write(&work->out, start, n, result, values);
  }
  return BW_OK;
}

bw_status bw_cpu_map(const bw_tensor *out, bw_operation operation, const bw_tensor *a,
                     const bw_tensor *b) {
  int64_t count = bw_numel(out);
  int workers = bw_workers_for(count);
  map_job work = {bw_merged(out), bw_merged(a), bw_merged(b), operation, bw_grain_for(out)};
  return bw_try_tasks(workers, bw_divide_up(count, work.grain), 1, map_piece, &work);
}

static void choose_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  bw_dtype dtype = work->out.dtype;
  bw_block mask, a, b;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    bw_cpu_kernels()->choose(bw_size_of(dtype), bw_address(&work->out, start),
                             bw_read(&work->mask, start, n, BW_BOOL, &mask),
                             bw_read(&work->a, start, n, dtype, &a),
                             bw_read(&work->b, start, n, dtype, &b), n);
  }
}

bw_status bw_cpu_choose(const bw_tensor *out, const bw_tensor *mask, const bw_tensor *a,
                        const bw_tensor *b) {
  job work = {.out = *out, .a = bw_merged(a), .b = bw_merged(b), .mask = bw_merged(mask)};
  return run(choose_piece, out, &work);
}

typedef struct {
  const bw_tensor *out;
  const bw_spacing *spacing;
} space_job;

static void space_piece(const void *context, int64_t start, int64_t end, int worker) {
  const space_job *work = context;
  bw_cpu_kernels()->space(work->out->dtype, bw_address(work->out, start), work->spacing, start,
                          (int)(end - start));
}

bw_status bw_cpu_space(const bw_tensor *out, const bw_spacing *spacing) {
  run(space_piece, out, &(space_job){out, spacing});
  if (out->shape[0] > spacing->bins)
    bw_store_real(out->dtype, out->data, spacing->bins, spacing->hi);
  return BW_OK;
}
