/* Operations in which each element of the result stands alone. */
#include "cpu/cpu.h"

typedef struct {
  bw_tensor out, a, b, mask;
  bw_op op;
  bw_dtype type;
  bool *fits;
} job;

/* Pieces of a huge page or more keep threads from clearing the same fresh page at once. */
static bw_status run(bw_piece *piece, const bw_tensor *out, const void *context) {
  int64_t count = bw_numel(out), page = (2 << 20) / bw_size_of(out->dtype);
  int workers = bw_workers_for(count);
  bw_parallel(workers, count, count >= 2 * page * workers ? page : BW_GRAIN, piece, context);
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

static double largest_size(const int64_t *values, int n) {
  bw_extremes found = bw_cpu_kernels()->extremes(BW_INT64, values, n);
  return fmax(-(double)found.least.integer, (double)found.greatest.integer);
}

/* The extremes clear nearly every block, and are much faster to find. */
static bool any_wrapped(bw_op op, const int64_t *a, const int64_t *b, const int64_t *out, int n) {
  if (!bw_could_pass_int64(op, largest_size(a, n), largest_size(b, n))) return false;
  for (int i = 0; i < n; i++)
    if (bw_has_wrapped(op, a[i], b[i], out[i])) return true;
  return false;
}

static void map_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  bw_dtype type = work->type, result = bw_is_predicate(work->op) ? BW_BOOL : type;
  bw_block a, b, out;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    const void *left = bw_read(&work->a, start, n, type, &a);
    const void *right = bw_is_unary(work->op) ? left : bw_read(&work->b, start, n, type, &b);
    void *values = bw_destination(&work->out, start, result, &out);
    bw_cpu_kernels()->map(work->op, type, values, left, right, n);
    if (work->fits && any_wrapped(work->op, left, right, values, n))
      __atomic_store_n(work->fits, false, __ATOMIC_RELAXED);
    bw_write(&work->out, start, n, result, values);
  }
}

bw_status bw_cpu_map(const bw_tensor *out, bw_op op, bw_dtype type, const bw_tensor *a,
                     const bw_tensor *b) {
  job work = {.out = bw_merged(out), .a = bw_merged(a), .b = bw_merged(b), .op = op};
  work.type = bw_loop_type(type);
  return run(map_piece, out, &work);
}

bw_status bw_cpu_map_if_fits(bool *fits, const bw_tensor *out, bw_op op, const bw_tensor *a,
                             const bw_tensor *b) {
  *fits = true;
  job work = {bw_merged(out), bw_merged(a), bw_merged(b), .op = op, .type = BW_INT64, .fits = fits};
  return run(map_piece, out, &work);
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
