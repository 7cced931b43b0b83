/* Running sums and products, whole lines to a thread. */
#include "cpu/cpu.h"

typedef struct {
  bw_tensor out, x;
  bw_op op;
  int64_t length;
} job;

BW_INLINE void scan_lines(const job *work, bw_op op, bw_dtype type, int64_t start, int64_t end) {
  bw_block buffer, results;
  bw_partial none = {bw_identity(op, type), {0}}, total = none;
  for (int64_t left = work->length; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    const bw_wide *values = bw_read(&work->x, start, n, type, &buffer);
    for (int i = 0; i < n; i++) {
      if (op == BW_ADD && type == BW_FLOAT64) {
        total = bw_partial_sum(bw_add_term(bw_sum_in(total), values[i].real));
        results.values[i].real = bw_round_sum(bw_sum_in(total));
      } else {
        results.values[i] = total.value = bw_apply(op, type, total.value, values[i]);
      }
      if (--left == 0) {
        left = work->length;
        total = none;
      }
    }
    bw_write(&work->out, start, n, type, &results);
  }
}

static void scan_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  bw_dtype type = bw_widest(work->x.dtype);
  if (work->op == BW_ADD)
    scan_lines(work, BW_ADD, type, start, end);
  else
    scan_lines(work, BW_MULTIPLY, type, start, end);
}

bw_status bw_cpu_scan(const bw_tensor *out, bw_op op, const bw_tensor *x) {
  job work = {bw_merged(out), bw_merged(x), op, x->shape[x->ndim - 1]};
  int64_t count = bw_numel(x), grain = bw_divide_up(BW_GRAIN, work.length) * work.length;
  bw_parallel(bw_workers_for(count), count, grain, scan_piece, &work);
  return BW_OK;
}
