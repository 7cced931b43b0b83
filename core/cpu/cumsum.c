/* Running sums, whole lines to a thread. */
#include "cpu/cpu.h"

typedef struct {
  bw_tensor out, x;
  int64_t length;
} job;

static void cumsum_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  bw_dtype type = bw_widest(work->x.dtype);
  bw_block buffer, sums;
  bw_partial none = bw_empty_partial(BW_SUM, type), total = none;
  for (int64_t left = work->length; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    const bw_wide *values = bw_read(&work->x, start, n, type, &buffer);
    for (int i = 0; i < n; i++) {
      if (type == BW_FLOAT64) {
        total = bw_partial_sum(bw_add_term(bw_sum_in(total), values[i].real));
        sums.values[i].real = bw_round_sum(bw_sum_in(total));
      } else {
        sums.values[i] = total.value = bw_apply(BW_ADD, BW_INT64, total.value, values[i]);
      }
      if (--left == 0) {
        left = work->length;
        total = none;
      }
    }
    bw_write(&work->out, start, n, type, &sums);
  }
}

bw_status bw_cpu_cumsum(const bw_tensor *out, const bw_tensor *x) {
  job work = {bw_merged(out), bw_merged(x), x->shape[x->ndim - 1]};
  int64_t count = bw_numel(x), grain = bw_divide_up(BW_GRAIN, work.length) * work.length;
  bw_parallel(bw_workers_for(count), count, grain, cumsum_piece, &work);
  return BW_OK;
}
