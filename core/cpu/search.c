/* Searching sorted values. They serve as the edges of an axis, on which a value's slot is its rank.
 */
#include "axis/edges.h"
#include "cpu/cpu.h"

/* With fewer values than this, plus so many for each edge, preparing the axis does not pay. */
enum { FEWEST_VALUES = 64, VALUES_PER_EDGE = 2 };

typedef struct {
  bw_tensor out, sorted, x;
  bool right;
  bw_prepared_axis axis;
  uint32_t rank_of_nan;
} job;

static void search_by_halving(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  const bw_tensor *sorted = &work->sorted;
  bw_dtype type = bw_widest(work->x.dtype);
  bw_block buffer, ranks;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    const bw_wide *values = bw_read(&work->x, start, n, type, &buffer);
    for (int i = 0; i < n; i++)
      ranks.values[i].integer = sorted->dtype == BW_FLOAT64 && type == BW_FLOAT64
                                    ? bw_rank(BW_FLOAT64, sorted->data, sorted->shape[0],
                                              BW_FLOAT64, values[i], work->right)
                                    : bw_rank(sorted->dtype, sorted->data, sorted->shape[0], type,
                                              values[i], work->right);
    bw_write(&work->out, start, n, BW_INT64, &ranks);
  }
}

static void search_by_axis(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  const bw_kernels *kernels = bw_cpu_kernels();
  bw_dtype type = work->axis.type;
  bw_block buffer;
  _Alignas(64) uint32_t ranks[BW_BLOCK];
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    const void *values = bw_read(&work->x, start, n, type, &buffer);
    kernels->lookup_slots(&work->axis, values, n, ranks);
    if (bw_is_float(work->x.dtype) && kernels->count_nans(type, values, n) > 0)
      for (int i = 0; i < n; i++)
        if (isnan(bw_load_real(type, values, i))) ranks[i] = work->rank_of_nan;
    bw_write(&work->out, start, n, BW_INT32, ranks);
  }
}

/* How many values come before the NaNs, or 0 if they are not in order after all. */
static int64_t count_edges(const bw_tensor *sorted) {
  const bw_wide *values = sorted->data;
  int64_t count = sorted->shape[0];
  while (count > 0 && bw_test(BW_IS_NAN, sorted->dtype, values[count - 1], values[count - 1]))
    count--;
  for (int64_t i = 1; i < count; i++)
    if (!bw_test(BW_LESS_EQUAL, sorted->dtype, values[i - 1], values[i])) return 0;
  return count;
}

/* Says whether the job now has an axis, whose thresholds the caller frees. */
static bool prepare_axis(job *work) {
  int64_t count = bw_numel(&work->x), length = work->sorted.shape[0];
  if (count < FEWEST_VALUES + VALUES_PER_EDGE * length || length > BW_MAX_CELLS / 2) return false;
  int64_t edges = count_edges(&work->sorted);
  if (edges < 2) return false;
  work->rank_of_nan = (uint32_t)(work->right ? length : edges);
  bw_variable local = bw_local_variable(work->sorted.data, work->sorted.dtype, edges - 1,
                                        BW_OPEN_END | (work->right ? 0 : BW_CLOSED_RIGHT));
  bw_workload load = {work->x.dtype, count, &bw_cpu_kernels()->tuning.shared.axes};
  return bw_prepare_lookup(&work->axis, &local.axis, &load) == BW_OK;
}

bw_status bw_cpu_search(const bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x,
                        bool right) {
  job work = {bw_merged(out), *sorted, bw_merged(x), .right = right};
  int64_t count = bw_numel(x);
  if (prepare_axis(&work)) {
    bw_parallel(bw_workers_for(count), count, bw_grain_for(out), search_by_axis, &work);
    bw_free((void *)work.axis.lookup.thresholds);
  } else {
    bw_parallel(bw_workers_for(8 * count), count, BW_GRAIN / 8, search_by_halving, &work);
  }
  return BW_OK;
}
