/* Exact arithmetic on numbers as people write them. A dtype here is float32 or float64. */
#pragma once

#include "binwise.h"

/* digits * 10^exponent */
typedef struct {
  int64_t digits;
  int exponent;
} bw_decimal;

/* The decimal with the fewest digits that `dtype` rounds to the finite `value`. */
bw_decimal bw_shortest_decimal(double value, bw_dtype dtype);

double bw_round_decimal(bw_decimal number, bw_dtype dtype);
long double bw_decimal_as_long_double(bw_decimal number);

/* (a * a_times + b * b_times) / divisor, rounded once. The three integers are below 2^32 in size,
 * and the divisor is positive. */
double bw_round_decimal_sum(bw_decimal a, int64_t a_times, bw_decimal b, int64_t b_times,
                            int64_t divisor, bw_dtype dtype);
