#include "io/csv_number.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Most cells are up to 15 digits with a decimal mark. Those digits and their power of ten are both
 * exact in float64, so one division rounds as strtod would, and much sooner. */
static bool read_short_decimal(double *value, const char *text, size_t length, char decimal) {
  int64_t digits = 0, divisor = 0;
  size_t start = *text == '-';
  if (length - start > 15 || length == start) return false;
  for (size_t i = start; i < length; i++) {
    if (text[i] >= '0' && text[i] <= '9') {
      digits = 10 * digits + (text[i] - '0');
      divisor *= 10;
    } else if (text[i] == decimal && divisor == 0 && i > start) {
      divisor = 1;
    } else {
      return false;
    }
  }
  *value = (start ? -1.0 : 1.0) * (double)digits / (double)(divisor ? divisor : 1);
  return true;
}

static bool is_missing(const char *text, size_t length) {
  static const char *const words[] = {"NA", "N/A", "NaN", "-NaN", "null"};
  for (size_t k = 0; k < sizeof words / sizeof *words; k++)
    if (length == strlen(words[k]) && strncasecmp(text, words[k], length) == 0) return true;
  return false;
}

bw_csv_fault bw_csv_number(double *value, char *text, size_t length, char decimal,
                           locale_t c_locale) {
  *value = NAN;
  while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t')) length--;
  while (length > 0 && (*text == ' ' || *text == '\t')) text++, length--;
  if (length == 0 || read_short_decimal(value, text, length, decimal)) return BW_CSV_FINE;

  char *mark = NULL, *end;
  if (decimal != '.') {
    if (memchr(text, '.', length)) return BW_CSV_NOT_A_NUMBER;
    mark = memchr(text, decimal, length);
  }
  if (mark) *mark = '.';
  errno = 0;
  double parsed = strtod_l(text, &end, c_locale);
  if (mark) *mark = decimal;

  /* strtod also takes hexadecimal, which in a table is more likely a code than a number. */
  const char *digits = text + (*text == '-' || *text == '+');
  bool is_hexadecimal = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
  if (end != text + length || is_hexadecimal || isnan(parsed))
    return is_missing(text, length) ? BW_CSV_FINE : BW_CSV_NOT_A_NUMBER;
  *value = parsed;
  return isinf(parsed) && errno == ERANGE ? BW_CSV_OUT_OF_RANGE : BW_CSV_FINE;
}
