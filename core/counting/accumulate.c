/* Counting into tables that the caller keeps: a bw_hist on the stack borrows them and the edges. */
#include "counting/counting.h"

static bw_variable borrow_axis(const bw_flow_axis *axis) {
  int flags = (axis->closed_right ? BW_CLOSED_RIGHT : 0) | (axis->include_end ? 0 : BW_OPEN_END);
  return bw_local_variable((const bw_wide *)axis->edges, BW_FLOAT64, axis->bins, flags);
}

int32_t bw_flow_slot(const bw_flow_axis *axis, double value) {
  bw_variable borrowed = borrow_axis(axis);
  return (int32_t)bw_flow_slot_of(&borrowed.axis, &(bw_scalar){.real = value});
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
  BW_TRY(bw_check_points(x, axis_count, weights));
  BW_TRY(check_table("table", table, weights ? BW_FLOAT64 : BW_INT64, axis_count, axes, x->device));
  if (weights) BW_TRY(check_table("squares", squares, BW_FLOAT64, axis_count, axes, x->device));

  bw_hist h = {
      .axis_count = axis_count, .flow = true, .table = {.cell = &bw_count_cell, .first = *table}};
  if (weights) { /* the two fields lie as far apart as the caller's two tables happen to */
    h.table.cell = &bw_weighted_cell;
    h.table.field_gap =
        ((intptr_t)squares->data - (intptr_t)table->data) / (intptr_t)sizeof(bw_wide);
  }
  bw_variable variable[BW_MAX_DIMS];
  bw_regular regular[BW_MAX_DIMS];
  for (int k = 0; k < axis_count; k++) {
    const bw_flow_axis *given = &axes[k];
    variable[k] = borrow_axis(given);
    regular[k] = bw_local_regular(bw_space(given->edges[0], given->edges[given->bins], given->bins),
                                  BW_FLOAT64, variable[k].axis.flags);
    h.axes[k] = given->regular ? &regular[k].axis : &variable[k].axis;
  }
  return bw_count_into(&h, x, weights);
}
