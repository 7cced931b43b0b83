/* A time in the user's own format, by Howard Hinnant's date library. It honours weeks, zones and
 * the half of the day, which strptime would read and throw away. */
#define ONLY_C_LOCALE 1
/* After a failed read, the library converts seconds that it never set, and then discards them. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#include <sstream>
#include <string>

#include "io/rows/civil_time.h"

namespace {

using std::chrono::minutes, std::chrono::seconds;

struct parsed {
  date::fields<seconds> fields;
  std::string zone_name;
  minutes offset{0};
};

/* Returns how many bytes of the text fit the format, or -1. */
long read_start(parsed &found, const std::string &text, const std::string &format) {
  thread_local std::istringstream stream;
  stream.clear();
  stream.str(text);
  found = parsed{};
  found.fields.has_tod = true;
  date::from_stream(stream, format.c_str(), found.fields, &found.zone_name, &found.offset);
  if (stream.fail()) return -1;
  return stream.eof() ? static_cast<long>(text.size()) : static_cast<long>(stream.tellg());
}

/* Where a field such as %f stands in the format, or npos. */
size_t find_field(const std::string &format, char letter) {
  for (size_t at = format.find('%'); at != std::string::npos; at = format.find('%', at + 2))
    if (format[at + 1] == letter) return at;
  return std::string::npos;
}

/* The library has no %f, so that and its digits are taken out before it reads the rest. */
bool take_fraction(int *nanoseconds, std::string &text, std::string &format) {
  size_t field = find_field(format, 'f');
  if (field == std::string::npos) return true;
  parsed before;
  std::string start = format.substr(0, field);
  /* It would refuse an hour of %I whose %p is still to come. */
  if (size_t hour = find_field(start, 'I'); hour != std::string::npos) start[hour + 1] = 'H';
  long first = read_start(before, text, start);
  if (first < 0) return false;
  size_t count = std::min(text.find_first_not_of("0123456789", first), text.size()) - first;
  *nanoseconds = bw_nanoseconds(std::string_view(text).substr(first, count));
  text.erase(first, count);
  format.erase(field, 2);
  return count > 0;
}

/* The library's %z takes +0100, and its %Ez takes +01:00. Neither takes Z. */
void allow_any_offset(std::string &text, std::string &format) {
  size_t field = find_field(format, 'z'), sign = text.find_last_of("+-");
  if (field == std::string::npos || text.empty()) return;
  if (text.back() == 'Z')
    text.replace(text.size() - 1, 1, "+0000");
  else if (sign != std::string::npos && sign + 3 < text.size() && text[sign + 3] == ':')
    format.insert(field + 1, "E");
}

bool has_field(const std::string &format, std::string_view letters) {
  for (char letter : letters)
    if (find_field(format, letter) != std::string::npos) return true;
  return false;
}

/* A part of the date that the format lacks is that of 1 January 1970. */
bool take_date(bw_civil_time *time, const date::year_month_day &day, const std::string &format) {
  if (has_field(format, "jUVW") && !day.ok()) return false;
  if (day.year().ok()) time->year = static_cast<int>(day.year());
  if (day.month().ok()) time->month = static_cast<int>(static_cast<unsigned>(day.month()));
  if (day.day().ok()) time->day = static_cast<int>(static_cast<unsigned>(day.day()));
  bool lacks_month = has_field(format, "mDF") && !day.month().ok();
  return !lacks_month && !(has_field(format, "deDF") && !day.day().ok());
}

/* The library would take 24 for the year 24, and let a day or a week past the end of its year run
 * on into the next. So these must be found in the text as they have been understood. */
bool has_digits(const std::string &text, int number, int width) {
  char digits[16];
  snprintf(digits, sizeof digits, "%0*d", width, number);
  return text.find(digits) != std::string::npos;
}

int day_of_year(const date::year_month_day &day) {
  return (date::sys_days(day) - date::sys_days(day.year() / 1 / 1)).count() + 1;
}

/* A week belongs to the year of its Thursday. */
int year_of_week(date::sys_days day) {
  date::sys_days thursday = day - (date::weekday(day) - date::Monday) + date::days(3);
  return static_cast<int>(date::year_month_day(thursday).year());
}

bool is_as_written(const date::year_month_day &day, const std::string &text,
                   const std::string &format) {
  if (has_field(format, "YF") && !has_digits(text, static_cast<int>(day.year()), 4)) return false;
  if (has_field(format, "j") && !has_digits(text, day_of_year(day), 1)) return false;
  return !has_field(format, "G") || has_digits(text, year_of_week(day), 4);
}

bool read_all(bw_civil_time *time, std::string text, std::string format) {
  if (!take_fraction(&time->nanoseconds, text, format)) return false;
  allow_any_offset(text, format);
  parsed found;
  if (read_start(found, text, format) != static_cast<long>(text.size())) return false;
  if (!take_date(time, found.fields.ymd, format)) return false;
  time->hour = static_cast<int>(found.fields.tod.hours().count());
  time->minute = static_cast<int>(found.fields.tod.minutes().count());
  time->second = static_cast<int>(found.fields.tod.seconds().count());
  time->zone = static_cast<int>(seconds(found.offset).count());
  /* A name such as IST stands for several zones. */
  const std::string &name = found.zone_name;
  bool is_zone_known =
      name.empty() || name == "UTC" || name == "GMT" || name == "Z" || has_field(format, "zE");
  return is_zone_known && is_as_written(found.fields.ymd, text, format);
}

} // namespace

bool bw_read_by_format(bw_civil_time *time, std::string_view text, std::string_view format) {
  try {
    return read_all(time, std::string(text), std::string(format));
  } catch (const std::exception &) {
    return false;
  }
}
