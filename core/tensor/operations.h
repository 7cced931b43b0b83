/* The table of elementwise operations, which tensors and expressions both go by, on every device.
 * docs/architecture.md walks through adding one. */
#pragma once

#include "tensor/dtype.h"

/* What an operation gives for integers and bools. For floats it gives their dtype, or bool. */
typedef enum { BW_GIVES_SAME, BW_GIVES_INT64, BW_GIVES_FLOAT64, BW_GIVES_BOOL } bw_result_rule;

/* Each entry has the operation, its name in Lua, its number of operands and its rule. arithmetic.h
 * says what these ones do. */
#define BW_ARITHMETIC(ENTRY)                                                                       \
  ENTRY(BW_ADD, add, 2, BW_GIVES_INT64)                                                            \
  ENTRY(BW_SUBTRACT, sub, 2, BW_GIVES_INT64)                                                       \
  ENTRY(BW_MULTIPLY, mul, 2, BW_GIVES_INT64)                                                       \
  ENTRY(BW_DIVIDE, div, 2, BW_GIVES_FLOAT64)                                                       \
  ENTRY(BW_FLOOR_DIVIDE, floor_divide, 2, BW_GIVES_SAME)                                           \
  ENTRY(BW_REMAINDER, mod, 2, BW_GIVES_SAME)                                                       \
  ENTRY(BW_MINIMUM, minimum, 2, BW_GIVES_SAME)                                                     \
  ENTRY(BW_MAXIMUM, maximum, 2, BW_GIVES_SAME)                                                     \
  ENTRY(BW_BITWISE_AND, bitwise_and, 2, BW_GIVES_SAME)                                             \
  ENTRY(BW_BITWISE_OR, bitwise_or, 2, BW_GIVES_SAME)                                               \
  ENTRY(BW_BITWISE_XOR, bitwise_xor, 2, BW_GIVES_SAME)                                             \
  ENTRY(BW_LEFT_SHIFT, bitwise_left_shift, 2, BW_GIVES_INT64)                                      \
  ENTRY(BW_RIGHT_SHIFT, bitwise_right_shift, 2, BW_GIVES_SAME)                                     \
  ENTRY(BW_PRODUCT_ERROR, product_error, 2, BW_GIVES_FLOAT64)                                      \
  ENTRY(BW_NEGATE, unm, 1, BW_GIVES_INT64)                                                         \
  ENTRY(BW_ABS, abs, 1, BW_GIVES_INT64)                                                            \
  ENTRY(BW_SIGN, sign, 1, BW_GIVES_SAME)                                                           \
  ENTRY(BW_FLOOR, floor, 1, BW_GIVES_SAME)                                                         \
  ENTRY(BW_CEIL, ceil, 1, BW_GIVES_SAME)                                                           \
  ENTRY(BW_ROUND, round, 1, BW_GIVES_SAME)                                                         \
  ENTRY(BW_TRUNC, trunc, 1, BW_GIVES_SAME)                                                         \
  ENTRY(BW_SQRT, sqrt, 1, BW_GIVES_FLOAT64)                                                        \
  ENTRY(BW_EQUAL, eq, 2, BW_GIVES_BOOL)                                                            \
  ENTRY(BW_NOT_EQUAL, ne, 2, BW_GIVES_BOOL)                                                        \
  ENTRY(BW_LESS, lt, 2, BW_GIVES_BOOL)                                                             \
  ENTRY(BW_LESS_EQUAL, le, 2, BW_GIVES_BOOL)                                                       \
  ENTRY(BW_AND, logical_and, 2, BW_GIVES_BOOL)                                                     \
  ENTRY(BW_OR, logical_or, 2, BW_GIVES_BOOL)                                                       \
  ENTRY(BW_NOT, logical_not, 1, BW_GIVES_BOOL)                                                     \
  ENTRY(BW_IS_NAN, isnan, 1, BW_GIVES_BOOL)                                                        \
  ENTRY(BW_IS_INF, isinf, 1, BW_GIVES_BOOL)                                                        \
  ENTRY(BW_IS_FINITE, isfinite, 1, BW_GIVES_BOOL)

/* For floats, these call the function of that name: SLEEF's on the CPU, and CUDA's on a GPU. The
 * last column is the bound on the error that ends SLEEF's names, in tenths of an ULP. */
