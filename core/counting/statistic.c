/* binned_statistic: a profile that serves one call, or the back end's medians. */
#include "counting/counting.h"

static bw_status medians(bw_tensor *out, const bw_axis *axis, const bw_tensor *x,
                         const bw_tensor *values) {
  const bw_backend *backend = bw_backend_of(x);
  BW_LOCAL(places);
  BW_LOCAL(samples);
  BW_LOCAL(result);
  BW_TRY(bw_contiguous(&places, x));
  BW_TRY(bw_as_contiguous(&samples, values, BW_FLOAT64));
  BW_TRY(bw_empty(&result, 1, &axis->bins, BW_FLOAT64, x->device));
  bw_prepared_axis prepared;
  BW_TRY(bw_prepare_axis(&prepared, axis,
                         &(bw_workload){x->dtype, bw_numel(x), &backend->tuning()->axes}));
  bw_status status = bw_numel(x) > 0 ? backend->medians(&result, &prepared, &places, &samples)
                                     : bw_fill(&result, &(bw_scalar){.real = NAN});
  bw_forget_prepared(&prepared, axis);
  BW_TRY(status);
  return bw_give(out, &result);
}

static void release_pair(bw_tensor (*pair)[2]) {
  for (int k = 0; k < 2; k++) bw_release(&(*pair)[k]);
}

static bw_status medians_of(bw_tensor *out, const bw_axis *axis, const bw_input *input) {
  if (!input->lazy) return medians(out, axis, &input->x[0], &input->x[1]);
  __attribute__((cleanup(release_pair))) bw_tensor chosen[2] = {0};
  BW_TRY(bw_collect_as(chosen, input->x, input->lazy->x, 2, input->lazy->where));
  return medians(out, axis, &chosen[0], &chosen[1]);
}

static bw_status on_axis(bw_tensor *result, const bw_axis *axis, const bw_input *input,
                         bw_statistic statistic) {
  if (statistic == BW_STATISTIC_MEDIAN) return medians_of(result, axis, input);
  bw_hist axes = {.axis_count = 1, .axes = {axis}, .flow = true};
  BW_LOCAL_HIST(profile);
  if (input->lazy) {
    bw_lazy_points points = {{input->lazy->x[0], input->lazy->x[1]}, .where = input->lazy->where};
    BW_TRY(bw_fill_once(&profile, &axes, &bw_moments_cell, input, &points));
  } else {
    profile = axes;
    BW_TRY(bw_renew_table(&profile, &bw_moments_cell, input->x->device));
    BW_TRY(bw_count_into(&profile, input->x, NULL));
  }
  return bw_profile_statistic(result, &profile, statistic, 0, BW_BINS);
}

static bw_status binned_statistic(bw_tensor *result, bw_tensor *edges, const bw_input *input,
                                  const bw_bins *bins, bw_statistic statistic) {
  const bw_tensor *x = &input->x[0], *values = &input->x[1];
  BW_REQUIRE(!input->weights, "binned_statistic takes no weights");
  BW_REQUIRE((unsigned)statistic <= BW_STATISTIC_MEDIAN, "statistic must be a bw_statistic, got %d",
             (int)statistic);
  BW_REQUIRE(bw_same_shape(x, values), "values must have the shape %s, got %s",
             bw_show_shape(x->ndim, x->shape).text,
             bw_show_shape(values->ndim, values->shape).text);
  BW_TRY(bw_check_device("values", values, x->device));
  int64_t count;
  BW_TRY(bw_check_bins(&count, bins));
  BW_TRY(bw_check_bin_limit("the given bins", (double)count));
  bw_binning binning;
  BW_TRY(bw_make_binning(&binning, input, 0, BW_ALL, bins));
  bw_status status = on_axis(result, &binning.local.axis, input, statistic);
  if (status == BW_OK) bw_give(edges, &binning.edges);
  bw_release(&binning.edges);
  bw_release(&binning.borrowed);
  return status;
}

bw_status bw_binned_statistic(bw_tensor *result, bw_tensor *edges, const bw_tensor *x,
                              const bw_tensor *values, const bw_bins *bins,
                              bw_statistic statistic) {
  return binned_statistic(result, edges, &(bw_input){.x = (bw_tensor[]){*x, *values}}, bins,
                          statistic);
}

bw_status bw_binned_statistic_expr(bw_tensor *result, bw_tensor *edges,
                                   const bw_lazy_points *points, const bw_bins *bins,
                                   bw_statistic statistic) {
  bw_input input;
  bw_outlines outlines;
  BW_TRY(bw_lazy_input(&input, &outlines, points, 2));
  return binned_statistic(result, edges, &input, bins, statistic);
}
