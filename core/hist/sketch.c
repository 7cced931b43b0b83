/* Sketches: what they have beyond a histogram on an exponential axis. */
#include <float.h>

#include "hist/hist.h"

enum { OCTAVES = 64, LEAST_BINS = 4096, LEAST_SCALE = -3 };

#define LEAST_ERROR 1e-6

/* (b - 1) / (b + 1) for buckets of ratio b, and room for the rounding of edges and of quantiles. */
static double error_at(int scale) { return tanh(ldexp(M_LN2, -scale - 1)) + 4 * DBL_EPSILON; }

bw_status bw_sketch_axis(const bw_axis **out, double relative_error) {
  BW_REQUIRE(relative_error >= LEAST_ERROR && relative_error < 1,
             "relative_error must be at least %s and below 1, got %s",
             bw_show_real(LEAST_ERROR).text, bw_show_real(relative_error).text);
  int scale = LEAST_SCALE;
  while (error_at(scale) > relative_error) scale++;
  return bw_exponential_axis(out, scale, bw_max(LEAST_BINS, (int64_t)ldexp(OCTAVES, scale)), 0);
}

bw_status bw_sketch_new(bw_hist **out, const bw_axis *axis) {
  bw_buckets buckets;
  BW_TRY(bw_axis_buckets(&buckets, axis));
  BW_TRY(bw_hist_of_cells(out, 1, &axis, &bw_count_cell));
  (*out)->is_sketch = true;
  return BW_OK;
}

bool bw_is_sketch(const bw_hist *h) { return h->is_sketch; }

static bw_status check_sketch(const bw_hist *h) {
  BW_REQUIRE(h->is_sketch, "self must be a sketch, got a %s",
             h->table.cell->takes_samples ? "profile" : "histogram");
  return BW_OK;
}

bw_status bw_sketch_summary(bw_summary *summary, const bw_hist *h) {
  BW_TRY(check_sketch(h));
  *summary = h->summary;
  summary->sum = bw_real(bw_round_sum((bw_sum){summary->sum, h->sum_error})).real;
  return BW_OK;
}

bw_status bw_sketch_count(bw_scalar *count, const bw_hist *h) {
  BW_TRY(check_sketch(h));
  bw_table ranked = bw_narrowed(h->table, 0, 0, h->axes[0]->bins + 2);
  BW_LOCAL_TABLE(sum);
  BW_TRY(bw_reduce_cells(&sum, &ranked, 0, bw_merging_of(h)));
  return bw_get(count, &sum.first, NULL);
}

bw_status bw_sketch_relative_error(double *error, const bw_hist *h) {
  BW_TRY(check_sketch(h));
  bw_buckets buckets;
  BW_TRY(bw_axis_buckets(&buckets, h->axes[0]));
  *error = error_at(buckets.scale);
  return BW_OK;
}

bw_status bw_sketch_write(bw_hist *h, const char *cell, const bw_tensor *fields,
                          const bw_summary *summary) {
  BW_TRY(check_sketch(h));
  bool is_empty = summary->min == INFINITY && summary->max == -INFINITY;
  BW_REQUIRE(summary->min <= summary->max || is_empty, "min must not be above max, got %s and %s",
             bw_show_real(summary->min).text, bw_show_real(summary->max).text);
  BW_TRY(bw_write_cells(h, cell, fields));
  h->summary = *summary;
  h->sum_error = 0;
  return BW_OK;
}
