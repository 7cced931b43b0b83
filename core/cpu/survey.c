/* Surveying values. They are cut into slices by their count alone, and those are joined in order,
 * so the bits of the sum do not depend on the threads. */
#include "cpu/cpu.h"

enum { MOST_SLICES = 64 };

typedef struct {
  bw_tensor x;
  double zero;
  int64_t slice_length;
  bw_survey *slices;
} job;

/* Takes a summary's sum into a compensated one, and leaves it to start again from 0. */
static void carry_sum(bw_sum *sum, bw_summary *summary) {
  *sum = bw_add_term(*sum, summary->sum);
  summary->sum = 0;
}

static void survey_slice(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  bw_survey found = bw_empty_survey();
  bw_sum sum = {0, 0};
  bw_block buffer;
  for (int64_t first = start; first < end; first += BW_BLOCK) {
    int n = bw_block_length(first, end);
    bw_cpu_kernels()->survey(&found, bw_read(&work->x, first, n, BW_FLOAT64, &buffer), n,
                             work->zero, bw_look_ahead(&work->x, first));
    carry_sum(&sum, &found.summary);
  }
  found.summary.sum = bw_round_sum(sum);
  work->slices[start / work->slice_length] = found;
}

bw_status bw_cpu_survey(bw_survey *found, const bw_tensor *x, double zero) {
  int64_t count = bw_numel(x);
  bw_survey slices[MOST_SLICES];
  job work = {bw_merged(x), zero, bw_max(BW_GRAIN, bw_divide_up(count, MOST_SLICES)), slices};
  bw_parallel(bw_workers_for(count), count, work.slice_length, survey_slice, &work);
  *found = bw_empty_survey();
  bw_sum sum = {0, 0};
  for (int64_t k = 0; k * work.slice_length < count; k++) {
    bw_join_surveys(found, &slices[k]);
    carry_sum(&sum, &found->summary);
  }
  found->summary.sum = bw_round_sum(sum);
  return BW_OK;
}

bw_status bw_cpu_summarize(bw_summary *summary, const bw_tensor *x, const bw_tensor *weights) {
  bw_tensor merged_x = bw_merged(x), merged_weights = bw_merged(weights);
  bw_summary all = bw_empty_summary();
  bw_sum sum = {0, 0};
  bw_block buffers[2];
  for (int64_t first = 0, count = bw_numel(x); first < count; first += BW_BLOCK) {
    int n = bw_block_length(first, count);
    const double *values = bw_read(&merged_x, first, n, BW_FLOAT64, &buffers[0]);
    const double *amounts = bw_read(&merged_weights, first, n, BW_FLOAT64, &buffers[1]);
    for (int i = 0; i < n; i++) {
      bw_summarize(&all, values[i], amounts[i]);
      carry_sum(&sum, &all);
    }
  }
  all.sum = bw_round_sum(sum);
  *summary = all;
  return BW_OK;
}
