/* The dtypes in which operations are done, and their errors. */
#include "base/error.h"
#include "tensor/arithmetic.h"

const char *bw_op_name(bw_op op) { return bw_facts_of(op).name; }

int bw_op_operand_count(bw_op op) { return bw_facts_of(op).operand_count; }

static bw_dtype type_for_integers(bw_op op, bw_result_rule rule, bw_dtype common) {
  if (rule == BW_GIVES_INT64) return BW_INT64;
  if (rule == BW_GIVES_FLOAT64) return BW_FLOAT64;
  bool needs_numbers = op == BW_REMAINDER || op == BW_FLOOR_DIVIDE || op == BW_RIGHT_SHIFT;
  return common == BW_BOOL && needs_numbers ? BW_INT8 : common;
}

static bool is_signed(bw_dtype dtype) { return !bw_always_fits(dtype, BW_UINT32); }

static bool integers_can_fail(bw_op op, bw_dtype a, bw_dtype b) {
  if (op == BW_FLOOR_DIVIDE) return is_signed(a) && is_signed(b);
  return bw_refuses_negatives(op) || (bw_facts_of(op).rule == BW_GIVES_INT64 &&
                                      bw_could_pass_int64(op, bw_size_limit(a), bw_size_limit(b)));
}

bw_status bw_plan_operation(bw_operation *plan, bw_op op, int operand_count, bw_dtype a,
                            bw_dtype b) {
  bw_op_facts facts = bw_facts_of(op);
  BW_REQUIRE(facts.operand_count == operand_count, "op must take %s, got %d",
             operand_count == 1 ? "one operand" : "two operands", (int)op);
  *plan = (bw_operation){.op = op, .type = bw_promote(a, b)};
  if (bw_is_float(plan->type)) {
    BW_REQUIRE(!bw_is_bitwise(op), "bitwise operands must be integers or bools, got %s",
               bw_dtype_name(bw_is_float(a) ? a : b));
  } else {
    plan->type = type_for_integers(op, facts.rule, plan->type);
    plan->can_fail = integers_can_fail(op, a, b);
  }
  plan->result = facts.rule == BW_GIVES_BOOL ? BW_BOOL : plan->type;
  return BW_OK;
}

bw_status bw_refuse_operands(const bw_operation *operation, int64_t a, int64_t b) {
  BW_REQUIRE(operation->op != BW_FLOOR_DIVIDE, "%s cannot hold %s divided by -1",
             bw_dtype_name(operation->type), bw_show_integer(a).text);
  BW_REQUIRE(operation->op != BW_POWER || b >= 0,
             "an integer's exponent must not be negative, got %s; cast first",
             bw_show_integer(b).text);
  BW_REQUIRE(!bw_is_shift(operation->op) || b >= 0, "a shift must not be negative, got %s",
             bw_show_integer(b).text);
  return BW_FAIL(BW_INVALID, "a result would pass what int64 holds; cast to float64 first");
}
