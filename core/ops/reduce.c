/* Sums, means, spreads, extremes and running sums. */
#include "ops/ops.h"

static bw_dtype sum_dtype(bw_dtype dtype) { return bw_is_float(dtype) ? dtype : BW_INT64; }

/* Reduces the dimensions of `lines` after the first `kept`. */
static bw_status reduce_lines(bw_tensor *out, bw_reduction reduction, bw_dtype type,
                              const bw_tensor *lines, int kept, bw_dtype dtype) {
  if (bw_numel(lines) == 0) return bw_zeros(out, kept, lines->shape, dtype, lines->device);
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, kept, lines->shape, dtype, lines->device));
  BW_TRY(bw_backend_of(lines)->reduce(&result, reduction, type, lines));
  return bw_give(out, &result);
}

/* The float64 sums over `length`, in `dtype`. */
static bw_status mean(bw_tensor *out, const bw_tensor *lines, int kept, double length,
                      bw_dtype dtype) {
  BW_LOCAL(sums);
  BW_LOCAL(divisor);
  BW_LOCAL(means);
  BW_TRY(reduce_lines(&sums, BW_SUM, BW_FLOAT64, lines, kept, BW_FLOAT64));
  BW_TRY(bw_constant(&divisor, bw_real(length), BW_FLOAT64, lines->device));
  BW_TRY(bw_binary(&means, BW_DIVIDE, &sums, &divisor));
  return bw_as_contiguous(out, &means, dtype);
}

static bw_dtype mean_dtype(const bw_tensor *t, int dim) {
  return dim != BW_ALL && bw_is_float(t->dtype) ? t->dtype : BW_FLOAT64;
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
  bw_dtype type = bw_widest(t->dtype), dtype = dim == BW_ALL ? type : t->dtype;
  if (reduction == BW_MEAN)
    return mean(out, &lines.view, lines.kept, (double)lines.length, mean_dtype(t, dim));
  if (reduction == BW_SUM)
    return reduce_lines(out, BW_SUM, type, &lines.view, lines.kept, sum_dtype(dtype));

  if (!bw_finds_position(reduction)) bw_drop_repeats(&lines.view, lines.kept);
  if (reduction == BW_ANY_TRUE || reduction == BW_ALL_TRUE)
    return reduce_truths(out, reduction == BW_ALL_TRUE, &lines);
  BW_REQUIRE(lines.length > 0, "there are no elements to choose from in the empty shape %s",
             bw_show_shape(t->ndim, t->shape).text);
  return reduce_lines(out, reduction, type, &lines.view, lines.kept,
                      bw_finds_position(reduction) ? BW_INT64 : dtype);
}

/* In float64 and in two passes, so that the squares do not cancel. */
static bw_status variance(bw_tensor *out, const bw_tensor *t, int dim, double ddof) {
  BW_REQUIRE(isfinite(ddof), "ddof must be finite, got %s", bw_show_real(ddof).text);
  lines_of lines;
  BW_TRY(find_lines(&lines, t, dim, false));
  BW_LOCAL(means);
  BW_LOCAL(squares);
  BW_TRY(mean(&means, &lines.view, lines.kept, (double)lines.length, BW_FLOAT64));
  /* The deviations are taken in t's own order, which is likely to be its memory's. */
  bw_tensor values = dim == BW_ALL ? lines.view : *t, centers = means;
  if (dim != BW_ALL) {
    centers.shape[centers.ndim] = centers.strides[centers.ndim] = 1;
    centers.ndim++;
    bw_move_last_dim(&centers, dim);
  }
  BW_TRY(bw_binary(&squares, BW_SUBTRACT, &values, &centers));
  if (bw_numel(t) > 0)
    BW_TRY(bw_backend_of(t)->map(&squares, BW_MULTIPLY, BW_FLOAT64, &squares, &squares));
  BW_TRY(find_lines(&lines, &squares, dim, true));
  double divisor = (double)lines.length - ddof;
  return mean(out, &lines.view, lines.kept, divisor > 0 ? divisor : NAN, BW_FLOAT64);
}

bw_status bw_variance(bw_tensor *out, const bw_tensor *t, int dim, double ddof) {
  BW_LOCAL(variances);
  BW_TRY(variance(&variances, t, dim, ddof));
  return bw_as_contiguous(out, &variances, mean_dtype(t, dim));
}

bw_status bw_standard_deviation(bw_tensor *out, const bw_tensor *t, int dim, double ddof) {
  BW_LOCAL(variances);
  BW_LOCAL(roots);
  BW_TRY(variance(&variances, t, dim, ddof));
  BW_TRY(bw_unary(&roots, BW_SQRT, &variances));
  return bw_as_contiguous(out, &roots, mean_dtype(t, dim));
}

bw_status bw_cumsum(bw_tensor *out, const bw_tensor *t, int dim) {
  if (dim == BW_ALL) {
    BW_LOCAL(flat);
    BW_TRY(bw_reshape(&flat, t, 1, &(int64_t){-1}));
    return bw_cumsum(out, &flat, 0);
  }
  BW_TRY(bw_check_dim(t, dim));
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, t->ndim, t->shape, sum_dtype(t->dtype), t->device));
  bw_tensor to = result, from = *t;
  bw_move_dim_last(&to, dim);
  bw_move_dim_last(&from, dim);
  if (bw_numel(t) > 0) BW_TRY(bw_backend_of(t)->cumsum(&to, &from));
  return bw_give(out, &result);
}
