/* The median in each bin: a counting sort of the values by bin, and then a selection in each. */
#include "base/memory.h"
#include "cpu/cpu.h"

/* The values, in order of their bins. */
typedef struct {
  double *values;
  int64_t *ends; /* of each bin's */
  double *medians;
} grouped;

static bool find_median(const void *context, int64_t bin) {
  const grouped *groups = context;
  int64_t start = bin > 0 ? groups->ends[bin - 1] : 0;
  bw_tensor values = bw_host_view(groups->values + start, BW_FLOAT64, groups->ends[bin] - start);
  bw_tensor median = bw_host_view(groups->medians + bin, BW_FLOAT64, 1);
  groups->medians[bin] = NAN;
  bw_quantiles middle = {
      .q = &(double){0.5}, .count = 1, .method = BW_QUANTILE_MIDPOINT, .skip_nan = true};
  return values.shape[0] == 0 || bw_cpu_quantiles(&median, &values, &middle) == BW_OK;
}

static bw_status find_starts(int64_t *starts, const bw_prepared_axis *axis, const bw_tensor *x) {
  bw_table counts = {.cell = &bw_count_cell, .first = bw_host_view(starts, BW_INT64, axis->bins)};
  BW_TRY(bw_cpu_count(
      &(bw_plan){.axis_count = 1, .axes = axis, .x = x, .overwrite = true, .table = &counts}));
  for (int64_t bin = 0, start = 0; bin < axis->bins; bin++) {
    int64_t count = starts[bin];
    starts[bin] = start;
    start += count;
  }
  return BW_OK;
}

static void sort_by_bin(const grouped *groups, const bw_prepared_axis *axis, const bw_tensor *x,
                        const double *values) {
  bw_block buffer;
  for (int64_t first = 0; first < x->shape[0]; first += BW_BLOCK) {
    int n = bw_block_length(first, x->shape[0]);
    const void *places = bw_read(x, first, n, axis->type, &buffer);
    for (int i = 0; i < n; i++) {
      uint32_t slot = bw_slot(axis, axis->method, axis->type, bw_load(axis->type, places, i));
      if (slot - 1 < axis->bins) groups->values[groups->ends[slot - 1]++] = values[first + i];
    }
  }
}

bw_status bw_cpu_medians(const bw_tensor *out, const bw_prepared_axis *axis, const bw_tensor *x,
                         const bw_tensor *values) {
  bw_tensor flat = bw_merged(x);
  int64_t count = bw_numel(x), bins = axis->bins;
  BW_SCRATCH(sorted);
  BW_SCRATCH(ends);
  BW_TRY(bw_allocate(&sorted, (size_t)count * sizeof(double), false));
  BW_TRY(bw_allocate(&ends, (size_t)bins * sizeof(int64_t), false));
  grouped groups = {sorted, ends, out->data};
  BW_TRY(find_starts(ends, axis, &flat));
  sort_by_bin(&groups, axis, &flat, values->data);
  if (!bw_run_tasks(bw_workers_for(count), bins, bw_divide_up(bins, 256), find_median, &groups))
    return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory to select the medians");
  return BW_OK;
}
