/* Elementwise operations: NumPy's dtype rules, then one call to the back end. */
#include "ops/ops.h"

/* The dtype in which `op` works on operands promoted to `common`. */
static bw_dtype working_type(bw_op op, bw_dtype common) {
  switch (op) {
  case BW_DIVIDE: return bw_is_float(common) ? common : BW_FLOAT64;
  case BW_REMAINDER:
  case BW_FLOOR_DIVIDE:
  case BW_POWER: return common == BW_BOOL ? BW_INT8 : common;
  case BW_SQRT:
  case BW_EXP:
  case BW_LOG:
  case BW_LOG2:
  case BW_LOG10: return bw_is_float(common) ? common : bw_promote(common, BW_FLOAT16);
  default: return common;
  }
}

static bw_status check_exponents(const bw_tensor *exponents) {
  bw_scalar least, greatest;
  bool has_nan;
  BW_TRY(bw_bounds(&least, &greatest, &has_nan, exponents));
  BW_REQUIRE(least.integer >= 0, "an integer's exponent must not be negative, got %s; cast first",
             bw_show_scalar(&least).text);
  return BW_OK;
}

static bw_status map(bw_tensor *out, bw_op op, const bw_tensor *a, const bw_tensor *b) {
  BW_TRY(bw_check_device("the second operand", b, a->device));
  bw_tensor operands[] = {*a, *b};
  BW_TRY(bw_broadcast(operands, 2));
  bw_dtype type = working_type(op, bw_promote(a->dtype, b->dtype));
  BW_REQUIRE(type != BW_BOOL || (op != BW_SUBTRACT && op != BW_NEGATE),
             "bool has no minus; use a logical operation, or cast first");
  if (op == BW_POWER && !bw_is_float(type)) BW_TRY(check_exponents(b));

  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, operands->ndim, operands->shape, bw_is_predicate(op) ? BW_BOOL : type,
                  a->device));
  if (bw_numel(&result) > 0)
    BW_TRY(bw_backend_of(a)->map(&result, op, type, &operands[0], &operands[1]));
  return bw_give(out, &result);
}

bw_status bw_unary(bw_tensor *out, bw_op op, const bw_tensor *a) {
  BW_REQUIRE(bw_is_unary(op), "op must take one operand, got %d", (int)op);
  return map(out, op, a, a);
}

bw_status bw_binary(bw_tensor *out, bw_op op, const bw_tensor *a, const bw_tensor *b) {
  BW_REQUIRE((unsigned)op <= BW_FLOOR_DIVIDE && !bw_is_unary(op),
             "op must take two operands, got %d", (int)op);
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
