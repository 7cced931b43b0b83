/* The one C++ file of the reader. Since GCC 12, libstdc++'s from_chars is fast_float. */
#include "io/csv/number.h"

#include <charconv>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <string_view>

namespace {

/* The exact decimal of any float64 is shorter. */
constexpr size_t LONGEST_COPY = 1100;

/* from_chars takes no plus sign. */
const char *after_plus(const char *text, size_t length) {
  return text + (length > 1 && text[0] == '+' && text[1] != '-');
}

/* from_chars does not say whether a number is too large or rounds to 0. */
bw_csv_fault read_extreme(double *value, const char *text, size_t length) {
  char *copy = strndup(text, length);
  if (!copy) return BW_CSV_OUT_OF_MEMORY;
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  *value = strtod_l(copy, nullptr, c_locale);
  freelocale(c_locale);
  free(copy);
  return isinf(*value) ? BW_CSV_OUT_OF_RANGE : BW_CSV_FINE;
}

bw_csv_fault read_with_point(double *value, const char *text, size_t length) {
  auto [end, error] = std::from_chars(after_plus(text, length), text + length, *value);
  if (end != text + length || error == std::errc::invalid_argument) return BW_CSV_NOT_A_NUMBER;
  if (error == std::errc::result_out_of_range) return read_extreme(value, text, length);
  return isnan(*value) ? BW_CSV_NOT_A_NUMBER : BW_CSV_FINE;
}

/* Tables that are copied from a page have U+2212 for their minus sign. */
constexpr std::string_view MINUS_SIGN = "\u2212";

bool starts_with_minus_sign(const char *text, size_t length) {
  return std::string_view(text, length).substr(0, MINUS_SIGN.size()) == MINUS_SIGN;
}

} // namespace

bw_csv_fault bw_csv_number(double *value, const char *text, size_t length, char decimal) {
  bool has_minus_sign = starts_with_minus_sign(text, length);
  if (decimal == '.' && !has_minus_sign) return read_with_point(value, text, length);
  if (length > LONGEST_COPY || (decimal != '.' && memchr(text, '.', length)))
    return BW_CSV_NOT_A_NUMBER;
  char copy[LONGEST_COPY];
  for (size_t i = 0; i < length; i++) copy[i] = text[i] == decimal ? '.' : text[i];
  size_t start = has_minus_sign ? MINUS_SIGN.size() - 1 : 0;
  if (has_minus_sign) copy[start] = '-';
  return read_with_point(value, copy + start, length - start);
}

bw_csv_fault bw_csv_integer(int64_t *value, const char *text, size_t length, char decimal) {
  const char *last = text + length;
  auto [end, error] = std::from_chars(after_plus(text, length), last, *value);
  if (end < last && *end == decimal)
    for (end++; end < last && *end == '0';) end++;
  if (end == last && error == std::errc()) return BW_CSV_FINE;

  double real;
  if (bw_csv_number(&real, text, length, decimal) || real != floor(real) || fabs(real) >= 1e15)
    return BW_CSV_NOT_AN_INTEGER;
  *value = static_cast<int64_t>(real);
  return BW_CSV_FINE;
}
