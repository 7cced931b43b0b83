/* Sums of rows of values by ids, which is counting with a vector of weights for each point. */
#include "counting/counting.h"

/* Each pair of a column of ids and a column of values is a line of ids with weights. */
static bw_status by_lines(bw_tensor *sums, const bw_tensor *values, const bw_tensor *ids,
                          int64_t groups) {
  bw_tensor lines[] = {bw_beside_lines(ids, 2), bw_beside_lines(values, 1)};
  BW_TRY(bw_broadcast(lines, 2));
  BW_LOCAL(table);
  bw_dtype dtype = bw_counts_dtype(values);
  BW_TRY(bw_count_ids(&table, dtype, &(bw_input){&lines[0], &lines[1], NULL}, 0, groups, 0, NULL));
  return bw_restore_dim(sums, &table, 1, dtype);
}

static bw_status by_rows(bw_tensor *sums, const bw_tensor *values, const bw_tensor *ids,
                         int64_t groups, const bw_tensor *rows) {
  BW_LOCAL(table);
  int64_t shape[] = {ids->shape[1], groups, values->shape[1]};
  BW_TRY(bw_zeros(&table, 3, shape, BW_FLOAT64, ids->device));
  BW_TRY(bw_backend_of(ids)->segment_sum(&table, values, ids, rows));
  return bw_as_contiguous(sums, &table, bw_counts_dtype(values));
}

/* The values and the ids both have two dimensions here. */
static bw_status add_rows(bw_tensor *sums, const bw_tensor *values, const bw_tensor *ids,
                          int64_t groups, const bw_tensor *rows) {
  int64_t shape[] = {ids->shape[1], groups, values->shape[1]};
  bw_dtype dtype = bw_counts_dtype(values);
  if (shape[0] * shape[1] * shape[2] == 0 || (rows ? rows : ids)->shape[0] == 0)
    return bw_zeros(sums, 3, shape, dtype, ids->device);

  bool goes_by_rows = bw_backend_of(ids)->segment_sum && shape[0] * shape[2] > 1;
  bool is_readable = values->dtype == dtype && (shape[2] == 1 || values->strides[1] == 1);
  if (goes_by_rows && is_readable) return by_rows(sums, values, ids, groups, rows);
  BW_LOCAL(own_values);
  BW_LOCAL(own_ids);
  if (rows) {
    BW_TRY(bw_take(&own_values, values, rows, 0));
    BW_TRY(bw_take(&own_ids, ids, rows, 0));
    return add_rows(sums, &own_values, &own_ids, groups, NULL);
  }
  if (!goes_by_rows) return by_lines(sums, values, ids, groups);
  BW_TRY(bw_convert(&own_values, values, dtype));
  return by_rows(sums, &own_values, ids, groups, NULL);
}

static bw_status check_columns(const char *name, const bw_tensor *t) {
  BW_REQUIRE(t->ndim == 1 || t->ndim == 2, "%s must have one or two dimensions, got shape %s", name,
             bw_show_shape(t->ndim, t->shape).text);
  return BW_OK;
}

bw_status bw_segment_sum(bw_tensor *sums, const bw_tensor *values, const bw_tensor *ids,
                         int64_t groups, const bw_tensor *rows) {
  BW_TRY(check_columns("values", values));
  BW_TRY(check_columns("ids", ids));
  BW_REQUIRE(ids->shape[0] == values->shape[0],
             "ids must have a row for each row of values, got the shapes %s and %s",
             bw_show_shape(ids->ndim, ids->shape).text,
             bw_show_shape(values->ndim, values->shape).text);
  BW_TRY(bw_check_device("ids", ids, values->device));
  BW_TRY(bw_check_groups(ids, groups));
  if (rows) {
    BW_REQUIRE(rows->ndim == 1, "rows must have one dimension, got shape %s",
               bw_show_shape(rows->ndim, rows->shape).text);
    BW_TRY(bw_check_offsets("rows", rows, values, 0));
  }
  bw_tensor columns = values->ndim == 1 ? bw_beside_lines(values, 1) : *values;
  bw_tensor id_columns = ids->ndim == 1 ? bw_beside_lines(ids, 1) : *ids;
  BW_TRY(bw_check_bin_limit("groups", (double)bw_max(groups, 1) * (double)id_columns.shape[1] *
                                          (double)columns.shape[1]));
  BW_TRY(add_rows(sums, &columns, &id_columns, groups, rows));
  if (values->ndim == 1) bw_drop_dim(sums, 2);
  if (ids->ndim == 1) bw_drop_dim(sums, 0);
  return BW_OK;
}
