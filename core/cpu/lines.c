#include "cpu/lines.h"

typedef struct {
  bw_line first;
  bw_line_task *task;
  const void *context;
} line_tasks;

static bool run_line(const void *context, int64_t number) {
  const line_tasks *all = context;
  int64_t length = all->first.length;
  return all->task(all->context, number, bw_part_of(all->first, number * length, length));
}

int bw_workers_for_each_line(const bw_tensor *x) {
  int64_t length = x->shape[x->ndim - 1], lines = bw_numel(x) / length;
  int workers = bw_workers_for(4 * bw_numel(x));
  bool is_divided =
      lines == 1 || (lines < 4 * (int64_t)workers && bw_workers_for(length) >= workers);
  return is_divided ? workers : 1;
}

bw_status bw_for_each_line(const bw_tensor *x, bw_line_task *task, const void *context) {
  int64_t length = x->shape[x->ndim - 1], lines = bw_numel(x) / length;
  int workers = bw_workers_for_each_line(x) > 1 ? 1 : bw_workers_for(4 * bw_numel(x));
  line_tasks all = {{x->dtype, x->data, length}, task, context};
  if (bw_run_tasks(workers, lines, bw_divide_up(BW_GRAIN / 4, length), run_line, &all))
    return BW_OK;
  return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory to work on lines of %s elements",
                 bw_show_integer(length).text);
}