#define BW_FUNCTIONS(ENTRY)                                                                        \
  ENTRY(BW_POWER, pow, 2, BW_GIVES_INT64, u10)                                                     \
  ENTRY(BW_HYPOT, hypot, 2, BW_GIVES_FLOAT64, u05)                                                 \
  ENTRY(BW_EXP, exp, 1, BW_GIVES_FLOAT64, u10)                                                     \
  ENTRY(BW_EXPM1, expm1, 1, BW_GIVES_FLOAT64, u10)                                                 \
  ENTRY(BW_LOG, log, 1, BW_GIVES_FLOAT64, u10)                                                     \
  ENTRY(BW_LOG2, log2, 1, BW_GIVES_FLOAT64, u10)                                                   \
  ENTRY(BW_LOG10, log10, 1, BW_GIVES_FLOAT64, u10)                                                 \
  ENTRY(BW_LOG1P, log1p, 1, BW_GIVES_FLOAT64, u10)                                                 \
  ENTRY(BW_SIN, sin, 1, BW_GIVES_FLOAT64, u10)                                                     \
  ENTRY(BW_COS, cos, 1, BW_GIVES_FLOAT64, u10)                                                     \
  ENTRY(BW_TAN, tan, 1, BW_GIVES_FLOAT64, u10)                                                     \
  ENTRY(BW_ASIN, asin, 1, BW_GIVES_FLOAT64, u10)                                                   \
  ENTRY(BW_ACOS, acos, 1, BW_GIVES_FLOAT64, u10)                                                   \
  ENTRY(BW_ATAN, atan, 1, BW_GIVES_FLOAT64, u10)                                                   \
  ENTRY(BW_ATAN2, atan2, 2, BW_GIVES_FLOAT64, u10)                                                 \
  ENTRY(BW_SINH, sinh, 1, BW_GIVES_FLOAT64, u10)                                                   \
  ENTRY(BW_COSH, cosh, 1, BW_GIVES_FLOAT64, u10)                                                   \
  ENTRY(BW_TANH, tanh, 1, BW_GIVES_FLOAT64, u10)                                                   \
  ENTRY(BW_ASINH, asinh, 1, BW_GIVES_FLOAT64, u10)                                                 \
  ENTRY(BW_ACOSH, acosh, 1, BW_GIVES_FLOAT64, u10)                                                 \
  ENTRY(BW_ATANH, atanh, 1, BW_GIVES_FLOAT64, u10)

/* The arguments of a function that has this many operands. */
#define BW_OPERANDS_1(a, b) (a)
#define BW_OPERANDS_2(a, b) (a, b)

typedef struct {
  const char *name;
  int operand_count;
  bw_result_rule rule;
} bw_op_facts;

/* A number that is no operation has no name. */
BW_INLINE bw_op_facts bw_facts_of(bw_op op) {
#define BW_CASE(op, name, operand_count, rule, error)                                              \
  case op: {                                                                                       \
    bw_op_facts facts = {#name, operand_count, rule};                                              \
    return facts;                                                                                  \
  }
#define BW_ARITHMETIC_CASE(op, name, operand_count, rule) BW_CASE(op, name, operand_count, rule, )
  switch (op) {
    BW_ARITHMETIC(BW_ARITHMETIC_CASE)
    BW_FUNCTIONS(BW_CASE)
  }
#undef BW_ARITHMETIC_CASE
#undef BW_CASE
  bw_op_facts none = {NULL, 0, BW_GIVES_SAME};
  return none;
}

BW_INLINE bool bw_is_predicate(bw_op op) { return bw_facts_of(op).rule == BW_GIVES_BOOL; }

BW_INLINE bool bw_is_shift(bw_op op) { return op == BW_LEFT_SHIFT || op == BW_RIGHT_SHIFT; }

BW_INLINE bool bw_is_bitwise(bw_op op) { return op >= BW_BITWISE_AND && op <= BW_RIGHT_SHIFT; }

/* Whether an integer operation has no result if its second operand is below 0. */
BW_INLINE bool bw_refuses_negatives(bw_op op) { return op == BW_POWER || bw_is_shift(op); }

/* Whether it is one of BW_FUNCTIONS, on floats. */
BW_INLINE bool bw_calls_function(bw_op op, bw_dtype type) {
#define BW_OR_IS(listed, ...) || op == (listed)
  return bw_is_float(type) && (false BW_FUNCTIONS(BW_OR_IS));
#undef BW_OR_IS
}

/* How an operation is done on operands of some dtypes. */
typedef struct {
  bw_op op;
  bw_dtype type; /* what the operands are converted to */
  bw_dtype result;
  bool can_fail; /* whether some operands have no result, which bw_has_no_result then tells */
} bw_operation;

/* Arithmetic within one dtype, for operands that are known to have a result. */
static inline bw_operation bw_unchecked(bw_op op, bw_dtype type) {
  bw_operation plan = {op, type, bw_is_predicate(op) ? BW_BOOL : type, false};
  return plan;
}

/* A unary operation is given its operand's dtype twice. */
bw_status bw_plan_operation(bw_operation *plan, bw_op op, int operand_count, bw_dtype a,
                            bw_dtype b);
/* Fails, and says why these integers have no result. */
bw_status bw_refuse_operands(const bw_operation *operation, int64_t a, int64_t b);
