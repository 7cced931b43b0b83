/* Scatter, gather, compress and search. */
#include "cpu/cpu.h"

enum { SHORTEST_ROW = 8 }; /* that is worth gathering whole */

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

typedef struct {
  bw_tensor out, source, x;
  int64_t stride;
  bool right;
} lookup_job;

BW_INLINE void get_values(bw_dtype bits, void *restrict out, const void *data, const targets *from,
                          int n) {
  for (int i = 0; i < n; i++) {
    int64_t target = from->line_starts[i] + from->positions[i] * from->stride;
    bw_store_integer(bits, out, i, bw_load_integer(bits, data, target));
  }
}

static void gather_piece(const void *context, int64_t start, int64_t end, int worker) {
  const lookup_job *work = context;
  const void *data = work->source.data;
  targets found;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    void *out = bw_address(&work->out, start);
    find_targets(&found, &work->source, work->stride, &work->x, start, n);
    switch (bw_size_of(work->out.dtype)) {
    case 1: get_values(BW_UINT8, out, data, &found, n); break;
    case 2: get_values(BW_UINT16, out, data, &found, n); break;
    case 4: get_values(BW_UINT32, out, data, &found, n); break;
    default: get_values(BW_INT64, out, data, &found, n);
    }
  }
}

/* Here `source` and `x` leave out the last dimension, along which the index does not change. */
typedef struct {
  lookup_job starts;
  int64_t length, step;
} rows_job;

static void gather_rows(const void *context, int64_t row, int64_t end, int worker) {
  const rows_job *work = context;
  const lookup_job *starts = &work->starts;
  for (; row < end; row++) {
    int64_t position =
        bw_load_integer(starts->x.dtype, starts->x.data, bw_offset_at(&starts->x, row));
    int64_t offset = bw_offset_at(&starts->source, row) + position * starts->stride;
    bw_cpu_kernels()->move(bw_size_of(starts->out.dtype),
                           bw_address(&starts->out, row * work->length), 1,
                           bw_address(&starts->source, offset), work->step, work->length);
  }
}

bw_status bw_cpu_gather(const bw_tensor *out, const bw_tensor *lines, int64_t stride,
                        const bw_tensor *index) {
  int64_t count = bw_numel(out);
  int last = out->ndim - 1;
  if (last > 0 && index->strides[last] == 0 && out->shape[last] >= SHORTEST_ROW) {
    rows_job work = {{.out = *out, .stride = stride}, out->shape[last], lines->strides[last]};
    bw_merge_dims(&work.starts.source, lines, 0, last);
    bw_merge_dims(&work.starts.x, index, 0, last);
    bw_parallel(bw_workers_for(count), count / work.length, bw_divide_up(BW_GRAIN, work.length),
                gather_rows, &work);
    return BW_OK;
  }
  lookup_job work = {*out, bw_merged(lines), bw_merged(index), .stride = stride};
  bw_parallel(bw_workers_for(count), count, BW_GRAIN, gather_piece, &work);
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

BW_INLINE void rank_values(const lookup_job *work, bw_dtype sorted_type, bw_dtype x_type,
                           const bw_wide *values, int n, int64_t *ranks) {
  for (int i = 0; i < n; i++)
    ranks[i] = bw_rank(sorted_type, work->source.data, work->source.shape[0], x_type, values[i],
                       work->right);
}

static void search_piece(const void *context, int64_t start, int64_t end, int worker) {
  const lookup_job *work = context;
  bw_dtype sorted_type = work->source.dtype, x_type = bw_widest(work->x.dtype);
  bw_block buffer;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    const bw_wide *values = bw_read(&work->x, start, n, x_type, &buffer);
    int64_t *ranks = (int64_t *)work->out.data + start;
    if (sorted_type == BW_FLOAT64 && x_type == BW_FLOAT64)
      rank_values(work, BW_FLOAT64, BW_FLOAT64, values, n, ranks);
    else
      rank_values(work, sorted_type, x_type, values, n, ranks);
  }
}

bw_status bw_cpu_search(const bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x,
                        bool right) {
  lookup_job work = {*out, *sorted, bw_merged(x), .right = right};
  bw_parallel(bw_workers_for(8 * bw_numel(x)), bw_numel(x), BW_GRAIN / 8, search_piece, &work);
  return BW_OK;
}
