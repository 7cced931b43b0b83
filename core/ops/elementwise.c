/* Elementwise operations: each broadcasts its operands, and makes one call to the back end. */
#include "ops/ops.h"

static bw_status map(bw_tensor *out, bw_op op, const bw_tensor *a, const bw_tensor *b) {
  BW_TRY(bw_check_device("the second operand", b, a->device));
  bw_tensor operands[] = {*a, *b};
  BW_TRY(bw_broadcast(operands, 2));
  bw_operation operation = bw_plan_operation(op, a->dtype, b->dtype);
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, operands->ndim, operands->shape, operation.result, a->device));
  if (bw_numel(&result) > 0)
    BW_TRY(bw_backend_of(a)->map(&result, operation, &operands[0], &operands[1]));
  return bw_give(out, &result);
}

bw_status bw_unary(bw_tensor *out, bw_op op, const bw_tensor *a) {
  BW_TRY(bw_check_operand_count(op, 1));
  return map(out, op, a, a);
}

bw_status bw_binary(bw_tensor *out, bw_op op, const bw_tensor *a, const bw_tensor *b) {
  BW_TRY(bw_check_operand_count(op, 2));
  return map(out, op, a, b);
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
