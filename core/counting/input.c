/* The points of one call, which are tensors or expressions. */
#include "counting/counting.h"

bw_status bw_lazy_input(bw_input *input, bw_outlines *outlines, const bw_lazy_points *points,
                        int count) {
  BW_TRY(bw_outline_points(outlines, points, count));
  *input = (bw_input){outlines->x, outlines->weights, points};
  return BW_OK;
}

/* ---- Lines ---- */

/* A view of x's shape whose lines along `dim` all equal one line. */
static bw_tensor as_every_line(const bw_tensor *line, const bw_tensor *x, int dim) {
  bw_tensor view = *line;
  view.ndim = x->ndim;
  for (int d = 0; d < x->ndim; d++) {
    view.shape[d] = d == dim ? line->shape[0] : x->shape[d];
    view.strides[d] = d == dim ? line->strides[0] : 0;
  }
  return view;
}

/* With `dim`, weights or a `where` of one dimension are one line, which serves them all. */
static bw_status spread_over_lines(const bw_expr **e, bw_builder *builder, const bw_tensor *x,
                                   int dim) {
  if (!*e || dim == BW_ALL || x->ndim == 1 || (*e)->outline.ndim != 1) return BW_OK;
  BW_LOCAL(line);
  BW_TRY(bw_eval(&line, *e));
  bw_tensor view = as_every_line(&line, x, dim);
  *e = bw_build_lazy(builder, &view);
  return builder->status;
}

/* The number of each element's line, as a view of x's shape. */
static bw_status number_lines(const bw_expr **numbers, bw_builder *builder, const bw_tensor *x,
                              int dim, int64_t lines) {
  BW_LOCAL(on_host);
  BW_LOCAL(narrow);
  BW_LOCAL(counted);
  bw_scalar ends[] = {bw_integer(0), bw_integer(lines), bw_integer(1)};
  BW_TRY(bw_arange(&on_host, &ends[0], &ends[1], &ends[2]));
  BW_TRY(bw_convert(&narrow, &on_host, BW_INT32)); /* the limit on bins keeps them in that */
  BW_TRY(bw_to_device(&counted, &narrow, x->device));
  bw_tensor view = counted, starts = *x;
  starts.shape[dim] = 1;
  bw_set_row_major(&view, x->ndim, starts.shape);
  view.shape[dim] = x->shape[dim];
  view.strides[dim] = 0;
  *numbers = bw_build_lazy(builder, &view);
  return builder->status;
}

/* ---- Extremes ---- */

bw_status bw_values_for_range(bw_tensor *values, const bw_input *input, int k, int dim) {
  const bw_tensor *x = &input->x[k];
  if (!input->lazy) {
    bw_share(values, x);
    return BW_OK;
  }
  BW_LOCAL_BUILDER(builder);
  const bw_expr *where = input->lazy->where;
  BW_TRY(spread_over_lines(&where, &builder, x, dim));
  bw_extremes found;
  int64_t count;
  BW_TRY(bw_extremes_where(&found, &count, x, input->lazy->x[k], where));
  bool is_empty = bw_test(BW_LESS, bw_widest(x->dtype), found.greatest, found.least);
  bw_wide ends[] = {found.least, found.greatest};
  bw_tensor view = bw_host_view(ends, bw_widest(x->dtype), is_empty ? 0 : 2);
  return bw_convert(values, &view, x->dtype);
}

/* ---- Counting ---- */

bw_status bw_fill_once(bw_hist *filled, const bw_hist *h, const bw_cell_kind *cell,
                       const bw_input *input, const bw_lazy_points *points) {
  *filled = (bw_hist){.flow = h->flow, .first_cell = cell};
  /* A copy keeps what has been prepared for it, from one batch to the next. */
  for (int k = 0; k < h->axis_count; filled->axis_count = ++k)
    BW_TRY(bw_copy_axis((bw_axis **)&filled->axes[k], h->axes[k], sizeof(bw_local_axis), 0));
  BW_TRY(bw_renew_table(filled, cell, input->x->device));
  return bw_hist_fill_all(&filled, points, 1);
}

/* The lines are one more axis, which comes first. */
static bw_status count_lazily(bw_tensor *counts, bw_dtype dtype, const bw_hist *h,
                              const bw_input *input, int dim) {
  const bw_tensor *x = input->x;
  bw_lazy_points points = *input->lazy;
  memset(points.dictionaries, 0, sizeof points.dictionaries);
  bw_hist counted = {.axis_count = h->axis_count};
  for (int k = 0; k < h->axis_count; k++) counted.axes[k] = h->axes[k];
  bw_tensor result = {0};
  BW_LOCAL_BUILDER(builder);
  bw_local_axis lines;
  if (dim != BW_ALL) {
    result = *x;
    bw_drop_dim(&result, dim);
    lines.integers = bw_local_integers(0, bw_numel(&result));
    counted = (bw_hist){.axis_count = 2, .axes = {&lines.axis, h->axes[0]}};
    points.x[1] = points.x[0];
    BW_TRY(number_lines(&points.x[0], &builder, x, dim, lines.axis.bins));
    BW_TRY(spread_over_lines(&points.weights, &builder, x, dim));
    BW_TRY(spread_over_lines(&points.where, &builder, x, dim));
  }
  for (int k = 0; k < h->axis_count; k++) result.shape[result.ndim++] = h->axes[k]->bins;
  if (bw_numel(&result) == 0) return bw_zeros(counts, result.ndim, result.shape, dtype, x->device);

  BW_LOCAL_HIST(filled);
  BW_TRY(bw_fill_once(&filled, &counted, points.weights ? &bw_sum_cell : &bw_count_cell, input,
                      &points));
  bw_set_row_major(&filled.table.first, result.ndim, result.shape);
  return bw_as_contiguous(counts, &filled.table.first, dtype);
}

bw_status bw_count_input(bw_tensor *counts, bw_dtype dtype, bw_hist *h, const bw_input *input,
                         int dim, bw_spill *spill) {
  if (input->lazy) return count_lazily(counts, dtype, h, input, dim);
  return bw_count_once(counts, dtype, h, input->x, input->weights, dim, spill);
}
