/* The least and the greatest element of a tensor. */
#include "cpu/cpu.h"

enum { MOST_PIECES = 256 };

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
  bw_extremes pieces[MOST_PIECES];
  bw_tensor merged;
  bw_merge_dims(&merged, x, 0, x->ndim);
  extremes_job work = {&merged, bw_max(BW_GRAIN, bw_divide_up(count, MOST_PIECES)), pieces};
  bw_parallel(bw_workers_for(count * bw_size_of(x->dtype) / 8), count, work.grain, extremes_piece,
              &work);
  *found = bw_no_extremes(x->dtype);
  for (int64_t k = 0; k * work.grain < count; k++) bw_widen_extremes(found, x->dtype, pieces[k]);
  return BW_OK;
}
