/* Running sums and products, whole lines to a thread. */
#include "cpu/cpu.h"

typedef struct {
  bw_tensor out, x;
  bw_op op;
  int64_t length;
} job;

/* Each of these goes on from `total` through n values of one line. */
static void add_reals(bw_partial *total, bw_wide *results, const bw_wide *values, int64_t n) {
  bw_sum sum = bw_sum_in(*total);
  for (int i = 0; i < n; i++)
    results[i].real = bw_round_sum(sum = bw_add_term(sum, values[i].real));
  *total = bw_partial_sum(sum);
}

BW_INLINE void apply_in_turn(bw_op op, bw_dtype type, bw_partial *total, bw_wide *results,
                             const bw_wide *values, int64_t n) {
  bw_wide value = total->value;
  for (int i = 0; i < n; i++) results[i] = value = bw_apply(op, type, value, values[i]);
  total->value = value;
}

static void scan_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  bw_dtype type = bw_widest(work->x.dtype);
  bw_block buffer, results;
  bw_partial none = {bw_identity(work->op, type), {0}}, total = none;
  for (int64_t left = work->length; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    const bw_wide *values = bw_read(&work->x, start, n, type, &buffer);
    for (int64_t i = 0, count; i < n; i += count) {
      count = bw_min(left, n - i);
      if (work->op == BW_MULTIPLY)
        apply_in_turn(BW_MULTIPLY, type, &total, results.values + i, values + i, count);
      else if (type == BW_INT64)
        apply_in_turn(BW_ADD, BW_INT64, &total, results.values + i, values + i, count);
      else
        add_reals(&total, results.values + i, values + i, count);
      left -= count;
      if (left == 0) left = work->length, total = none;
    }
    bw_write(&work->out, start, n, type, &results);
  }
}

bw_status bw_cpu_scan(const bw_tensor *out, bw_op op, const bw_tensor *x) {
  job work = {bw_merged(out), bw_merged(x), op, x->shape[x->ndim - 1]};
  int64_t count = bw_numel(x), grain = bw_divide_up(BW_GRAIN, work.length) * work.length;
  bw_parallel(bw_workers_for(count), count, grain, scan_piece, &work);
  return BW_OK;
}
