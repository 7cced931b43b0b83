/* binned_statistic: a profile that serves one call, or for medians a counting sort by bin. */
#include "base/memory.h"
#include "base/threads.h"
#include "cell/moments.h"
#include "counting/counting.h"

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
  bw_quantiles middle = {&(double){0.5}, 1, BW_QUANTILE_MIDPOINT, false};
  return values.shape[0] == 0 || bw_cpu_backend.quantiles(&median, &values, &middle) == BW_OK;
}

/* `ends` comes with the counts of the values that are not NaN. */
static bw_status sort_by_bin(const grouped *groups, const bw_prepared_axis *axis,
                             const bw_tensor *x, const bw_tensor *values) {
  BW_LOCAL(places);
  BW_LOCAL(samples);
  BW_TRY(bw_as_contiguous(&places, x, axis->type));
  BW_TRY(bw_as_contiguous(&samples, values, BW_FLOAT64));
  for (int64_t bin = 0, start = 0; bin < axis->bins; bin++) {
    int64_t count = groups->ends[bin];
    groups->ends[bin] = start;
    start += count;
  }
  for (int64_t i = 0, count = bw_numel(x); i < count; i++) {
    double sample = ((const double *)samples.data)[i];
    uint32_t slot = bw_slot(axis, axis->method, axis->type, bw_load(axis->type, places.data, i));
    if (slot - 1 < axis->bins && !isnan(sample)) groups->values[groups->ends[slot - 1]++] = sample;
  }
  return BW_OK;
}

static bw_status medians(bw_tensor *out, const bw_hist *profile, const bw_tensor *x,
                         const bw_tensor *values) {
  const bw_axis *axis = profile->axes[0];
  int64_t count = bw_numel(x);
  BW_LOCAL(counts);
  BW_LOCAL(result);
  BW_SCRATCH(sorted);
  BW_TRY(bw_hist_read(&counts, profile, "counts", BW_BINS));
  BW_TRY(bw_empty(&result, 1, &axis->bins, BW_FLOAT64, BW_CPU));
  BW_TRY(bw_allocate(&sorted, (size_t)count * sizeof(double), false));
  grouped groups = {sorted, counts.data, result.data};

  bw_prepared_axis prepared;
  BW_TRY(bw_prepare_axis(&prepared, axis,
                         &(bw_workload){x->dtype, count, &bw_cpu_backend.tuning()->axes}));
  bw_status status = sort_by_bin(&groups, &prepared, x, values);
  bw_forget_prepared(&prepared, axis);
  BW_TRY(status);
  if (!bw_run_tasks(bw_workers_for(count), axis->bins, bw_divide_up(axis->bins, 256), find_median,
                    &groups))
    return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory to select the medians");
  return bw_give(out, &result);
}

static bw_status on_axis(bw_tensor *result, const bw_axis *axis, const bw_tensor *x,
                         const bw_tensor *values, bw_statistic statistic) {
  BW_LOCAL_HIST(profile);
  profile = (bw_hist){.axis_count = 1, .axes = {axis}, .flow = true};
  BW_TRY(bw_renew_table(&profile, &bw_moments_cell, BW_CPU));
  BW_TRY(bw_count_into(&profile, (bw_tensor[]){*x, *values}, NULL));
  if (statistic == BW_STATISTIC_MEDIAN) return medians(result, &profile, x, values);
  return bw_profile_statistic(result, &profile, statistic, 0, BW_BINS);
}

bw_status bw_binned_statistic(bw_tensor *result, bw_tensor *edges, const bw_tensor *x,
                              const bw_tensor *values, const bw_bins *bins,
                              bw_statistic statistic) {
  BW_REQUIRE((unsigned)statistic <= BW_STATISTIC_MEDIAN, "statistic must be a bw_statistic, got %d",
             (int)statistic);
  BW_REQUIRE(bw_same_shape(x, values), "values must have the shape %s, got %s",
             bw_show_shape(x->ndim, x->shape).text,
             bw_show_shape(values->ndim, values->shape).text);
  BW_REQUIRE(x->device == BW_CPU && values->device == BW_CPU,
             "statistics in bins can be found only on the CPU");
  int64_t count;
  BW_TRY(bw_check_bins(&count, bins));
  BW_TRY(bw_check_bin_limit("the given bins", (double)count));
  bw_binning binning;
  BW_TRY(bw_make_binning(&binning, x, bins));
  bw_status status = on_axis(result, &binning.axis, x, values, statistic);
  if (status == BW_OK) bw_give(edges, &binning.edges);
  bw_release(&binning.edges);
  bw_release(&binning.borrowed);
  return status;
}
