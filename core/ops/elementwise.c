/* Elementwise operations: each broadcasts its operands, and makes one call to the back end. */
#include "ops/ops.h"

static bw_status map(bw_tensor *out, bw_op op, int operand_count, const bw_tensor *a,
                     const bw_tensor *b) {
  bw_operation operation;
  BW_TRY(bw_plan_operation(&operation, op, operand_count, a->dtype, b->dtype));
  BW_TRY(bw_check_device("the second operand", b, a->device));
  bw_tensor operands[] = {*a, *b};
  BW_TRY(bw_broadcast(operands, 2));
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, operands->ndim, operands->shape, operation.result, a->device));
  if (bw_numel(&result) > 0)
    BW_TRY(bw_backend_of(a)->map(&result, operation, &operands[0], &operands[1]));
  return bw_give(out, &result);
}

bw_status bw_unary(bw_tensor *out, bw_op op, const bw_tensor *a) { return map(out, op, 1, a, a); }

bw_status bw_binary(bw_tensor *out, bw_op op, const bw_tensor *a, const bw_tensor *b) {
  return map(out, op, 2, a, b);
}

bw_status bw_binary_with_number(bw_tensor *out, bw_op op, const bw_tensor *t,
                                const bw_scalar *number, bw_dtype dtype, bool number_is_first) {
  bw_wide element;
  BW_TRY(bw_check_dtype(dtype));
  BW_TRY(bw_store_scalar(&element, dtype, number));
  bw_tensor constant = bw_host_view(&element, dtype, 1);
  constant.ndim = 0;
  BW_LOCAL(uploaded);
  if (t->device != BW_CPU) BW_TRY(bw_constant(&uploaded, *number, dtype, t->device));
  const bw_tensor *other = t->device == BW_CPU ? &constant : &uploaded;
  return number_is_first ? bw_binary(out, op, other, t) : bw_binary(out, op, t, other);
}

bw_status bw_where(bw_tensor *out, const bw_tensor *mask, const bw_tensor *a, const bw_tensor *b) {
  BW_TRY(bw_check_device("a", a, mask->device));
  BW_TRY(bw_check_device("b", b, mask->device));
  bw_tensor operands[] = {*mask, *a, *b};
  BW_TRY(bw_broadcast(operands, 3));
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, operands->ndim, operands->shape, bw_promote(a->dtype, b->dtype),
                  mask->device));
  if (bw_numel(&result) > 0)
    BW_TRY(bw_backend_of(mask)->choose(&result, &operands[0], &operands[1], &operands[2]));
  return bw_give(out, &result);
}
