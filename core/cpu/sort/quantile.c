/* Quantiles, by selecting the ranks that they need. */
#include "backend/quantile.h"
#include "cpu/sort/bracket.h"
#include "cpu/sort/sort.h"

enum { MOST_BRACKETS = 4 }; /* each of which reads the line once */

static int64_t count_nans(bw_line line) {
  bw_tensor view = bw_view_of(line);
  bw_dtype type = bw_loop_type(line.dtype);
  bw_block buffer;
  int64_t nans = 0;
  for (int64_t start = 0; start < line.length; start += BW_BLOCK) {
    int n = bw_block_length(start, line.length);
    nans += bw_cpu_kernels()->count_nans(type, bw_read(&view, start, n, type, &buffer), n);
  }
  return nans;
}

static int compare_ranks(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* A line that holds the wanted ranks of `total` values, but lacks the `skipped` least of them. */
typedef struct {
  bw_line line;
  bw_key_range range;
  int64_t total, skipped;
} ranked;

static bool select_quantiles(double *out, const ranked *values, const bw_quantiles *wanted) {
  int64_t count = 2 * wanted->count;
  BW_ROOM(ranks, 2 * count);
  if (!ranks) return false;
  for (int64_t i = 0; i < wanted->count; i++) {
    double position = bw_quantile_position(wanted->q[i], values->total, wanted->method);
    ranks[2 * i] = (int64_t)floor(position);
    ranks[2 * i + 1] = (int64_t)ceil(position);
  }
  qsort(ranks, (size_t)count, sizeof *ranks, compare_ranks);
  int64_t *keys = ranks + count;
  for (int64_t i = 0; i < count; i++) keys[i] = ranks[i] - values->skipped;
  if (!bw_select_keys(keys, count, values->line, values->range)) return false;

  for (int64_t i = 0; i < wanted->count; i++) {
    double position = bw_quantile_position(wanted->q[i], values->total, wanted->method);
    double share = position - floor(position);
    /* The last entry for the rank below, which the rank above follows if it is wanted. */
    int64_t entry = bw_count_up_to(ranks, count, (int64_t)position) - 1;
    double below = bw_real_of_key(values->line.dtype, keys[entry]);
    double above = bw_real_of_key(values->line.dtype, keys[entry + (share > 0)]);
    out[i] = bw_interpolate(below, above, share, wanted->method);
  }
  return true;
}

/* False if the whole line has to be searched after all. */
static bool try_bracket(double *out, bw_line line, const bw_quantiles *one) {
  bw_bracket bracket;
  if (!bw_bracket_quantile(&bracket, line, *one->q)) return false;
  BW_SCRATCH(inside);
  inside = bracket.inside;
  *out = NAN;
  if (bracket.nans > 0 && !one->skip_nan) return true;

  int64_t total = line.length - bracket.nans;
  double place = bw_quantile_position(*one->q, total, one->method) - (double)bracket.below;
  if (place < 0 || place > (double)(bracket.length - 1)) return false;
  bw_keys keys = {.line = {BW_FLOAT64, inside, bracket.length}};
  return select_quantiles(out, &(ranked){keys.line, bw_range_of_keys(&keys), total, bracket.below},
                          one);
}

static bool try_brackets(double *out, bw_line line, const bw_quantiles *wanted) {
  if (wanted->count > MOST_BRACKETS) return false;
  for (int64_t i = 0; i < wanted->count; i++)
    if (!try_bracket(&out[i], line,
                     &(bw_quantiles){&wanted->q[i], 1, wanted->method, wanted->skip_nan}))
      return false;
  return true;
}

typedef struct {
  double *out;
  const bw_quantiles *wanted;
} job;

static bool quantiles_of_line(const void *context, int64_t number, bw_line line) {
  const job *work = context;
  const bw_quantiles *wanted = work->wanted;
  double *out = work->out + number * wanted->count;
  if (try_brackets(out, line, wanted)) return true;

  bool has_nan;
  bw_key_range range = bw_range_of_numbers(line, &has_nan);
  if (range.least > range.greatest || (has_nan && !wanted->skip_nan)) {
    for (int64_t i = 0; i < wanted->count; i++) out[i] = NAN;
    return true;
  }
  int64_t total = line.length - (has_nan ? count_nans(line) : 0);
  return select_quantiles(out, &(ranked){line, range, total, 0}, wanted);
}

bw_status bw_cpu_quantiles(const bw_tensor *out, const bw_tensor *x, const bw_quantiles *wanted) {
  return bw_for_each_line(x, quantiles_of_line, &(job){out->data, wanted});
}
