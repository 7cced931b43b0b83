/* Elementwise operations: the rules for dtypes, then one call to the back end. */
#include "ops/ops.h"

/* The dtype in which `op` works on operands promoted to `common`. */
static bw_dtype working_type(bw_op op, bw_dtype common) {
  if (bw_is_float(common)) return common;
  switch (op) {
  case BW_REMAINDER:
  case BW_FLOOR_DIVIDE: return common == BW_BOOL ? BW_INT8 : common;
  case BW_DIVIDE:
  case BW_SQRT:
  case BW_EXP:
  case BW_LOG:
  case BW_LOG2:
  case BW_LOG10: return BW_FLOAT64;
  default: return bw_can_grow(op) ? BW_INT64 : common;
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

/* The least value of a signed dtype, over -1, is the one quotient that does not fit that dtype. */
static bw_status check_quotients(const bw_tensor operands[2], bw_dtype type) {
  bw_scalar least, greatest;
  bool has_nan;
  BW_TRY(bw_bounds(&least, &greatest, &has_nan, &operands[1]));
  if (least.integer >= 0) return BW_OK;
  BW_LOCAL(minus_one);
  BW_LOCAL(is_negated);
  BW_LOCAL(negated);
  BW_TRY(bw_constant(&minus_one, bw_integer(-1), BW_INT8, operands->device));
  BW_TRY(bw_binary(&is_negated, BW_EQUAL, &operands[1], &minus_one));
  BW_TRY(bw_where(&negated, &is_negated, &operands[0], &minus_one));
  BW_TRY(bw_bounds(&least, &greatest, &has_nan, &negated));
  bw_scalar quotient = bw_integer(bw_apply_integer(BW_ABS, least.integer, 0));
  BW_REQUIRE(quotient.integer >= 0 && bw_fits(&quotient, type), "%s cannot hold %s divided by -1",
             bw_dtype_name(type), bw_show_scalar(&least).text);
  return BW_OK;
}

static bw_status run(const bw_tensor *result, bw_op op, bw_dtype type,
                     const bw_tensor operands[2]) {
  const bw_tensor *a = &operands[0], *b = &operands[1];
  if (op == BW_FLOOR_DIVIDE && !bw_is_float(type)) BW_TRY(check_quotients(operands, type));
  if (bw_is_float(type) || !bw_can_grow(op) ||
      !bw_could_pass_int64(op, bw_size_limit(a->dtype), bw_size_limit(b->dtype)))
    return bw_backend_of(a)->map(result, op, type, a, b);
  bool fits;
  BW_TRY(bw_backend_of(a)->map_if_fits(&fits, result, op, a, b));
  BW_REQUIRE(fits, "a result would pass what int64 holds; cast to float64 first");
  return BW_OK;
}

static bw_status map(bw_tensor *out, bw_op op, const bw_tensor *a, const bw_tensor *b) {
  BW_TRY(bw_check_device("the second operand", b, a->device));
  bw_tensor operands[] = {*a, *b};
  BW_TRY(bw_broadcast(operands, 2));
  bw_dtype type = working_type(op, bw_promote(a->dtype, b->dtype));
  if (op == BW_POWER && !bw_is_float(type)) BW_TRY(check_exponents(b));

  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, operands->ndim, operands->shape, bw_is_predicate(op) ? BW_BOOL : type,
                  a->device));
  if (bw_numel(&result) > 0) BW_TRY(run(&result, op, type, operands));
  return bw_give(out, &result);
}

bw_status bw_unary(bw_tensor *out, bw_op op, const bw_tensor *a) {
  BW_REQUIRE(bw_is_unary(op), "op must take one operand, got %d", (int)op);
  return map(out, op, a, a);
}

bw_status bw_binary(bw_tensor *out, bw_op op, const bw_tensor *a, const bw_tensor *b) {
  BW_REQUIRE((unsigned)op < BW_NOT, "op must take two operands, got %d", (int)op);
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
