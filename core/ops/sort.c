/* Putting elements in order: sort, top-k, group and quantiles. */
#include "ops/ops.h"

static bw_status sort(bw_tensor *out, const bw_tensor *t, int dim, bool descending,
                      bool as_offsets) {
  BW_LOCAL(lines);
  BW_LOCAL(sorted);
  BW_TRY(bw_lines_along(&lines, t, dim, t->dtype));
  BW_TRY(bw_empty(&sorted, lines.ndim, lines.shape, as_offsets ? BW_INT64 : t->dtype, t->device));
  if (bw_numel(t) > 0) BW_TRY(bw_backend_of(t)->sort(&sorted, &lines, descending, as_offsets));
  return bw_restore_dim(out, &sorted, dim, sorted.dtype);
}

bw_status bw_sort(bw_tensor *out, const bw_tensor *t, int dim, bool descending) {
  return sort(out, t, dim, descending, false);
}

bw_status bw_argsort(bw_tensor *out, const bw_tensor *t, int dim, bool descending) {
  return sort(out, t, dim, descending, true);
}

bw_status bw_topk(bw_tensor *values, bw_tensor *offsets, const bw_tensor *t, int64_t k, int dim,
                  bool largest) {
  BW_LOCAL(lines);
  BW_TRY(bw_lines_along(&lines, t, dim, t->dtype));
  int64_t length = lines.shape[lines.ndim - 1];
  BW_REQUIRE(k >= 0 && k <= length, "k must be from 0 to the length %s, got %s",
             bw_show_integer(length).text, bw_show_integer(k).text);

  BW_LOCAL(best);
  BW_LOCAL(places);
  BW_LOCAL(restored);
  BW_TRY(bw_empty_lines(&best, &lines, k, t->dtype));
  BW_TRY(bw_empty_lines(&places, &lines, k, BW_INT64));
  if (bw_numel(&best) > 0) BW_TRY(bw_backend_of(t)->topk(&best, &places, &lines, largest));
  BW_TRY(bw_restore_dim(&restored, &best, dim, t->dtype));
  BW_TRY(bw_restore_dim(offsets, &places, dim, BW_INT64));
  return bw_give(values, &restored);
}

bw_status bw_check_groups(const bw_tensor *ids, int64_t groups) {
  BW_REQUIRE(!bw_is_float(ids->dtype), "ids must have an integer or bool dtype, got %s",
             bw_dtype_name(ids->dtype));
  BW_REQUIRE(groups >= 0, "groups must not be negative, got %s", bw_show_integer(groups).text);
  return bw_check_bin_limit("groups", (double)groups);
}

bw_status bw_group(bw_tensor *order, bw_tensor *offsets, const bw_tensor *ids, int64_t groups) {
  BW_TRY(bw_check_groups(ids, groups));
  BW_LOCAL(flat);
  BW_LOCAL(sorted);
  BW_LOCAL(starts);
  BW_TRY(bw_lines_along(&flat, ids, BW_ALL, ids->dtype));
  BW_TRY(bw_empty(&sorted, 1, flat.shape, BW_INT64, ids->device));
  BW_TRY(bw_zeros(&starts, 1, &(int64_t){groups + 1}, BW_INT64, ids->device));
  if (bw_numel(ids) > 0) BW_TRY(bw_backend_of(ids)->group(&sorted, &starts, &flat));
  bw_give(order, &sorted);
  return bw_give(offsets, &starts);
}

static bw_status check_quantiles(const bw_quantiles *wanted) {
  BW_REQUIRE((unsigned)wanted->method <= BW_QUANTILE_INVERTED_CDF,
             "method must be a bw_quantile_method, got %d", (int)wanted->method);
  for (int64_t i = 0; i < wanted->count; i++)
    BW_REQUIRE(wanted->q[i] >= 0 && wanted->q[i] <= 1, "q must be from 0 to 1, got %s",
               bw_show_real(wanted->q[i]).text);
  return BW_OK;
}

bw_status bw_quantile(bw_tensor *out, const bw_tensor *t, const bw_quantiles *wanted, int dim) {
  BW_TRY(check_quantiles(wanted));
  bw_tensor view = *t;
  if (dim == BW_ALL) bw_follow_memory(&view);
  BW_LOCAL(lines);
  BW_LOCAL(found);
  BW_TRY(bw_lines_along(&lines, &view, dim, t->dtype));
  BW_TRY(bw_empty_lines(&found, &lines, wanted->count, BW_FLOAT64));
  if (bw_numel(t) == 0)
    BW_TRY(bw_fill(&found, &(bw_scalar){.real = NAN}));
  else if (wanted->count > 0)
    BW_TRY(bw_backend_of(t)->quantiles(&found, &lines, wanted));
  return bw_restore_dim(out, &found, 0, BW_FLOAT64);
}
