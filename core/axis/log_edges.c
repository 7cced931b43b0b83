/* Bins of equal ratio. Edge i is lo * (hi/lo)^(i/bins). That is rational only where the ratio is a
 * perfect power, so those few edges are found in whole numbers, and the others by pow. */
#include <float.h>
#include <math.h>

#include "axis/edges.h"
#include "base/decimal.h"

/* rest * 2^twos * 5^fives, where neither 2 nor 5 divides `rest`. Floats and decimals both fit. */
typedef struct {
  int64_t rest;
  int twos, fives;
} factored;

static factored factor(int64_t whole, int twos, int fives) {
  for (; whole % 2 == 0; whole /= 2) twos++;
  for (; whole % 5 == 0; whole /= 5) fives++;
  return (factored){whole, twos, fives};
}

/* An end can be meant as its decimal, like 0.001, or as its bits, like 2^64. */
static factored read_end(double end, bool as_decimal) {
  if (as_decimal) {
    bw_decimal number = bw_shortest_decimal(end, BW_FLOAT64);
    return factor(number.digits, number.exponent, number.exponent);
  }
  int exponent;
  int64_t significand = (int64_t)ldexp(frexp(end, &exponent), DBL_MANT_DIG);
  return factor(significand, exponent - DBL_MANT_DIG, 0);
}

/* whole * base^power, or INT64_MAX if that is too large. */
static int64_t times_power(int64_t whole, int64_t base, int power) {
  for (; power > 0 && base > 1; power--)
    if (__builtin_mul_overflow(whole, base, &whole)) return INT64_MAX;
  return whole;
}

/* Overwrites the edge if the number is a float64, or a decimal of up to 15 digits. */
static void set_if_exact(double *edge, factored number) {
  int tens = (int)bw_min(number.twos, number.fives);
  int64_t digits =
      times_power(times_power(number.rest, 2, number.twos - tens), 5, number.fives - tens);
  int64_t significand = times_power(number.rest, 5, number.fives);
  if (digits < 1000000000000000)
    *edge = bw_round_decimal((bw_decimal){digits, tens}, BW_FLOAT64);
  else if (number.fives >= 0 && significand < (int64_t)1 << DBL_MANT_DIG)
    *edge = ldexp((double)significand, number.twos);
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
  return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* 0 if it is not whole. */
static int64_t whole_root(int64_t whole, int degree) {
  int64_t root = llround(pow((double)whole, 1.0 / degree));
  return times_power(1, root, degree) == whole ? root : 0;
}

/* If hi/lo is a perfect power of this degree, sets the edges at that many equal steps. */
static bool set_exact_steps(double *edges, int64_t bins, factored lo, factored hi, int degree) {
  int twos = hi.twos - lo.twos, fives = hi.fives - lo.fives;
  if (bins % degree != 0 || twos % degree != 0 || fives % degree != 0) return false;
  int64_t common = greatest_common_divisor(lo.rest, hi.rest);
  int64_t up = whole_root(hi.rest / common, degree), down = whole_root(lo.rest / common, degree);
  if (up == 0 || down == 0) return false;
  factored edge = lo;
  for (int step = 1; step < degree; step++) {
    edge =
        (factored){edge.rest / down * up, edge.twos + twos / degree, edge.fives + fives / degree};
    set_if_exact(&edges[step * (bins / degree)], edge);
  }
  return true;
}

static void set_exact_edges(double *edges, int64_t bins, factored lo, factored hi) {
  /* No ratio of two floats is a higher power than this one of 2. */
  int degree = (int)bw_min(bins, DBL_MAX_EXP - DBL_MIN_EXP + DBL_MANT_DIG);
  while (degree > 1 && !set_exact_steps(edges, bins, lo, hi, degree)) degree--;
}

bw_status bw_log_edges(bw_tensor *edges, double lo, double hi, int64_t bins) {
  BW_REQUIRE(lo > 0, "lo must be above 0, got %s", bw_show_real(lo).text);
  BW_REQUIRE(lo < hi && isfinite(hi), "lo must be below hi, and hi finite, got %s and %s",
             bw_show_real(lo).text, bw_show_real(hi).text);
  BW_TRY(bw_check_bin_count(bins));
  BW_LOCAL(made);
  BW_TRY(bw_empty(&made, 1, &(int64_t){bins + 1}, BW_FLOAT64, BW_CPU));

  double *values = made.data, a = log10(lo), b = log10(hi);
  for (int64_t i = 1; i < bins; i++)
    values[i] = pow(10, (a * (double)(bins - i) + b * (double)i) / (double)bins);
  values[0] = lo;
  values[bins] = hi;
  for (int lo_as_decimal = 0; lo_as_decimal <= 1; lo_as_decimal++) /* decimals have the last word */
    for (int hi_as_decimal = 0; hi_as_decimal <= 1; hi_as_decimal++)
      set_exact_edges(values, bins, read_end(lo, lo_as_decimal), read_end(hi, hi_as_decimal));

  for (int64_t i = 0; i < bins; i++)
    BW_REQUIRE(values[i] < values[i + 1],
               "%s log bins over the range {%s, %s} have no distinct edges",
               bw_show_integer(bins).text, bw_show_real(lo).text, bw_show_real(hi).text);
  return bw_give(edges, &made);
}
