/* Sums, means and extremes. */
#include "ops/ops.h"

/* Reduces the dimensions of `lines` after the first `kept`. */
static bw_status reduce_lines(bw_tensor *out, bw_reduction reduction, bw_dtype type,
                              const bw_tensor *lines, int kept, bw_dtype dtype) {
  if (bw_numel(lines) == 0) return bw_zeros(out, kept, lines->shape, dtype, lines->device);
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, kept, lines->shape, dtype, lines->device));
  BW_TRY(bw_backend_of(lines)->reduce(&result, reduction, type, lines));
  return bw_give(out, &result);
}

/* A view of t whose first `kept` dimensions are those of the result. */
typedef struct {
  bw_tensor view;
  int kept;
  int64_t length;
} lines_of;

static bw_status find_lines(lines_of *lines, const bw_tensor *t, int dim, bool keeps_order) {
  if (dim == BW_ALL) {
    *lines = (lines_of){*t, 0, bw_numel(t)};
    if (!keeps_order) bw_follow_memory(&lines->view);
    return BW_OK;
  }
  BW_TRY(bw_check_dim(t, dim));
  *lines = (lines_of){*t, t->ndim - 1, t->shape[dim]};
  bw_move_dim_last(&lines->view, dim);
  return BW_OK;
}

static bw_status add_up_as(bw_tensor *out, bw_reduction reduction, bw_dtype type,
                           const bw_tensor *t, int dim, bw_dtype dtype) {
  lines_of lines;
  BW_TRY(find_lines(&lines, t, dim, false));
  BW_LOCAL(result);
  BW_TRY(reduce_lines(&result, reduction, type, &lines.view, lines.kept, dtype));
  if (reduction == BW_MEAN && lines.length == 0)
    BW_TRY(bw_fill(&result, &(bw_scalar){.real = NAN}));
  return bw_give(out, &result);
}

bw_status bw_add_up(bw_tensor *out, bw_reduction reduction, bw_dtype type, const bw_tensor *t,
                    int dim) {
  return add_up_as(out, reduction, type, t, dim, type);
}

static bw_status float_sums(bw_tensor *out, const bw_tensor *t, int dim, double ddof) {
  return bw_add_up(out, BW_SUM, BW_FLOAT64, t, dim);
}

static bw_status means(bw_tensor *out, const bw_tensor *t, int dim, double ddof) {
  return bw_add_up(out, BW_MEAN, BW_FLOAT64, t, dim);
}

/* Only values of float64 can overflow a sum in float64. */
static bw_status in_floats(bw_tensor *out, bw_reduction reduction, const bw_tensor *t, int dim) {
  if (t->dtype != BW_FLOAT64)
    return add_up_as(out, reduction, BW_FLOAT64, t, dim, bw_mean_dtype(t, dim));
  return bw_without_overflow(out, reduction == BW_MEAN ? means : float_sums, 1, t, dim, 0);
}

static bw_status integer_sums(bw_tensor *out, const bw_tensor *t, int dim, int64_t length) {
  BW_LOCAL(sums);
  BW_LOCAL(estimates);
  bool could_wrap;
  BW_TRY(bw_sums_could_wrap(&could_wrap, t, length));
  BW_TRY(bw_add_up(&sums, BW_SUM, BW_INT64, t, dim));
  if (could_wrap) {
    BW_TRY(bw_add_up(&estimates, BW_SUM, BW_FLOAT64, t, dim));
    BW_TRY(bw_check_not_wrapped("sum", &sums, &estimates));
  }
  return bw_give(out, &sums);
}

/* Any is the greatest of some bools, and all is the least. */
static bw_status reduce_truths(bw_tensor *out, bool needs_all, const lines_of *lines) {
  const bw_tensor *view = &lines->view;
  if (lines->length == 0) {
    BW_LOCAL(vacuous);
    BW_TRY(bw_empty(&vacuous, lines->kept, view->shape, BW_BOOL, view->device));
    BW_TRY(bw_fill(&vacuous, &(bw_scalar){.integer = needs_all, .is_integer = true}));
    return bw_give(out, &vacuous);
  }
  BW_LOCAL(truths);
  BW_TRY(bw_as_truths(&truths, view));
  return reduce_lines(out, needs_all ? BW_MIN : BW_MAX, BW_INT64, &truths, lines->kept, BW_BOOL);
}

bw_status bw_reduce(bw_tensor *out, bw_reduction reduction, const bw_tensor *t, int dim) {
  BW_REQUIRE((unsigned)reduction <= BW_ALL_TRUE, "reduction must be a bw_reduction, got %d",
             (int)reduction);
  lines_of lines;
  BW_TRY(find_lines(&lines, t, dim, bw_finds_position(reduction)));
  if (reduction == BW_MEAN) return in_floats(out, BW_MEAN, t, dim);
  if (reduction == BW_SUM)
    return bw_is_float(t->dtype) ? in_floats(out, BW_SUM, t, dim)
                                 : integer_sums(out, t, dim, lines.length);

  bw_dtype type = bw_widest(t->dtype), dtype = dim == BW_ALL ? type : t->dtype;
  if (!bw_finds_position(reduction)) bw_drop_repeats(&lines.view, lines.kept);
  if (reduction == BW_ANY_TRUE || reduction == BW_ALL_TRUE)
    return reduce_truths(out, reduction == BW_ALL_TRUE, &lines);
  BW_REQUIRE(lines.length > 0, "there are no elements to choose from in the empty shape %s",
             bw_show_shape(t->ndim, t->shape).text);
  return reduce_lines(out, reduction, type, &lines.view, lines.kept,
                      bw_finds_position(reduction) ? BW_INT64 : dtype);
}
