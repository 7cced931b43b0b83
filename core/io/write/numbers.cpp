/* Numbers and times as fields. */
#include <charconv>
#include <cmath>
#include <cstring>
#include <date/date.h>

#include "io/write/fields.h"

namespace {

constexpr int64_t MILLION = 1000000;
constexpr int64_t DAY = 86400, YEAR_0 = -719528 * DAY, YEAR_10000 = 2932897 * DAY;

char *put_shortest(char *at, double number, std::chars_format format) {
  return std::to_chars(at, at + BW_FIELD_BYTES, number, format).ptr;
}

/* Writes `count` digits, and then the mark if there is one. */
char *put_digits(char *at, unsigned number, int count, char mark = 0) {
  for (int i = count - 1; i >= 0; i--, number /= 10) at[i] = static_cast<char>('0' + number % 10);
  at += count;
  if (mark) *at++ = mark;
  return at;
}

/* A point and up to six digits. There must be at least one millionth. */
char *put_fraction(char *at, int64_t millionths) {
  *at++ = '.';
  at = put_digits(at, static_cast<unsigned>(millionths), 6);
  while (at[-1] == '0') at--;
  return at;
}

/* Most data has few decimals, and those are quicker to try than the shortest digits are to find. No
 * two decimals of up to 15 digits read as the same float64. */
char *put_fixed(char *at, double size) {
  int64_t millionths = size < 1e9 ? std::llrint(size * 1e6) : 0;
  if (static_cast<double>(millionths) / 1e6 != size)
    return put_shortest(at, size, std::chars_format::fixed);
  return put_fraction(bw_put_int64(at, millionths / MILLION), millionths % MILLION);
}

} // namespace

char *bw_put_int64(char *at, int64_t number) {
  return std::to_chars(at, at + BW_FIELD_BYTES, number).ptr;
}

/* The shortest digits are much quicker to find than bw_format_real's, and nearly always the same.
 * They can be fewer for a subnormal number or a power of two. From 2^53 to 1e17, it depends on
 * their number whether there is an exponent. */
char *bw_put_real(char *at, double number) {
  if (std::signbit(number)) *at++ = '-';
  double size = std::fabs(number);
  if (size <= 0x1p53) {
    auto whole = static_cast<int64_t>(size);
    if (static_cast<double>(whole) == size) return bw_put_int64(at, whole);
    if (size >= 1e-4) return put_fixed(at, size);
  }
  int exponent;
  if (std::isnormal(size) && std::frexp(size, &exponent) != 0.5 && (size < 1e-4 || size >= 1e17))
    return put_shortest(at, size, std::chars_format::scientific);
  char text[BW_REAL_TEXT_BYTES];
  bw_format_real(text, size);
  return stpcpy(at, text);
}

bool bw_has_date(double seconds) { return seconds >= YEAR_0 && seconds < YEAR_10000; }

char *bw_put_time(char *at, double seconds, bool as_date) {
  double whole = std::floor(seconds);
  date::sys_seconds time{std::chrono::seconds(static_cast<int64_t>(whole))};
  date::sys_days midnight = date::floor<date::days>(time);
  date::year_month_day day = midnight;
  at = put_digits(at, static_cast<int>(day.year()), 4, '-');
  at = put_digits(at, static_cast<unsigned>(day.month()), 2, '-');
  at = put_digits(at, static_cast<unsigned>(day.day()), 2);
  if (as_date) return at;

  *at++ = 'T';
  auto clock = static_cast<unsigned>((time - midnight).count());
  at = put_digits(at, clock / 3600, 2, ':');
  at = put_digits(at, clock / 60 % 60, 2, ':');
  at = put_digits(at, clock % 60, 2);
  /* Rounding must not carry a day's last instant into the next day. */
  int64_t millionths = std::min<int64_t>(std::llrint((seconds - whole) * 1e6), MILLION - 1);
  if (millionths > 0) at = put_fraction(at, millionths);
  *at++ = 'Z';
  return at;
}
