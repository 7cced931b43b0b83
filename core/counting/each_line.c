/* A histogram of each line over that line's own range. */
#include "base/tasks.h"
#include "counting/counting.h"

enum { CALL_COST = 1024, PIECE_COST = 1 << 16 }; /* in values counted */

typedef struct {
  bw_tensor x, weights; /* with the lines along their last dimension */
  bool has_weights, density;
  int64_t bins;
  bw_edge_rule rule;
  const bw_tensor *counts, *edges;
} job;

static bw_tensor line_of(const bw_tensor *lines, int64_t number) {
  bw_tensor line;
  bw_merge_dims(&line, lines, lines->ndim - 1, lines->ndim);
  if (line.shape[0] > 0) line.data = bw_address(lines, bw_offset_at(lines, number * line.shape[0]));
  return line;
}

static bw_status count_line(const void *context, int64_t number) {
  const job *work = context;
  bw_tensor x = line_of(&work->x, number), weights = line_of(&work->weights, number);
  bw_bins bins = {.count = work->bins, .rule = work->rule};
  BW_LOCAL(counts);
  BW_LOCAL(edges);
  BW_TRY(bw_histogram(&counts, &edges, &x, &bins, work->has_weights ? &weights : NULL, BW_ALL,
                      work->density));
  bw_tensor counts_row = line_of(work->counts, number), edges_row = line_of(work->edges, number);
  BW_TRY(bw_copy(&counts_row, &counts));
  return bw_copy(&edges_row, &edges);
}

static bw_status count_all_lines(const job *work) {
  int64_t lines = bw_numel(work->counts) / work->bins;
  int64_t line_cost = work->x.shape[work->x.ndim - 1] + work->bins + CALL_COST;
  int workers = work->x.device == BW_CPU ? bw_workers_for(lines * line_cost) : 1;
  if (lines < 4 * (int64_t)workers) workers = 1; /* each line then has the pool */
  return bw_try_tasks(workers, lines, bw_divide_up(PIECE_COST, line_cost), count_line, work);
}

bw_status bw_histogram_each(bw_tensor *counts, bw_tensor *edges, const bw_tensor *x, int64_t bins,
                            const bw_tensor *weights, int dim, bool density, bw_edge_rule rule) {
  BW_TRY(bw_check_dim(x, dim));
  BW_TRY(bw_check_counted(x, weights, dim));
  BW_TRY(bw_check_bin_count(bins));
  BW_TRY(bw_check_table("the given bins", x, dim, (double)bins));
  job work = {.has_weights = weights, .density = density, .bins = bins, .rule = rule};
  bw_view_lines(&work.x, &work.weights, x, weights, dim);

  bw_dtype dtype = density ? BW_FLOAT64 : bw_counts_dtype(weights);
  BW_LOCAL(all_counts);
  BW_LOCAL(all_edges);
  BW_TRY(bw_empty_lines(&all_counts, &work.x, bins, dtype));
  BW_TRY(bw_empty_lines(&all_edges, &work.x, bins + 1, bw_edge_dtype(x->dtype)));
  work.counts = &all_counts;
  work.edges = &all_edges;
  BW_TRY(count_all_lines(&work));
  bw_give(counts, &all_counts);
  return bw_give(edges, &all_edges);
}
