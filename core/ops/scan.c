/* Running sums and products, and whole products, which are the last of those. */
#include "ops/ops.h"

/* In `dtype`, with no check for overflow. */
static bw_status scan(bw_tensor *out, bw_op op, const bw_tensor *t, int dim, bw_dtype dtype) {
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, t->ndim, t->shape, dtype, t->device));
  bw_tensor to = result, from = *t;
  bw_move_dim_last(&to, dim);
  bw_move_dim_last(&from, dim);
  if (bw_numel(t) > 0) BW_TRY(bw_backend_of(t)->scan(&to, op, &from));
  return bw_give(out, &result);
}

static bw_status last_of_scan(bw_tensor *out, bw_op op, const bw_tensor *t, int dim,
                              bw_dtype dtype) {
  BW_LOCAL(running);
  BW_TRY(scan(&running, op, t, dim, dtype));
  bw_tensor last = running;
  bw_narrow(&last, dim, t->shape[dim] - 1, 1);
  bw_drop_dim(&last, dim);
  return bw_convert(out, &last, dtype);
}

typedef __typeof__(scan) scanner;

static bw_status without_wrapping(bw_tensor *out, scanner *find, bw_op op, const bw_tensor *t,
                                  int dim) {
  if (bw_is_float(t->dtype)) return find(out, op, t, dim, t->dtype);
  BW_LOCAL(results);
  bool could_wrap = true;
  if (op == BW_ADD) BW_TRY(bw_sums_could_wrap(&could_wrap, t, t->shape[dim]));
  BW_TRY(find(&results, op, t, dim, BW_INT64));
  if (could_wrap) {
    BW_LOCAL(floats);
    BW_LOCAL(estimates);
    BW_TRY(bw_convert(&floats, t, BW_FLOAT64));
    BW_TRY(find(&estimates, op, &floats, dim, BW_FLOAT64));
    BW_TRY(bw_check_not_wrapped(op == BW_ADD ? "sum" : "product", &results, &estimates));
  }
  return bw_give(out, &results);
}

static bw_status running(bw_tensor *out, bw_op op, const bw_tensor *t, int dim) {
  if (dim != BW_ALL) {
    BW_TRY(bw_check_dim(t, dim));
    return without_wrapping(out, scan, op, t, dim);
  }
  BW_LOCAL(flat);
  BW_TRY(bw_reshape(&flat, t, 1, &(int64_t){-1}));
  return without_wrapping(out, scan, op, &flat, 0);
}

bw_status bw_cumsum(bw_tensor *out, const bw_tensor *t, int dim) {
  return running(out, BW_ADD, t, dim);
}

bw_status bw_cumprod(bw_tensor *out, const bw_tensor *t, int dim) {
  return running(out, BW_MULTIPLY, t, dim);
}

bw_status bw_prod(bw_tensor *out, const bw_tensor *t, int dim) {
  if (dim == BW_ALL) {
    BW_LOCAL(flat);
    BW_TRY(bw_lines_along(&flat, t, BW_ALL, bw_widest(t->dtype)));
    return bw_prod(out, &flat, 0);
  }
  BW_TRY(bw_check_dim(t, dim));
  if (t->shape[dim] > 0) return without_wrapping(out, last_of_scan, BW_MULTIPLY, t, dim);
  BW_LOCAL(ones);
  BW_TRY(bw_reduce(&ones, BW_SUM, t, dim)); /* for its shape and dtype */
  BW_TRY(bw_fill(&ones, &(bw_scalar){.real = 1}));
  return bw_give(out, &ones);
}
