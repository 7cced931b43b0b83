/* Distinct values. Integers in a narrow range are counted, and all others are sorted. */
#include "counting/counting.h"

enum { ALWAYS_COUNTED = 256, MOST_COUNTED = 1 << 24 };

static bw_status by_counting(bw_tensor *values, bw_tensor *counts, const bw_tensor *x,
                             int64_t least, int64_t bins) {
  BW_LOCAL(table);
  BW_LOCAL(occupied);
  BW_LOCAL(first);
  BW_LOCAL(ids);
  BW_TRY(bw_count_ids(&table, BW_INT64, &(bw_input){.x = x}, least, bins, BW_ALL, NULL));
  BW_TRY(bw_nonzero(&occupied, &table));
  BW_TRY(bw_constant(&first, bw_integer(least), BW_INT64, x->device));
  BW_TRY(bw_binary(&ids, BW_ADD, &occupied, &first));
  BW_TRY(bw_as_contiguous(values, &ids, x->dtype));
  return bw_take(counts, &table, &occupied, 0);
}

/* Where each run of equal values starts, and then where the last ends. */
static bw_status find_runs(bw_tensor *starts, const bw_tensor *sorted) {
  int64_t length = sorted->shape[0];
  BW_LOCAL(is_start);
  BW_LOCAL(are_nan);
  BW_TRY(bw_empty(&is_start, 1, &(int64_t){length + 1}, BW_BOOL, sorted->device));
  BW_TRY(bw_fill(&is_start, &(bw_scalar){.integer = 1, .is_integer = true}));
  if (length < 2) return bw_nonzero(starts, &is_start);

  bw_tensor earlier = *sorted, later = *sorted, between = is_start;
  bw_narrow(&earlier, 0, 0, length - 1);
  bw_narrow(&later, 0, 1, length - 1);
  bw_narrow(&between, 0, 1, length - 1);
  const bw_backend *backend = bw_backend_of(sorted);
  BW_TRY(backend->map(&between, bw_unchecked(BW_NOT_EQUAL, sorted->dtype), &earlier, &later));
  /* A NaN differs from the NaN after it, but starts no run. */
  BW_TRY(bw_unary(&are_nan, BW_IS_NAN, &earlier));
  BW_TRY(backend->map(&between, bw_unchecked(BW_LESS, BW_BOOL), &are_nan, &between));
  return bw_nonzero(starts, &is_start);
}

static bw_status by_sorting(bw_tensor *values, bw_tensor *counts, const bw_tensor *x) {
  BW_LOCAL(sorted);
  BW_LOCAL(bounds);
  BW_TRY(bw_sort(&sorted, x, BW_ALL, false));
  BW_TRY(find_runs(&bounds, &sorted));
  bw_tensor starts = bounds, ends = bounds;
  bw_narrow(&starts, 0, 0, bounds.shape[0] - 1);
  bw_narrow(&ends, 0, 1, bounds.shape[0] - 1);
  BW_TRY(bw_take(values, &sorted, &starts, 0));
  return bw_binary(counts, BW_SUBTRACT, &ends, &starts);
}

static bw_status find_unique(bw_tensor *values, bw_tensor *counts, const bw_tensor *x) {
  if (bw_is_float(x->dtype) || bw_numel(x) == 0) return by_sorting(values, counts, x);
  bw_scalar least, greatest;
  bool has_nan;
  BW_TRY(bw_bounds(&least, &greatest, &has_nan, x));
  uint64_t span = (uint64_t)greatest.integer - (uint64_t)least.integer;
  if (span >= (uint64_t)bw_clamp(bw_numel(x), ALWAYS_COUNTED, MOST_COUNTED) ||
      greatest.integer == INT64_MAX) /* where no id axis can end */
    return by_sorting(values, counts, x);
  return by_counting(values, counts, x, least.integer, (int64_t)span + 1);
}

bw_status bw_unique(bw_tensor *values, bw_tensor *counts, const bw_tensor *x) {
  BW_LOCAL(distinct);
  BW_LOCAL(occurrences);
  BW_TRY(find_unique(&distinct, &occurrences, x));
  bw_give(values, &distinct);
  return bw_give(counts, &occurrences);
}
