/* The functions of tensor/operations.h, from CUDA's library. That misses some results that are
 * exact, such as log2(8) and 2^11, so those are found here. */
#pragma once

#include "cuda/launch.cuh"

namespace binwise {

/* a * b, or NaN if that is not exact. */
__device__ inline double exact_product(double a, double b) {
  return fma(a, b, -(a * b)) == 0 ? a * b : NAN;
}

/* base^exponent if it or its reciprocal is exact, and otherwise NaN. */
__device__ inline double exact_power(double base, double exponent) {
  constexpr double MOST_EXPONENT = 1074; /* of 2, in float64 */
  if (!(fabs(exponent) <= MOST_EXPONENT) || fabs(base) == 1 || base == 0) return NAN;
  while (exponent != rint(exponent)) {
    double root = sqrt(base);
    if (exact_product(root, root) != base) return NAN;
    base = root;
    exponent *= 2;
  }
  /* Powers of 2 are kept apart, so that nothing overflows or underflows on the way. */
  int scale;
  double factor = 2 * frexp(base, &scale), power = 1;
  for (int left = (int)fabs(exponent); left > 0; left /= 2) {
    if (left % 2) power = exact_product(power, factor);
    factor = exact_product(factor, factor);
  }
  return ldexp(exponent < 0 ? 1 / power : power, (scale - 1) * (int)exponent);
}

__device__ inline double by_library(bw_op op, double a, double b) {
#define BW_CASE(op, name, operand_count, ...)                                                      \
  case op: return name BW_OPERANDS_##operand_count(a, b);
  switch (op) {
    BW_FUNCTIONS(BW_CASE)
  default: return NAN;
  }
#undef BW_CASE
}

__device__ inline double apply_function(bw_op op, double a, double b) {
  if (op == BW_POWER) {
    double exact = b == 2 ? a * a : exact_power(a, b);
    if (!isnan(exact)) return exact;
  }
  /* The library's last rounding can carry the greatest float64 to infinity. */
  if (op == BW_HYPOT && (fabs(a) < fabs(b) * 0x1p-27 || fabs(b) < fabs(a) * 0x1p-27))
    return fmax(fabs(a), fabs(b));
  double result = by_library(op, a, b), whole = rint(result);
  bool is_near_whole = (op == BW_LOG2 || op == BW_LOG10) && fabs(result - whole) < 0x1p-40;
  return is_near_whole && exact_power(op == BW_LOG2 ? 2 : 10, whole) == a ? whole : result;
}

} // namespace binwise
