/* The one way to a back end's counting: prepare the axes for the points, and hand over a plan. */
#include "base/free_list.h"
#include "hist/hist.h"

bw_status bw_check_counted(const bw_tensor *x, const bw_tensor *weights, int dim) {
  if (dim != BW_ALL) BW_TRY(bw_check_dim(x, dim));
  if (!weights) return BW_OK;
  if (dim == BW_ALL || x->ndim == 1 || weights->ndim != 1)
    BW_REQUIRE(bw_same_shape(x, weights), "weights must have the shape %s, got %s",
               bw_show_shape(x->ndim, x->shape).text,
               bw_show_shape(weights->ndim, weights->shape).text);
  else
    BW_REQUIRE(weights->shape[0] == x->shape[dim],
               "weights must have the shape %s, or a line's length %s, got %s",
               bw_show_shape(x->ndim, x->shape).text, bw_show_integer(x->shape[dim]).text,
               bw_show_shape(1, weights->shape).text);
  return bw_check_device("weights", weights, x->device);
}

void bw_view_lines(bw_tensor *lines, bw_tensor *line_weights, const bw_tensor *x,
                   const bw_tensor *weights, int dim) {
  *lines = *x;
  bw_move_dim_last(lines, dim);
  *line_weights = weights ? *weights : *x;
  if (line_weights->ndim == x->ndim)
    bw_move_dim_last(line_weights, dim);
  else
    bw_broadcast_to(line_weights, "weights", lines->ndim, lines->shape);
}

typedef struct {
  const bw_hist *h;
  int count;
  bw_prepared_axis axes[BW_MAX_DIMS];
} prepared_axes;

static void forget_axes(prepared_axes *all) {
  for (int k = 0; k < all->count; k++) bw_forget_prepared(&all->axes[k], all->h->axes[k]);
}

static bw_status prepare_axis(bw_prepared_axis *prepared, const bw_axis *axis, const bw_tensor *x) {
  bw_workload load = {x->dtype, bw_numel(x), &bw_backend_of(x)->tuning()->axes};
  bw_status status = bw_prepare_axis(prepared, axis, &load);
  if (status == BW_OUT_OF_MEMORY && x->device == BW_CPU) {
    bw_prepare_generic(prepared, axis, x->dtype);
    return BW_OK;
  }
  BW_TRY(status);
  BW_REQUIRE(x->device == BW_CPU || prepared->method != BW_METHOD_GENERIC,
             "a %s axis can be filled only on the CPU", axis->kind->name);
  return BW_OK;
}

/* Completes a plan that has its points and its table, and gives it to an entry of the back end. */
static bw_status run(const bw_hist *h, bw_plan *plan, bw_status (*entry)(const bw_plan *)) {
  if (bw_numel(plan->x) == 0 || bw_numel(&plan->table->first) == 0) return BW_OK;
  __attribute__((cleanup(forget_axes))) prepared_axes all;
  all.h = h;
  for (all.count = 0; all.count < h->axis_count; all.count++)
    BW_TRY(prepare_axis(&all.axes[all.count], h->axes[all.count], &plan->x[all.count]));
  plan->axis_count = h->axis_count;
  plan->axes = all.axes;
  plan->flow = h->flow;
  return entry(plan);
}

static bw_status count(const bw_hist *h, bw_plan *plan) {
  plan->table = &h->table;
  return run(h, plan, bw_backend_of(plan->x)->count);
}

bw_status bw_count_with_many_weights(const bw_hist *h, const bw_tensor *sums, const bw_tensor *x,
                                     const bw_tensor *weights) {
  bw_table table = {&bw_weighted_cell, .first = *sums};
  return run(h, &(bw_plan){.x = x, .weights = weights, .table = &table},
             bw_backend_of(x)->count_with_many_weights);
}

/* Counts do not depend on the order of the values, so those of one axis are read as they lie. */
static const bw_tensor *in_best_order(bw_tensor *view, const bw_hist *h, const bw_tensor *x) {
  if (h->table.cell != &bw_count_cell || h->axis_count > 1) return x;
  bw_borrow(view, x);
  bw_follow_memory(view);
  return view;
}

static bw_wide element_at(const bw_tensor *t, int64_t position, bw_dtype as) {
  return bw_load_as(as, t->dtype, t->data, bw_offset_at(t, position));
}

/* For a table on the host that is not contiguous, which the back end does not take. */
static void count_one_by_one(const bw_hist *h, const bw_tensor *x, const bw_tensor *weights,
                             const bw_tensor *samples) {
  for (int64_t i = 0, points = bw_numel(x); i < points; i++) {
    uint32_t slots[BW_MAX_DIMS] = {0};
    for (int k = 0; k < h->axis_count; k++) {
      bw_scalar value = bw_scalar_of(x[k].dtype, element_at(&x[k], i, bw_widest(x[k].dtype)));
      slots[k] = bw_flow_slot_of(h->axes[k], &value);
    }
    double weight = weights ? element_at(weights, i, BW_FLOAT64).real : 1;
    double sample = samples ? element_at(samples, i, BW_FLOAT64).real : 0;
    h->table.cell->update(bw_cell_in_slots(h, slots),
                          &(bw_points){1, &(uint32_t){0}, &weight, &sample});
  }
}

bw_status bw_count_into(const bw_hist *h, const bw_tensor *x, const bw_tensor *weights) {
  const bw_tensor *samples = h->table.cell->takes_samples ? &x[h->axis_count] : NULL;
  if (!bw_is_contiguous(&h->table.first)) {
    count_one_by_one(h, x, weights, samples);
    return BW_OK;
  }
  bw_tensor view;
  return count(h,
               &(bw_plan){.x = in_best_order(&view, h, x), .weights = weights, .samples = samples});
}

bw_status bw_count_once(bw_tensor *counts, bw_dtype dtype, bw_hist *h, const bw_tensor *x,
                        const bw_tensor *weights, int dim, bw_spill *spill) {
  h->flow = false;
  h->table.cell = weights ? &bw_sum_cell : &bw_count_cell;
  h->table.field_gap = 0;

  bw_plan plan = {.weights = weights, .spill = spill};
  bw_tensor views[2];
  if (dim == BW_ALL) {
    plan.x = in_best_order(views, h, x);
  } else {
    bw_view_lines(&views[0], &views[1], x, weights, dim);
    plan.x = &views[0];
    plan.weights = weights ? &views[1] : NULL;
    plan.line_dims = x->ndim - 1;
  }

  int ndim = plan.line_dims + h->axis_count;
  int64_t shape[BW_MAX_DIMS];
  double bytes = sizeof(bw_wide);
  for (int d = 0; d < ndim; d++) {
    shape[d] = d < plan.line_dims ? plan.x->shape[d] : h->axes[d - plan.line_dims]->bins;
    bytes *= (double)shape[d];
  }
  bool is_direct = bw_backend_of(x)->tuning()->writes_any_result;
  /* A table too large to be reused is in fresh pages, which the system clears at first touch. */
  plan.overwrite = bw_numel(x) > 0 && (is_direct || bytes <= BW_LARGEST_REUSED);
  bw_tensor *table = &h->table.first;
  BW_TRY((plan.overwrite ? bw_empty : bw_zeros)(table, ndim, shape,
                                                is_direct ? dtype : bw_widest(dtype), x->device));
  bw_status status = count(h, &plan);
  if (status == BW_OK && table->dtype == dtype) return bw_give(counts, table);
  if (status == BW_OK) status = bw_convert(counts, table, dtype);
  bw_release(table);
  return status;
}
