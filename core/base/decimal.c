/* Short decimals are rounded by one operation in float64. The C library rounds all others, between
 * text and floats. The text that it is given has no decimal point, and so means the same in every
 * locale. */
#include "base/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/inline.h"

/* Places from the last digit of the least float64 to the first of the greatest, and carries. */
enum { MOST_PLACES = 700 };
/* A point halfway between two floats has at most 768 significant digits. */
enum { DECIDING_DIGITS = 770 };

typedef struct {
  char text[48];
} decimal_text;

static decimal_text text_of(bw_decimal number) {
  decimal_text written;
  snprintf(written.text, sizeof written.text, "%" PRId64 "e%d", number.digits, number.exponent);
  return written;
}

static double round_text(const char *text, bw_dtype dtype) {
  return dtype == BW_FLOAT32 ? strtof(text, NULL) : strtod(text, NULL);
}

/* float64 holds these powers of ten exactly. */
enum { MOST_TENS = 22 };
static const double POWERS_OF_TEN[MOST_TENS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static double times_ten_to(double value, int tens) {
  return tens < 0 ? value / POWERS_OF_TEN[-tens] : value * POWERS_OF_TEN[tens];
}

static uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

BW_INLINE double round_decimal(bw_decimal number, bw_dtype dtype) {
  if (llabs(number.digits) < 1LL << DBL_MANT_DIG && abs(number.exponent) <= MOST_TENS) {
    double nearest = times_ten_to((double)number.digits, number.exponent);
    if (dtype != BW_FLOAT32) return nearest;
    /* Rounding a second time is wrong only from halfway between two float32 values. */
    uint64_t half = 1ULL << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    if (bits_of(nearest) % (2 * half) != half) return (float)nearest;
  }
  return round_text(text_of(number).text, dtype);
}

double bw_round_decimal(bw_decimal number, bw_dtype dtype) { return round_decimal(number, dtype); }

static bw_decimal printed_decimal(double size, int digits) {
  char text[48];
  snprintf(text, sizeof text, "%.*e", digits - 1, size);
  bw_decimal number = {0, 0};
  const char *next = text;
  for (; *next != 'e'; next++)
    if (*next >= '0' && *next <= '9') number.digits = 10 * number.digits + (*next - '0');
  number.exponent = (int)strtol(next + 1, NULL, 10) - (digits - 1);
  return number;
}

/* The exponent of the first digit, or one past MOST_TENS where the powers do not reach. */
static int leading_exponent(double size) {
  int exponent = 0;
  while (exponent < MOST_TENS && size >= POWERS_OF_TEN[exponent + 1]) exponent++;
  while (exponent > -MOST_TENS && size < times_ten_to(1, exponent)) exponent--;
  return abs(exponent) < MOST_TENS ? exponent : MOST_TENS + 1;
}

static bw_decimal nearest_decimal(double size, int leading, int digits) {
  int exponent = leading - (digits - 1);
  if (digits > DBL_DIG || leading > MOST_TENS || exponent < -MOST_TENS)
    return printed_decimal(size, digits);
  return (bw_decimal){(int64_t)rint(times_ten_to(size, -exponent)), exponent};
}

/* No two decimals of up to this many digits round to one normal float. So trying that many finds
 * any shorter decimal too, with zeros after it. */
static int digits_to_try_first(int leading, bw_dtype dtype, int most_digits) {
  if (leading > MOST_TENS) return 1;
  int digits = (int)bw_min(dtype == BW_FLOAT32 ? FLT_DIG : DBL_DIG, most_digits);
  return (int)bw_min(digits, leading + MOST_TENS + 1);
}

static bw_decimal without_trailing_zeros(bw_decimal number) {
  for (; number.digits % 10000 == 0; number.exponent += 4) number.digits /= 10000;
  for (; number.digits % 10 == 0; number.exponent++) number.digits /= 10;
  return number;
}

bool bw_find_decimal(bw_decimal *found, double value, bw_dtype dtype, int most_digits) {
  *found = (bw_decimal){0, 0};
  if (value == 0) return true;
  double size = fabs(value);
  int leading = leading_exponent(size);
  bool is_power_of_two = bits_of(size) % (1ULL << (DBL_MANT_DIG - 1)) == 0;
  for (int digits = digits_to_try_first(leading, dtype, most_digits); digits <= most_digits;
       digits++) {
    bw_decimal nearest = nearest_decimal(size, leading, digits);
    /* The gap above a power of two is twice that below, so the farther decimal may still do. */
    if (is_power_of_two && round_decimal(nearest, dtype) < size) nearest.digits++;
    if (round_decimal(nearest, dtype) != size) continue;
    *found = without_trailing_zeros(nearest);
    if (value < 0) found->digits = -found->digits;
    return true;
  }
  return false;
}

bw_decimal bw_shortest_decimal(double value, bw_dtype dtype) {
  bw_decimal shortest;
  bw_find_decimal(&shortest, value, dtype, BW_FLOAT64_DIGITS);
  return shortest;
}

/* A whole number in units of 10^exponent, as one entry for each place, the lowest first. */
typedef struct {
  int64_t places[MOST_PLACES];
  int length, exponent;
} long_decimal;

static void add_multiple(long_decimal *sum, bw_decimal term, int64_t times) {
  int place = term.exponent - sum->exponent;
  for (; term.digits != 0; term.digits /= 10, place++) {
    while (sum->length <= place) sum->places[sum->length++] = 0;
    sum->places[place] += term.digits % 10 * times;
  }
}

/* Brings each place into 0 to 9. Returns false, and leaves no number, if the sum is negative. */
static bool carry(long_decimal *sum) {
  int64_t carried = 0;
  for (int place = 0; place < sum->length; place++) {
    int64_t total = sum->places[place] + carried;
    sum->places[place] = (total % 10 + 10) % 10;
    carried = (total - sum->places[place]) / 10;
  }
  for (; carried > 0; carried /= 10) sum->places[sum->length++] = carried % 10;
  return carried == 0;
}

/* Long division, for as many digits as can decide the rounding. */
static double round_quotient(const long_decimal *dividend, int64_t divisor, bw_dtype dtype) {
  char text[DECIDING_DIGITS + 16] = "0";
  int length = 1, place = dividend->length;
  int64_t remainder = 0;
  while (place > 0 || (remainder != 0 && length <= DECIDING_DIGITS)) {
    place--;
    remainder = 10 * remainder + (place >= 0 ? dividend->places[place] : 0);
    if (length > 1 || remainder >= divisor) text[length++] = (char)('0' + remainder / divisor);
    remainder %= divisor;
  }
  /* A last digit stands for whatever is left, which breaks a tie. */
  snprintf(text + length, sizeof text - (size_t)length, "%de%d", remainder != 0,
           dividend->exponent + place - 1);
  return round_text(text, dtype);
}

double bw_round_decimal_sum(bw_decimal a, int64_t a_times, bw_decimal b, int64_t b_times,
                            int64_t divisor, bw_dtype dtype) {
  long_decimal sum;
  sum.length = 0;
  sum.exponent = a.exponent < b.exponent ? a.exponent : b.exponent;
  add_multiple(&sum, a, a_times);
  add_multiple(&sum, b, b_times);
  if (!carry(&sum)) return -bw_round_decimal_sum(a, -a_times, b, -b_times, divisor, dtype);
  return round_quotient(&sum, divisor, dtype);
}

bw_decimal_pair bw_pair_decimals(bw_decimal a, bw_decimal b) {
  return (bw_decimal_pair){a, b, strtold(text_of(a).text, NULL), strtold(text_of(b).text, NULL)};
}

static double round_long_double(long double value, bw_dtype dtype) {
  return dtype == BW_FLOAT32 ? (float)value : (double)value;
}

/* Ziv's method: an estimate with spare bits serves, unless its error could change the rounding. */
double bw_round_pair(const bw_decimal_pair *pair, int64_t a_times, int64_t b_times, int64_t divisor,
                     bw_dtype dtype) {
  long double from_a = pair->near_a * (long double)a_times;
  long double from_b = pair->near_b * (long double)b_times;
  long double estimate = (from_a + from_b) / (long double)divisor;
  long double error = 4 * LDBL_EPSILON * (fabsl(from_a) + fabsl(from_b)) / (long double)divisor;
  double greatest = round_long_double(estimate + error, dtype);
  if (round_long_double(estimate - error, dtype) == greatest) return greatest;
  return bw_round_decimal_sum(pair->a, a_times, pair->b, b_times, divisor, dtype);
}
