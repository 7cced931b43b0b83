/* Products of matrices. BLAS multiplies floats, and integers too while float64 keeps them exact. */
#include "backend/blas.h"
#include "ops/ops.h"

/* In the functions here, the last two dimensions of a tensor are a matrix, and those before are a
 * batch. The result has the batch to which those of the operands broadcast. */

static bw_status broadcast_batch(bw_tensor *view, const bw_tensor *out) {
  bw_tensor like = *out;
  memcpy(&like.shape[out->ndim - 2], &view->shape[view->ndim - 2], 2 * sizeof *like.shape);
  return bw_broadcast_to(view, "a matrix", like.ndim, like.shape);
}

/* Says whether the batch merges into one dimension, and then gives such a view. */
static bool merge_batch(bw_tensor *view, const bw_tensor *t) {
  bw_merge_dims(view, t, 0, t->ndim - 2);
  if (view->ndim > 1 || view->strides[0] < 0) return false;
  view->ndim = 3;
  memcpy(&view->shape[1], &t->shape[t->ndim - 2], 2 * sizeof *t->shape);
  memcpy(&view->strides[1], &t->strides[t->ndim - 2], 2 * sizeof *t->strides);
  return true;
}

/* Matrices that lie one under another, and are all multiplied by the same one, are one matrix. */
static void stack_rows(bw_tensor *out, bw_tensor *a, bw_tensor *b) {
  bw_tensor rows;
  bw_merge_dims(&rows, a, 0, 2);
  if (b->strides[0] != 0 || rows.ndim > 1 || rows.shape[0] > INT32_MAX) return;
  bw_tensor stacked = *a;
  stacked.shape[0] = 1, stacked.shape[1] = rows.shape[0], stacked.strides[1] = rows.strides[0];
  if (!bw_layout_for_blas(&stacked).leading) return;
  *a = stacked;
  b->shape[0] = 1;
  bw_set_row_major(out, 3, (int64_t[]){1, rows.shape[0], out->shape[2]});
}

static bw_tensor entry_of(const bw_tensor *batch, int64_t position) {
  bw_tensor view = *batch;
  bw_narrow(&view, 0, position, 1);
  bw_drop_dim(&view, 0);
  return view;
}

/* All three have one batch. */
static bw_status multiply_batch(const bw_tensor *out, const bw_tensor *a, const bw_tensor *b) {
  bw_tensor views[3];
  if (merge_batch(&views[0], out) && merge_batch(&views[1], a) && merge_batch(&views[2], b)) {
    stack_rows(&views[0], &views[1], &views[2]);
    return bw_backend_of(out)->matmul(&views[0], &views[1], &views[2]);
  }
  for (int64_t i = 0; i < out->shape[0]; i++) {
    bw_tensor entries[] = {entry_of(out, i), entry_of(a, i), entry_of(b, i)};
    BW_TRY(multiply_batch(&entries[0], &entries[1], &entries[2]));
  }
  return BW_OK;
}

static bw_status prepare_for_blas(bw_tensor *operand, const bw_tensor *t, const bw_tensor *out) {
  if (t->dtype == out->dtype && bw_layout_for_blas(t).leading)
    bw_share(operand, t);
  else
    BW_TRY(bw_convert(operand, t, out->dtype));
  return broadcast_batch(operand, out);
}

/* `outline` has the result's shape. */
static bw_status in_floats(bw_tensor *out, const bw_tensor *outline, const bw_tensor *a,
                           const bw_tensor *b, bw_dtype type) {
  BW_LOCAL(result);
  BW_LOCAL(left);
  BW_LOCAL(right);
  BW_TRY(bw_empty(&result, outline->ndim, outline->shape, type, a->device));
  BW_TRY(prepare_for_blas(&left, a, &result));
  BW_TRY(prepare_for_blas(&right, b, &result));
  BW_TRY(multiply_batch(&result, &left, &right));
  return bw_give(out, &result);
}

