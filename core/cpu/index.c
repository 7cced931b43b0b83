/* Scatter, gather and compress. */
#include "cpu/cpu.h"

enum { RUNS_AHEAD = 12, MOST_PREFETCHED_BYTES = 256 };

/* A block of the elements that indexes name, as offsets from the lines' data. */
typedef struct {
  const int64_t *positions;
  int64_t stride;
  int64_t line_starts[BW_BLOCK];
  bw_block buffer;
} targets;

static void find_targets(targets *found, const bw_tensor *lines, int64_t stride,
                         const bw_tensor *index, int64_t start, int n) {
  found->positions = bw_read(index, start, n, BW_INT64, &found->buffer);
  found->stride = stride;
  bw_block_offsets(lines, start, n, found->line_starts);
}

BW_INLINE void put_values(bw_put put, bw_dtype dtype, void *restrict data, const targets *to,
                          const void *values, int n) {
  for (int i = 0; i < n; i++) {
    int64_t target = to->line_starts[i] + to->positions[i] * to->stride;
    bw_wide old = bw_load(dtype, data, target), value = bw_load(dtype, values, i);
    bw_store(dtype, data, target, dtype, bw_apply_put(put, dtype, old, value));
  }
}

static void put_block(bw_put put, bw_dtype dtype, void *data, const targets *to, const void *values,
                      int n) {
  switch (put == BW_PUT_ADD ? dtype : BW_BOOL) { /* counting and summing get loops of their own */
  case BW_INT32: put_values(BW_PUT_ADD, BW_INT32, data, to, values, n); break;
  case BW_INT64: put_values(BW_PUT_ADD, BW_INT64, data, to, values, n); break;
  case BW_FLOAT64: put_values(BW_PUT_ADD, BW_FLOAT64, data, to, values, n); break;
  default: put_values(put, dtype, data, to, values, n);
  }
}

typedef struct {
  const bw_tensor *lines, *index, *values;
  int64_t stride;
  int shared_dim; /* threads divide this one, so that each line is one thread's */
  bw_put put;
} scatter_job;

static bw_tensor share_of(const bw_tensor *t, int dim, int64_t start, int64_t end) {
  bw_tensor share = *t;
  bw_narrow(&share, dim, start, end - start);
  return bw_merged(&share);
}

static void scatter_piece(const void *context, int64_t first, int64_t last, int worker) {
  const scatter_job *work = context;
  bw_tensor lines = share_of(work->lines, work->shared_dim, first, last);
  bw_tensor index = share_of(work->index, work->shared_dim, first, last);
  bw_tensor values = share_of(work->values, work->shared_dim, first, last);
  targets found;
  bw_block buffer;
  for (int64_t start = 0, end = bw_numel(&lines); start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    find_targets(&found, &lines, work->stride, &index, start, n);
    put_block(work->put, lines.dtype, lines.data, &found,
              bw_read(&values, start, n, lines.dtype, &buffer), n);
  }
}

bw_status bw_cpu_scatter(const bw_tensor *lines, int dim, int64_t length, int64_t stride,
                         const bw_tensor *index, const bw_tensor *values, bw_put put) {
  scatter_job work = {lines, index, values, stride, dim, put};
  for (int d = lines->ndim - 1; d >= 0; d--)
    if (d != dim && lines->shape[d] > 1) work.shared_dim = d;
  int workers = work.shared_dim == dim ? 1 : bw_workers_for(bw_numel(lines));
  int64_t count = lines->shape[work.shared_dim];
  bw_parallel(workers, count, bw_divide_up(count, workers), scatter_piece, &work);
  return BW_OK;
}

/* A run is the elements that one index names, which lie together in the source and the result. */
typedef struct {
  char *out;
  bw_tensor starts, index; /* these have an element for each run */
  int64_t stride, run_bytes;
  int64_t period; /* 0, or so many runs that each line of the result has the same indexes */
} gather_job;

/* `later` is 0, or how many bytes further on the next call's runs are. */
BW_INLINE void copy_runs_of(int64_t bytes, char *restrict out, const char *data,
                            const int64_t *offsets, int n, int64_t later) {
  for (int i = 0; i < n; i++) {
    if (later)
      bw_prefetch_byte(data, offsets[i] + later);
    else if (bytes > (int64_t)sizeof(int64_t) && i + RUNS_AHEAD < n)
      for (int64_t byte = 0; byte < bw_min(bytes, MOST_PREFETCHED_BYTES); byte += BW_CACHE_LINE)
        bw_prefetch_byte(data, offsets[i + RUNS_AHEAD] + byte);
    memcpy(out + i * bytes, data + offsets[i], (size_t)bytes);
  }
}

