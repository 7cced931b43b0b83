/* The dtypes in which operations are done, and their errors. */
#include "base/error.h"
#include "tensor/arithmetic.h"

const char *bw_op_name(bw_op op) { return bw_facts_of(op).name; }

int bw_op_operand_count(bw_op op) { return bw_facts_of(op).operand_count; }

bw_status bw_check_operand_count(bw_op op, int count) {
  BW_REQUIRE(bw_op_operand_count(op) == count, "op must take %s, got %d",
             count == 1 ? "one operand" : "two operands", (int)op);
  return BW_OK;
}

static bw_dtype type_for_integers(bw_op op, bw_result_rule rule, bw_dtype common) {
  if (rule == BW_GIVES_INT64) return BW_INT64;
  if (rule == BW_GIVES_FLOAT64) return BW_FLOAT64;
  return common == BW_BOOL && (op == BW_REMAINDER || op == BW_FLOOR_DIVIDE) ? BW_INT8 : common;
}

static bool is_signed(bw_dtype dtype) { return !bw_always_fits(dtype, BW_UINT32); }

bw_operation bw_plan_operation(bw_op op, bw_dtype a, bw_dtype b) {
  bw_result_rule rule = bw_facts_of(op).rule;
  bw_operation plan = {.op = op, .type = bw_promote(a, b)};
  if (!bw_is_float(plan.type)) {
    plan.type = type_for_integers(op, rule, plan.type);
    if (op == BW_FLOOR_DIVIDE) plan.can_fail = is_signed(a) && is_signed(b);
    if (rule == BW_GIVES_INT64)
      plan.can_fail = op == BW_POWER || bw_could_pass_int64(op, bw_size_limit(a), bw_size_limit(b));
  }
  plan.result = rule == BW_GIVES_BOOL ? BW_BOOL : plan.type;
  return plan;
}

bw_status bw_refuse_operands(const bw_operation *operation, int64_t a, int64_t b) {
  BW_REQUIRE(operation->op != BW_FLOOR_DIVIDE, "%s cannot hold %s divided by -1",
             bw_dtype_name(operation->type), bw_show_integer(a).text);
  BW_REQUIRE(operation->op != BW_POWER || b >= 0,
             "an integer's exponent must not be negative, got %s; cast first",
             bw_show_integer(b).text);
  return BW_FAIL(BW_INVALID, "a result would pass what int64 holds; cast to float64 first");
}