/* Adds the product of each column of a and row of b. A sum may wrap, but a term may not. */
static bw_status in_int64(bw_tensor *out, const bw_tensor *outline, const bw_tensor *a,
                          const bw_tensor *b) {
  const bw_backend *backend = bw_backend_of(a);
  BW_LOCAL(sums);
  BW_LOCAL(terms);
  BW_TRY(bw_zeros(&sums, outline->ndim, outline->shape, BW_INT64, a->device));
  BW_TRY(bw_empty(&terms, outline->ndim, outline->shape, BW_INT64, a->device));
  for (int64_t i = 0; i < a->shape[a->ndim - 1]; i++) {
    bw_tensor factors[] = {*a, *b};
    bw_narrow(&factors[0], a->ndim - 1, i, 1);
    bw_narrow(&factors[1], b->ndim - 2, i, 1);
    BW_TRY(bw_broadcast(factors, 2));
    bw_operation checked;
    BW_TRY(bw_plan_operation(&checked, BW_MULTIPLY, 2, a->dtype, b->dtype));
    BW_TRY(backend->map(&terms, checked, &factors[0], &factors[1]));
    BW_TRY(backend->map(&sums, bw_unchecked(BW_ADD, BW_INT64), &sums, &terms));
  }
  return bw_give(out, &sums);
}

static bw_status of_integers(bw_tensor *out, const bw_tensor *outline, const bw_tensor *a,
                             const bw_tensor *b) {
  double a_size, b_size;
  BW_LOCAL(estimates);
  BW_LOCAL(sums);
  BW_TRY(bw_largest_size(&a_size, a));
  BW_TRY(bw_largest_size(&b_size, b));
  BW_TRY(in_floats(&estimates, outline, a, b, BW_FLOAT64));
  if (a_size * b_size * (double)a->shape[a->ndim - 1] < 0x1p53)
    return bw_convert(out, &estimates, BW_INT64);
  BW_TRY(in_int64(&sums, outline, a, b));
  BW_TRY(bw_check_not_wrapped("sum", &sums, &estimates));
  return bw_give(out, &sums);
}

static bw_status multiply(bw_tensor *out, const bw_tensor *outline, const bw_tensor *a,
                          const bw_tensor *b) {
  bw_dtype common = bw_promote(a->dtype, b->dtype);
  if (bw_numel(a) == 0 || bw_numel(b) == 0)
    return bw_zeros(out, outline->ndim, outline->shape, bw_is_float(common) ? common : BW_INT64,
                    a->device);
  if (!bw_is_float(common)) return of_integers(out, outline, a, b);
  BW_LOCAL(result);
  BW_TRY(in_floats(&result, outline, a, b, bw_promote(common, BW_FLOAT32)));
  return bw_as_contiguous(out, &result, common);
}

/* Says whether the two matrices can be multiplied. */
static bool find_outline(bw_tensor *outline, const bw_tensor *a, const bw_tensor *b) {
  bw_tensor factors[] = {*a, *b};
  factors[0].shape[a->ndim - 1] = factors[1].shape[b->ndim - 2] = 1;
  bool fits = a->shape[a->ndim - 1] == b->shape[b->ndim - 2] && bw_broadcast(factors, 2) == BW_OK;
  *outline = factors[0];
  return fits;
}

bw_status bw_matmul(bw_tensor *out, const bw_tensor *a, const bw_tensor *b) {
  BW_TRY(bw_check_device("the second operand", b, a->device));
  /* A vector is a row on the left, and a column on the right. */
  bw_tensor left = a->ndim == 1 ? bw_beside_lines(a, 0) : *a, outline;
  bw_tensor right = b->ndim == 1 ? bw_beside_lines(b, 1) : *b;
  BW_REQUIRE(a->ndim > 0 && b->ndim > 0 && find_outline(&outline, &left, &right),
             "the shapes %s and %s do not fit together as matrices",
             bw_show_shape(a->ndim, a->shape).text, bw_show_shape(b->ndim, b->shape).text);
  int last = outline.ndim - 1;
  int64_t longest =
      bw_max(bw_max(outline.shape[last - 1], outline.shape[last]), left.shape[left.ndim - 1]);
  BW_REQUIRE(longest <= INT32_MAX, "a matrix must have fewer than 2^31 rows and columns, got %s",
             bw_show_integer(longest).text);
  BW_TRY(multiply(out, &outline, &left, &right));
  if (b->ndim == 1) bw_drop_dim(out, last);
  if (a->ndim == 1) bw_drop_dim(out, last - 1);
  return BW_OK;
}
