/* Compensated sums, compiled by C and by CUDA. A long plain sum of values near 1e15 loses several
 * digits, because each addition rounds the same way. These keep what each addition has lost. */
#pragma once

#include <math.h>

#include "base/inline.h"

typedef struct {
  double value, error;
} bw_sum;

/* Knuth's two-sum, which finds the rounding error exactly. */
BW_INLINE bw_sum bw_add_term(bw_sum sum, double term) {
  double value = sum.value + term, term_as_added = value - sum.value;
  sum.error += (sum.value - (value - term_as_added)) + (term - term_as_added);
  sum.value = value;
  return sum;
}

BW_INLINE bw_sum bw_add_sums(bw_sum a, bw_sum b) {
  a.error += b.error;
  return bw_add_term(a, b.value);
}

/* An infinite sum has NaN as its error. */
BW_INLINE double bw_round_sum(bw_sum sum) {
  return isfinite(sum.error) ? sum.value + sum.error : sum.value;
}

/* Dividing the rounded sum would not do: three times 0.1, over 3, is not 0.1. */
BW_INLINE double bw_divide_sum(bw_sum sum, double divisor) {
  double quotient = sum.value / divisor;
  double rest = fma(-quotient, divisor, sum.value) + sum.error;
  return isfinite(rest) ? quotient + rest / divisor : quotient;
}
