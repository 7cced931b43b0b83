/* The scalar meaning of each arithmetic operation, compiled by C and by CUDA. Operands are widened
 * to int64 or float64. An integer result wraps round, which bw_has_no_result tells. */
#pragma once

#include "tensor/element.h"
#include "tensor/operations.h"
#include "tensor/sum.h"

/* Remainders take the divisor's sign, in Lua as in NumPy. */
BW_INLINE int64_t bw_integer_remainder(int64_t a, int64_t b) {
  int64_t rest = b == 0 || b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

BW_INLINE double bw_real_remainder(double a, double b) {
  double rest = fmod(a, b);
  if (rest == 0) return copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

BW_INLINE int64_t bw_integer_floor_divide(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return (int64_t)((uint64_t)a * (uint64_t)b);
  /* Some CPUs divide 32 bits several times as fast as 64. */
  if ((uint64_t)(a | b) <= UINT32_MAX) return (uint32_t)a / (uint32_t)b;
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* It goes with the remainder, so 1 over 0.1 is 9, where floor(1 / 0.1) is 10. */
BW_INLINE double bw_real_floor_divide(double a, double b) {
  if (b == 0) return a / b;
  double rest = fmod(a, b);
  double quotient = rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
  return quotient == 0 ? copysign(0.0, a / b) : quotient;
}

BW_INLINE int64_t bw_integer_power(uint64_t base, uint64_t exponent) {
  uint64_t power = 1;
  for (; exponent > 0; exponent >>= 1, base *= base)
    if (exponent & 1) power *= base;
  return (int64_t)power;
}

BW_INLINE int64_t bw_apply_integer(bw_op op, int64_t a, int64_t b) {
  uint64_t wrapping_a = (uint64_t)a, wrapping_b = (uint64_t)b;
  switch (op) {
  case BW_ADD: return (int64_t)(wrapping_a + wrapping_b);
  case BW_SUBTRACT: return (int64_t)(wrapping_a - wrapping_b);
  case BW_MULTIPLY: return (int64_t)(wrapping_a * wrapping_b);
  case BW_REMAINDER: return bw_integer_remainder(a, b);
  case BW_FLOOR_DIVIDE: return bw_integer_floor_divide(a, b);
  case BW_POWER: return bw_integer_power(wrapping_a, wrapping_b);
  case BW_MINIMUM: return bw_min(a, b);
  case BW_MAXIMUM: return bw_max(a, b);
  case BW_BITWISE_AND: return a & b;
  case BW_BITWISE_OR: return a | b;
  case BW_BITWISE_XOR: return a ^ b;
  case BW_LEFT_SHIFT: return wrapping_b < 64 ? (int64_t)(wrapping_a << b) : 0;
  case BW_RIGHT_SHIFT: return a >> (wrapping_b < 64 ? b : 63);
  case BW_NEGATE: return (int64_t)(0 - wrapping_a);
  case BW_ABS: return a < 0 ? (int64_t)(0 - wrapping_a) : a;
  case BW_SIGN: return (a > 0) - (a < 0);
  default: return a;
  }
}

/* The operations that give the same in float32 as by way of float64. `f` ends the C names. */
#define BW_REAL_CASES(f)                                                                           \
  case BW_ADD: return a + b;                                                                       \
  case BW_SUBTRACT: return a - b;                                                                  \
  case BW_MULTIPLY: return a * b;                                                                  \
  case BW_DIVIDE: return a / b;                                                                    \
  case BW_MINIMUM: return ((a <= b) | (a != a)) ? a : b;                                           \
  case BW_MAXIMUM: return ((a >= b) | (a != a)) ? a : b;                                           \
  case BW_NEGATE: return -a;                                                                       \
  case BW_ABS: return fabs##f(a);                                                                  \
  case BW_SIGN: return a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a;                                    \
  case BW_FLOOR: return floor##f(a);                                                               \
  case BW_CEIL: return ceil##f(a);                                                                 \
  case BW_ROUND: return rint##f(a);                                                                \
  case BW_TRUNC: return trunc##f(a);                                                               \
  case BW_SQRT: return sqrt##f(a);

BW_INLINE double bw_apply_real(bw_op op, double a, double b) {
  switch (op) {
    BW_REAL_CASES()
  case BW_REMAINDER: return bw_real_remainder(a, b);
  case BW_FLOOR_DIVIDE: return bw_real_floor_divide(a, b);
  default: return fma(a, b, -(a * b)); /* BW_PRODUCT_ERROR */
  }
}

/* A vector holds twice as many of these. */
BW_INLINE float bw_apply_float32(bw_op op, float a, float b) {
  switch (op) {
    BW_REAL_CASES(f)
  default: return (float)bw_apply_real(op, a, b);
  }
}

BW_INLINE bw_wide bw_apply(bw_op op, bw_dtype type, bw_wide a, bw_wide b) {
  bw_wide result;
  if (bw_is_float(type))
    result.real = bw_apply_real(op, a.real, b.real);
  else
    result.integer = bw_apply_integer(op, a.integer, b.integer);
  return result;
}

/* The sum or the product of no values. */
BW_INLINE bw_wide bw_identity(bw_op op, bw_dtype type) {
  bw_wide identity = {op == BW_MULTIPLY};
  if (bw_is_float(type)) identity.real = op == BW_MULTIPLY;
  return identity;
}

/* ---- Overflow ---- */

/* What an operation that gives int64 would give in float64. */
BW_INLINE double bw_estimate_result(bw_op op, double a, double b) {
  if (op == BW_LEFT_SHIFT) return a * pow(2, b);
  return op == BW_POWER ? pow(a, b) : bw_apply_real(op, a, b);
}

/* For such an operation, and operands up to these sizes. It leaves room for their rounding. */
BW_INLINE bool bw_could_pass_int64(bw_op op, double a_size, double b_size) {
  return fabs(bw_estimate_result(op == BW_SUBTRACT ? BW_ADD : op, a_size, b_size)) >= 0x1.fp62;
}

/* A result that has wrapped is 2^64 or more from the truth, which float64 finds far more closely.
 */
#define BW_WRAPPED_GAP 0x1p62

/* For an operation that can fail, and the result that bw_apply_integer has given. The least value
 * of a signed dtype, over -1, is the one quotient that does not fit that dtype. */
BW_INLINE bool bw_has_no_result(const bw_operation *operation, int64_t a, int64_t b,
                                int64_t result) {
  bw_op op = operation->op;
  if (op == BW_FLOOR_DIVIDE)
    return b == -1 && a == INT64_MIN >> (64 - 8 * bw_size_of(operation->type));
  if (bw_refuses_negatives(op) && b < 0) return true;
  return op != BW_RIGHT_SHIFT &&
         fabs(bw_estimate_result(op, (double)a, (double)b) - (double)result) >= BW_WRAPPED_GAP;
}

/* ---- Predicates ---- */

BW_INLINE bool bw_test(bw_op op, bw_dtype type, bw_wide a, bw_wide b) {
  bool real = bw_is_float(type);
  bool a_true = real ? a.real != 0 : a.integer != 0, b_true = real ? b.real != 0 : b.integer != 0;
  switch (op) {
  case BW_EQUAL: return real ? a.real == b.real : a.integer == b.integer;
  case BW_NOT_EQUAL: return real ? a.real != b.real : a.integer != b.integer;
  case BW_LESS: return real ? a.real < b.real : a.integer < b.integer;
  case BW_LESS_EQUAL: return real ? a.real <= b.real : a.integer <= b.integer;
  case BW_AND: return a_true & b_true;
  case BW_OR: return a_true | b_true;
  case BW_NOT: return !a_true;
  case BW_IS_FINITE: return !real || ((a.real > -HUGE_VAL) & (a.real < HUGE_VAL));
  case BW_IS_INF: return real && ((a.real == -HUGE_VAL) | (a.real == HUGE_VAL));
  default: return real && a.real != a.real;
  }
}

/* What a scatter leaves in an element that held `old`. */
BW_INLINE bw_wide bw_apply_put(bw_put put, bw_dtype type, bw_wide old, bw_wide value) {
  switch (put) {
  case BW_PUT_ADD: return bw_apply(BW_ADD, type, old, value);
  case BW_PUT_MIN: return bw_apply(BW_MINIMUM, type, old, value);
  case BW_PUT_MAX: return bw_apply(BW_MAXIMUM, type, old, value);
  default: return value;
  }
}

/* ---- Reductions ---- */

/* The reduction of some of a line's elements. */
typedef struct {
  bw_wide value;
  union {
    int64_t position; /* of an argmax or argmin */
    double error;     /* of a compensated sum of floats */
  };
} bw_partial;

BW_INLINE bool bw_adds(bw_reduction reduction) { return reduction <= BW_MEAN; }

BW_INLINE bw_sum bw_sum_in(bw_partial partial) {
  bw_sum sum = {partial.value.real, partial.error};
  return sum;
}

BW_INLINE bw_partial bw_partial_sum(bw_sum sum) {
  bw_partial partial;
  partial.value.real = sum.value;
  partial.error = sum.error;
  return partial;
}

BW_INLINE bool bw_finds_position(bw_reduction reduction) {
  return reduction == BW_ARGMAX || reduction == BW_ARGMIN;
}

BW_INLINE bw_op bw_reducing_op(bw_reduction reduction) {
  if (bw_adds(reduction)) return BW_ADD;
  return reduction == BW_MIN || reduction == BW_ARGMIN ? BW_MINIMUM : BW_MAXIMUM;
}

BW_INLINE bw_partial bw_empty_partial(bw_reduction reduction, bw_dtype type) {
  bw_op op = bw_reducing_op(reduction);
  bw_partial empty;
  empty.position = op == BW_ADD ? 0 : INT64_MAX;
  if (bw_is_float(type))
    empty.value.real = op == BW_ADD ? 0 : op == BW_MINIMUM ? HUGE_VAL : -HUGE_VAL;
  else
    empty.value.integer = op == BW_ADD ? 0 : op == BW_MINIMUM ? INT64_MAX : INT64_MIN;
  return empty;
}

/* For both argmax and argmin NaN beats every number, and of equals the first wins. */
BW_INLINE bool bw_beats(bw_reduction reduction, bw_dtype type, bw_wide a, bw_wide b) {
  if (bw_is_float(type) && b.real != b.real) return false;
  return reduction == BW_ARGMAX ? !bw_test(BW_LESS_EQUAL, type, a, b)
                                : !bw_test(BW_LESS_EQUAL, type, b, a);
}

BW_INLINE bw_partial bw_join(bw_reduction reduction, bw_dtype type, bw_partial a, bw_partial b) {
  if (bw_adds(reduction) && bw_is_float(type))
    return bw_partial_sum(bw_add_sums(bw_sum_in(a), bw_sum_in(b)));
  if (!bw_finds_position(reduction)) {
    a.value = bw_apply(bw_reducing_op(reduction), type, a.value, b.value);
    return a;
  }
  if (bw_beats(reduction, type, a.value, b.value)) return a;
  return bw_beats(reduction, type, b.value, a.value) || b.position < a.position ? b : a;
}

/* Writes the result of a whole line of that length. */
BW_INLINE void bw_store_reduction(bw_dtype dtype, void *out, int64_t line, bw_reduction reduction,
                                  bw_dtype type, bw_partial total, int64_t length) {
  if (bw_finds_position(reduction))
    bw_store_integer(dtype, out, line, total.position);
  else if (reduction == BW_MEAN)
    bw_store_real(dtype, out, line, bw_divide_sum(bw_sum_in(total), (double)length));
  else if (reduction == BW_SUM && bw_is_float(type))
    bw_store_real(dtype, out, line, bw_round_sum(bw_sum_in(total)));
  else
    bw_store(dtype, out, line, type, total.value);
}

/* The least and greatest of some elements, NaN aside. */
typedef struct {
  bw_wide least, greatest;
  bool has_nan;
} bw_extremes;

BW_INLINE bw_extremes bw_no_extremes(bw_dtype type) {
  bw_extremes none = {bw_empty_partial(BW_MIN, type).value, bw_empty_partial(BW_MAX, type).value,
                      false};
  return none;
}

BW_INLINE bw_extremes bw_extremes_of(bw_dtype type, bw_wide value) {
  bw_extremes one = {value, value, bw_test(BW_IS_NAN, type, value, value)};
  return one;
}

BW_INLINE void bw_widen_extremes(bw_extremes *all, bw_dtype type, bw_extremes more) {
  if (bw_test(BW_LESS, type, more.least, all->least)) all->least = more.least;
  if (bw_test(BW_LESS, type, all->greatest, more.greatest)) all->greatest = more.greatest;
  all->has_nan = all->has_nan || more.has_nan;
}

/* ---- Exact order across dtypes ---- */

/* The sign of `integer - real`, with NaN after everything. */
BW_INLINE int bw_compare_mixed(int64_t integer, double real) {
  double rounded = (double)integer;
  if (rounded != real) return rounded > real ? 1 : -1;
  if (real == 0x1p63) return -1;
  return (integer > (int64_t)real) - (integer < (int64_t)real);
}

BW_INLINE bool bw_sorts_before(bw_dtype a_type, bw_wide a, bw_dtype b_type, bw_wide b) {
  if (bw_is_float(a_type) && bw_is_float(b_type)) return (a.real == a.real) & !(a.real >= b.real);
  if (bw_is_float(a_type)) return bw_compare_mixed(b.integer, a.real) > 0;
  if (bw_is_float(b_type)) return bw_compare_mixed(a.integer, b.real) < 0;
  return a.integer < b.integer;
}

/* How many of `count` sorted values come before x; with `right`, equal ones do too. */
BW_INLINE int64_t bw_rank(bw_dtype sorted_type, const bw_wide *sorted, int64_t count,
                          bw_dtype x_type, bw_wide x, bool right) {
  int64_t rank = 0;
  for (int64_t left = count + 1; left > 1; left -= left / 2) {
    bw_wide probe = sorted[rank + left / 2 - 1];
    bool passed = right ? !bw_sorts_before(x_type, x, sorted_type, probe)
                        : bw_sorts_before(sorted_type, probe, x_type, x);
    rank += passed * (left / 2);
  }
  return rank;
}
