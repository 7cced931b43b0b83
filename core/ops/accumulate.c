/* Adding to a table that keeps underflow, overflow and NaN: the core of an accumulator. */
#include "ops/counting.h"

/* `type` is int64 or float64, and the value is no NaN. */
BW_INLINE int32_t slot_of(const bw_flow_axis *axis, bw_dtype type, bw_wide value) {
  const bw_wide *edges = (const bw_wide *)axis->edges;
  int32_t slot =
      (int32_t)bw_rank(BW_FLOAT64, edges, axis->bins + 1, type, value, !axis->closed_right);
  if (axis->include_end && axis->closed_right && slot == 0)
    return bw_sorts_before(type, value, BW_FLOAT64, edges[0]) ? slot : 1;
  if (axis->include_end && !axis->closed_right && slot > axis->bins)
    return bw_sorts_before(BW_FLOAT64, edges[axis->bins], type, value) ? slot : slot - 1;
  return slot;
}

int32_t bw_flow_slot(const bw_flow_axis *axis, double value) {
  if (value != value) return (int32_t)bw_nan_slot((uint32_t)axis->bins);
  if (value < axis->edges[0]) return 0;
  if (value > axis->edges[axis->bins]) return (int32_t)axis->bins + 1;
  return slot_of(axis, BW_FLOAT64, (bw_wide){.real = value});
}

int32_t bw_flow_slot_of_integer(const bw_flow_axis *axis, int64_t value) {
  return slot_of(axis, BW_INT64, (bw_wide){.integer = value});
}

void bw_add_weight(const bw_tensor *table, const bw_tensor *squares, int32_t cell, double weight) {
  ((double *)table->data)[cell] += weight;
  ((double *)squares->data)[cell] += weight * weight;
}

static bw_status make_axis(bw_axis *axis, const bw_flow_axis *given, const bw_tensor *x) {
  bw_closure closure = {given->closed_right, given->include_end};
  bw_spacing spacing = bw_space(given->edges[0], given->edges[given->bins], given->bins);
  if (given->regular && bw_try_regular_axis(axis, &spacing, BW_FLOAT64, closure, x->dtype))
    return BW_OK;
  return bw_make_grid_axis(axis, (const bw_wide *)given->edges, BW_FLOAT64, given->bins, closure,
                           x->dtype, bw_numel(x));
}

static bw_status check_table(const char *name, const bw_tensor *table, bw_dtype dtype,
                             int axis_count, const bw_flow_axis *axes, int device) {
  bool fits = table && table->dtype == dtype && table->ndim == axis_count &&
              bw_is_contiguous(table) && bw_numel(table) <= BW_MAX_CELLS;
  for (int k = 0; fits && k < axis_count; k++)
    fits = axes[k].bins >= 1 && table->shape[k] - BW_FLOW_SLOTS == axes[k].bins;
  BW_REQUIRE(fits, "%s must be contiguous %s, with bins + 3 slots along each axis", name,
             bw_dtype_name(dtype));
  return bw_check_device(name, table, device);
}

bw_status bw_accumulate(const bw_tensor *table, const bw_tensor *squares, int axis_count,
                        const bw_flow_axis *axes, const bw_tensor *x, const bw_tensor *weights) {
  BW_REQUIRE(axis_count >= 1 && axis_count <= BW_MAX_DIMS, "there must be 1 to %d axes, got %d",
             BW_MAX_DIMS, axis_count);
  for (int k = 1; k < axis_count; k++) {
    BW_REQUIRE(bw_same_shape(&x[k], x), "every x must have one shape, got %s and %s",
               bw_show_shape(x->ndim, x->shape).text, bw_show_shape(x[k].ndim, x[k].shape).text);
    BW_TRY(bw_check_device("every x", &x[k], x->device));
  }
  BW_TRY(bw_check_counted(x, weights, BW_ALL));
  BW_TRY(check_table("table", table, weights ? BW_FLOAT64 : BW_INT64, axis_count, axes, x->device));
  if (weights) BW_TRY(check_table("squares", squares, BW_FLOAT64, axis_count, axes, x->device));
  if (bw_numel(x) == 0) return BW_OK;

  BW_LOCAL_AXES(made);
  for (; made.count < axis_count; made.count++)
    BW_TRY(make_axis(&made.axis[made.count], &axes[made.count], &x[made.count]));
  bw_plan plan = {.axis_count = axis_count,
                  .axes = made.axis,
                  .x = x,
                  .weights = weights,
                  .flow = true,
                  .table = table,
                  .squares = weights ? squares : NULL};
  return bw_backend_of(x)->count(&plan);
}
