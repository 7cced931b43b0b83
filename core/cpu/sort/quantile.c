/* Quantiles: which ranks each method needs, and what it makes of their values. */
#include "cpu/sort/sort.h"

/* Where a quantile lies among n sorted values, counted from 0. The formulas are NumPy's. */
static double position_of(double q, int64_t n, bw_quantile_method method) {
  double position = (double)(n - 1) * q;
  switch (method) {
  case BW_QUANTILE_LOWER: return floor(position);
  case BW_QUANTILE_HIGHER: return ceil(position);
  case BW_QUANTILE_NEAREST: return rint(position);
  case BW_QUANTILE_INVERTED_CDF: return fmax(ceil((double)n * q) - 1, 0);
  default: return position;
  }
}

static double interpolate(double below, double above, double share, bw_quantile_method method) {
  if (below == above) return below;
  if (method == BW_QUANTILE_MIDPOINT) return (double)(((long double)below + above) / 2);
  double gap = above - below;
  if (isinf(gap)) return below * (1 - share) + above * share;
  /* From the nearer end, as NumPy rounds it. */
  return share < 0.5 ? below + gap * share : above - gap * (1 - share);
}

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

typedef struct {
  double *out;
  const bw_quantiles *wanted;
} job;

static bool quantiles_of_line(const void *context, int64_t number, bw_line line) {
  const job *work = context;
  const bw_quantiles *wanted = work->wanted;
  double *out = work->out + number * wanted->count;
  bool has_nan;
  bw_key_range range = bw_range_of_numbers(line, &has_nan);
  if (range.least > range.greatest || (has_nan && !wanted->skip_nan)) {
    for (int64_t i = 0; i < wanted->count; i++) out[i] = NAN;
    return true;
  }

  int64_t n = line.length - (has_nan ? count_nans(line) : 0), rank_count = 2 * wanted->count;
  BW_ROOM(ranks, 2 * rank_count);
  if (!ranks) return false;
  for (int64_t i = 0; i < wanted->count; i++) {
    double position = position_of(wanted->q[i], n, wanted->method);
    ranks[2 * i] = (int64_t)floor(position);
    ranks[2 * i + 1] = (int64_t)ceil(position);
  }
  qsort(ranks, (size_t)rank_count, sizeof *ranks, compare_ranks);
  int64_t *keys = memcpy(ranks + rank_count, ranks, (size_t)rank_count * sizeof *ranks);
  if (!bw_select_keys(keys, rank_count, line, range)) return false;

  for (int64_t i = 0; i < wanted->count; i++) {
    double position = position_of(wanted->q[i], n, wanted->method), share = fmod(position, 1);
    /* The last entry for the rank below, which the rank above follows if it is wanted. */
    int64_t entry = bw_rank(BW_INT64, (bw_wide *)ranks, rank_count, BW_INT64,
                            (bw_wide){.integer = (int64_t)position}, true) -
                    1;
    out[i] =
        interpolate(bw_real_of_key(line.dtype, keys[entry]),
                    bw_real_of_key(line.dtype, keys[entry + (share > 0)]), share, wanted->method);
  }
  return true;
}

bw_status bw_cpu_quantiles(const bw_tensor *out, const bw_tensor *x, const bw_quantiles *wanted) {
  return bw_for_each_line(x, quantiles_of_line, &(job){out->data, wanted});
}
