/* Quantiles by group: a counting sort of the values by their groups, and a selection in each. */
#include "backend/quantile.h"
#include "base/tasks.h"
#include "groups/groups.h"
#include "tensor/tensor.h"

enum { BLOCK = 512, LONGEST_SORTED = 32, GROUPS_PER_TASK = 64 };

/* ---- Placing. Each thread reads all the rows, and has its own stripe of the groups. ---- */

typedef struct {
  const bw_tensor *placed, *cursors, *values, *ids;
  int64_t first_id, stripes;
} placing;

static bool place_stripe(const void *context, int64_t stripe) {
  const placing *job = context;
  const double *values = job->values->data;
  const int32_t *ids = job->ids->data;
  int64_t groups = job->cursors->shape[0], first = groups * stripe / job->stripes;
  uint64_t width = (uint64_t)(groups * (stripe + 1) / job->stripes - first);
  int64_t *cursors = job->cursors->data, room = job->placed->shape[0], first_id = job->first_id;
  double *placed = job->placed->data;
  for (int64_t start = 0; start < job->values->shape[0]; start += BLOCK) {
    int64_t chosen[BLOCK], end = bw_min(start + BLOCK, job->values->shape[0]);
    int n = 0;
    for (int64_t i = start; i < end; i++)
      chosen[n] = i, n += ((uint64_t)(ids[i] - first_id - first) < width) & !isnan(values[i]);
    for (int i = 0; i < n; i++) {
      int64_t at = cursors[ids[chosen[i]] - first_id]++;
      if (at >= room) return false;
      placed[at] = values[chosen[i]];
    }
  }
  return true;
}

bw_status bw_place_by_group(const bw_tensor *placed, const bw_tensor *cursors,
                            const bw_tensor *values, const bw_tensor *ids, int64_t first_id) {
  int workers = (int)bw_clamp(cursors->shape[0] / 64, 1, bw_workers_for(4 * values->shape[0]));
  placing job = {placed, cursors, values, ids, first_id, workers};
  BW_REQUIRE(bw_run_tasks(workers, workers, 1, place_stripe, &job),
             "the rows changed while they were being read");
  return BW_OK;
}

/* ---- Selecting ---- */

typedef struct {
  const bw_tensor *out, *placed, *ends;
  const bw_quantiles *wanted;
} selecting;

static void sort_by_insertion(double *values, int64_t n) {
  for (int64_t i = 1; i < n; i++) {
    double value = values[i];
    int64_t at = i;
    for (; at > 0 && values[at - 1] > value; at--) values[at] = values[at - 1];
    values[at] = value;
  }
}

static double quantile_of_sorted(const double *values, int64_t n, double q,
                                 bw_quantile_method method) {
  if (n == 0) return NAN;
  double position = bw_quantile_position(q, n, method), below = floor(position);
  return bw_interpolate(values[(int64_t)below], values[(int64_t)ceil(position)], position - below,
                        method);
}

static bw_status select_in_group(const void *context, int64_t group) {
  const selecting *job = context;
  const int64_t *ends = job->ends->data, start = group > 0 ? ends[group - 1] : 0;
  double *values = (double *)job->placed->data + start, *out = (double *)job->out->data + group;
  int64_t n = ends[group] - start, groups = job->ends->shape[0];
  BW_LOCAL(found);
  if (n > LONGEST_SORTED) {
    bw_tensor line = bw_host_view(values, BW_FLOAT64, n);
    BW_TRY(bw_quantile(&found, &line, job->wanted, BW_ALL));
  } else {
    sort_by_insertion(values, n);
  }
  for (int64_t k = 0; k < job->wanted->count; k++)
    out[k * groups] = found.storage
                          ? ((const double *)found.data)[k]
                          : quantile_of_sorted(values, n, job->wanted->q[k], job->wanted->method);
  return BW_OK;
}

bw_status bw_group_quantiles(bw_tensor *out, const bw_tensor *placed, const bw_tensor *ends,
                             const bw_quantiles *wanted) {
  BW_LOCAL(found);
  int64_t groups = ends->shape[0];
  BW_TRY(bw_empty(&found, 2, (int64_t[]){wanted->count, groups}, BW_FLOAT64, BW_CPU));
  /* A few groups are taken in turn, so that each selection has all the threads. */
  int workers = bw_workers_for(4 * placed->shape[0]);
  int64_t grain = groups < 4 * (int64_t)workers
                      ? bw_max(groups, 1)
                      : bw_clamp(groups / 64 / workers, 1, GROUPS_PER_TASK);
  BW_TRY(bw_try_tasks(workers, groups, grain, select_in_group,
                      &(selecting){&found, placed, ends, wanted}));
  return bw_give(out, &found);
}