static void copy_runs(const gather_job *work, int64_t start, const char *data,
                      const int64_t *offsets, int n, int64_t later) {
  char *out = work->out + start * work->run_bytes;
  switch (work->run_bytes) {
  case 1: copy_runs_of(1, out, data, offsets, n, later); break;
  case 2: copy_runs_of(2, out, data, offsets, n, later); break;
  case 4: copy_runs_of(4, out, data, offsets, n, later); break;
  case 8: copy_runs_of(8, out, data, offsets, n, later); break;
  case 16: copy_runs_of(16, out, data, offsets, n, later); break;
  case 32: copy_runs_of(32, out, data, offsets, n, later); break;
  default: copy_runs_of(work->run_bytes, out, data, offsets, n, later);
  }
}

/* Finds the offsets, in bytes, of n runs from `start`. */
static const int64_t *find_runs(targets *found, const gather_job *work, int64_t start, int n) {
  int64_t size = bw_size_of(work->starts.dtype), stride = work->stride;
  if (work->starts.ndim == 1 && work->starts.strides[0] == 0) {
    const int64_t *positions = bw_read(&work->index, start, n, BW_INT64, &found->buffer);
    if (stride * size == 1) return positions;
    for (int i = 0; i < n; i++) found->line_starts[i] = positions[i] * (stride * size);
    return found->line_starts;
  }
  find_targets(found, &work->starts, stride, &work->index, start, n);
  for (int i = 0; i < n; i++)
    found->line_starts[i] = (found->line_starts[i] + found->positions[i] * stride) * size;
  return found->line_starts;
}

static void gather_piece(const void *context, int64_t start, int64_t end, int worker) {
  const gather_job *work = context;
  targets found;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    copy_runs(work, start, work->starts.data, find_runs(&found, work, start, n), n, 0);
  }
}

/* In taking columns of a matrix, every block of whole rows has its runs at the same offsets. */
static void gather_columns(const void *context, int64_t start, int64_t end, int worker) {
  const gather_job *work = context;
  int64_t rows = BW_BLOCK / work->period, block = rows * work->period;
  int64_t row_gap = work->starts.strides[0];
  /* The hardware fetches short rows ahead by itself, but cannot follow jumps in long ones. */
  int64_t later = work->period > RUNS_AHEAD ? rows * row_gap * bw_size_of(work->starts.dtype) : 0;
  targets found;
  const int64_t *offsets = find_runs(&found, work, 0, (int)bw_min(block, end - start));
  for (; start < end; start += block)
    copy_runs(work, start, bw_address(&work->starts, start / work->period * row_gap), offsets,
              (int)bw_min(block, end - start), later);
}

bw_status bw_cpu_gather(const bw_tensor *out, const bw_tensor *lines, int64_t stride,
                        const bw_tensor *index) {
  int64_t run = 1;
  int dims = out->ndim;
  for (; dims > 0 && index->strides[dims - 1] == 0 && lines->strides[dims - 1] == run; dims--)
    run *= out->shape[dims - 1];
  gather_job work = {out->data, .stride = stride, .run_bytes = run * bw_size_of(out->dtype)};
  bw_merge_dims(&work.starts, lines, 0, dims);
  bw_merge_dims(&work.index, index, 0, dims);
  int64_t runs = bw_numel(out) / run, grain = bw_divide_up(bw_grain_for(out), run);
  bool takes_columns = work.starts.ndim == 2 && work.index.ndim == 2 &&
                       work.index.strides[0] == 0 && work.index.shape[1] == work.starts.shape[1] &&
                       work.index.shape[1] <= BW_BLOCK;
  if (takes_columns) {
    work.period = work.index.shape[1];
    grain = bw_divide_up(grain, work.period) * work.period;
  }
  bw_parallel(bw_workers_for(bw_numel(out)), runs, grain,
              takes_columns ? gather_columns : gather_piece, &work);
  return BW_OK;
}

bw_status bw_cpu_compress(const bw_tensor *out, const bw_tensor *x, const bw_tensor *mask) {
  const bw_kernels *kernels = bw_cpu_kernels();
  bw_tensor source = bw_merged(x ? x : mask), marks = bw_merged(mask);
  int64_t size = bw_size_of(out->dtype), kept = 0, wanted = out->shape[0];
  bw_block buffer, packed;
  uint8_t bits[BW_BLOCK / 8];
  for (int64_t start = 0, end = bw_numel(mask); start < end && kept < wanted; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    int chosen = kernels->mask_bits(bits, bw_read(&marks, start, n, BW_BOOL, &buffer), n);
    for (int i = 0; !x && i < n; i++) buffer.values[i].integer = start + i;
    kernels->pack(size, &packed, x ? bw_read(&source, start, n, x->dtype, &buffer) : &buffer, bits,
                  n, &(bw_prefetch_queue){0});
    int64_t count = bw_min(chosen, wanted - kept);
    memcpy(bw_address(out, kept), &packed, (size_t)(count * size));
    kept += count;
  }
  return BW_OK;
}
