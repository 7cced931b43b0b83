/* Exact arithmetic on numbers as people write them. A dtype here is float32 or float64. */
#pragma once

#include "binwise.h"

/* digits * 10^exponent */
typedef struct {
  int64_t digits;
  int exponent;
} bw_decimal;

enum {
  /* A number with more significant digits was computed or measured, and not typed. */
  BW_TYPED_DIGITS = 11,
  /* Every float64 can be written with this many. */
  BW_FLOAT64_DIGITS = 17,
};

/* The decimal with the fewest digits that `dtype` rounds to the finite `value`. */
bw_decimal bw_shortest_decimal(double value, bw_dtype dtype);
/* The same, but it returns false if that has more than `most_digits`. */
bool bw_find_decimal(bw_decimal *found, double value, bw_dtype dtype, int most_digits);

double bw_round_decimal(bw_decimal number, bw_dtype dtype);

/* (a * a_times + b * b_times) / divisor, rounded once. The multiples are at most 2^53 in size, and
 * the divisor is from 1 to 2^32. */
double bw_round_decimal_sum(bw_decimal a, int64_t a_times, bw_decimal b, int64_t b_times,
                            int64_t divisor, bw_dtype dtype);

/* The same, but faster for many multiples of the same two decimals. */
typedef struct {
  bw_decimal a, b;
  long double near_a, near_b;
} bw_decimal_pair;

bw_decimal_pair bw_pair_decimals(bw_decimal a, bw_decimal b);
double bw_round_pair(const bw_decimal_pair *pair, int64_t a_times, int64_t b_times, int64_t divisor,
                     bw_dtype dtype);
