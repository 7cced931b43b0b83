/* A field's text as a time, in the forms that need no format. */
#include <date/date.h>
#include <string.h>
#include <strings.h>

#include "io/rows/civil_time.h"
#include "io/rows/rows.h"
#include "io/rows/seconds.h"

namespace {

constexpr size_t LONGEST_TIME = 127;

/* Each reader below takes text that ends in a NUL, and returns what is left of it. It returns NULL
 * if the text does not fit, or was NULL itself. */

int digits_at(const char *text) {
  int count = 0;
  while (text[count] >= '0' && text[count] <= '9') count++;
  return count;
}

const char *read_digits(int *value, const char *text, int least, int most) {
  if (!text) return nullptr;
  int count = 0;
  for (*value = 0; count < most && text[count] >= '0' && text[count] <= '9'; count++)
    *value = 10 * *value + (text[count] - '0');
  return count >= least ? text + count : nullptr;
}

const char *after(char mark, const char *text) {
  return text && *text == mark ? text + 1 : nullptr;
}

const char *skip_spaces(const char *text) {
  while (text && *text == ' ') text++;
  return text;
}

/* ---- Dates ---- */

bool is_date_mark(char mark) { return mark == '-' || mark == '/' || mark == '.'; }

/* Four digits, or two. As in POSIX, 69 to 99 are in the 1900s. */
const char *read_year(bw_civil_time *time, const char *text) {
  if (!text || digits_at(text) != 2) return read_digits(&time->year, text, 4, 4);
  text = read_digits(&time->year, text, 2, 2);
  time->year += time->year >= 69 ? 1900 : 2000;
  return text;
}

/* 2015-01-31, 2015/1/31, 20150131, 2015-01 or 2015. */
const char *read_year_first(bw_civil_time *time, const char *text) {
  text = read_digits(&time->year, text, 4, 4);
  char mark = *text;
  if (digits_at(text) == 4)
    return read_digits(&time->day, read_digits(&time->month, text, 2, 2), 2, 2);
  if (!is_date_mark(mark)) return mark ? nullptr : text;
  if (mark == '-' && digits_at(text + 1) == 2 && !text[3])
    return read_digits(&time->month, text + 1, 2, 2);
  text = read_digits(&time->month, after(mark, text), 1, 2);
  return read_digits(&time->day, after(mark, text), 1, 2);
}

/* 31/01/2015, 1/31/15 or 31.01.15, but not 1.2.10, which is likelier a version. */
const char *read_year_last(bw_civil_time *time, const char *text, bw_date_order order) {
  const char *start = text;
  bool day_first = order == BW_DAY_FIRST;
  text = read_digits(day_first ? &time->day : &time->month, text, 1, 2);
  char mark = *text;
  text = after(mark, read_digits(day_first ? &time->month : &time->day, after(mark, text), 1, 2));
  if (text && mark != '/' && digits_at(text) == 2 && text - start < 6) return nullptr;
  return read_year(time, text);
}

bool is_year_last(const char *text) {
  int digits = digits_at(text);
  return (digits == 1 || digits == 2) && is_date_mark(text[digits]) && digits_at(text + digits + 1);
}

/* A whole name or its first three letters, in any case. `number` counts from 1. */
template <size_t N>
const char *read_name(int *number, const char *text, const char *const (&names)[N]) {
  for (size_t k = 0; text && k < N; k++) {
    if ((*text | 0x20) != *names[k] || strncasecmp(text, names[k], 3) != 0) continue;
    *number = static_cast<int>(k) + 1;
    size_t whole = strlen(names[k]);
    return text + (strncasecmp(text, names[k], whole) == 0 ? whole : 3);
  }
  return nullptr;
}

const char *const MONTHS[] = {"january",   "february", "march",    "april",
                              "may",       "june",     "july",     "august",
                              "september", "october",  "november", "december"};
const char *const WEEKDAYS[] = {"monday", "tuesday",  "wednesday", "thursday",
                                "friday", "saturday", "sunday"};

const char *skip_comma(const char *text) {
  return skip_spaces(text && *text == ',' ? text + 1 : text);
}

/* Jan 31 2015, January 31, 2015, 31 Jan 2015, 31-Jan-15 or 31/Jan/2015, after any weekday. */
const char *read_named_month(bw_civil_time *time, const char *text) {
  int weekday;
  if (const char *rest = read_name(&weekday, text, WEEKDAYS)) text = skip_comma(rest);
  if (digits_at(text) == 0) {
    text = skip_spaces(read_name(&time->month, text, MONTHS));
    if (!text || digits_at(text) > 2) return nullptr;
    return read_digits(&time->year, skip_comma(read_digits(&time->day, text, 1, 2)), 4, 4);
  }
  text = read_digits(&time->day, text, 1, 2);
  char mark = *text;
  if (mark != ' ' && !is_date_mark(mark)) return nullptr;
  return read_year(time, after(mark, read_name(&time->month, text + 1, MONTHS)));
}

/* ---- Clocks ---- */

const char *read_fraction(bw_civil_time *time, const char *text) {
  int count = digits_at(text);
  time->nanoseconds = bw_nanoseconds({text, static_cast<size_t>(count)});
  return count > 0 ? text + count : nullptr;
}

/* 10:00, 10:00:00.25 or 100000. */
const char *read_clock(bw_civil_time *time, const char *text) {
  if (digits_at(text) == 6) {
    text = read_digits(&time->minute, read_digits(&time->hour, text, 2, 2), 2, 2);
    text = read_digits(&time->second, text, 2, 2);
  } else {
    text = read_digits(&time->minute, after(':', read_digits(&time->hour, text, 1, 2)), 2, 2);
    if (text && *text != ':') return text;
    text = read_digits(&time->second, after(':', text), 2, 2);
  }
  return text && (*text == '.' || *text == ',') ? read_fraction(time, text + 1) : text;
}

const char *read_half_of_day(bw_civil_time *time, const char *text) {
  bool is_morning = *text == 'A' || *text == 'a', is_afternoon = *text == 'P' || *text == 'p';
  if (!is_morning && !is_afternoon) return text;
  if ((text[1] != 'M' && text[1] != 'm') || time->hour < 1 || time->hour > 12) return nullptr;
  time->hour = time->hour % 12 + (is_afternoon ? 12 : 0);
  return text + 2;
}

/* Z, UTC, GMT, +01, +0100 or +01:00. */
const char *read_zone(bw_civil_time *time, const char *text) {
  if (*text == 'Z' || *text == 'z') return text + 1;
  if (strncmp(text, "UTC", 3) == 0 || strncmp(text, "GMT", 3) == 0) text += 3;
  if (*text != '+' && *text != '-') return text;
  int sign = *text == '-' ? -1 : 1, hours, minutes = 0;
  text = read_digits(&hours, text + 1, 2, 2);
  if (text && *text) text = read_digits(&minutes, text + (*text == ':'), 2, 2);
  time->zone = sign * (3600 * hours + 60 * minutes);
  return hours < 24 && minutes < 60 ? text : nullptr;
}

const char *read_time_of_day(bw_civil_time *time, const char *text) {
  if (!text || !*text) return text;
  if (!strchr("Tt ,:", *text)) return nullptr;
  text = read_clock(time, skip_spaces(text + 1));
  if (text) text = read_half_of_day(time, skip_spaces(text));
  return text ? read_zone(time, skip_spaces(text)) : nullptr;
}

/* ---- Seconds ---- */

/* A leap second, and 24:00, are the start of what follows. */
bw_fault to_seconds(double *seconds, const bw_civil_time &time) {
  date::year_month_day day = date::year(time.year) / time.month / time.day;
  bool ends_day = time.hour == 24 && time.minute + time.second + time.nanoseconds == 0;
  if (!day.ok() || (time.hour >= 24 && !ends_day) || time.minute >= 60 || time.second > 60)
    return BW_NOT_A_TIME;
  int64_t days = date::sys_days(day).time_since_epoch().count();
  int64_t minutes = (days * 24 + time.hour) * 60 + time.minute;
  *seconds = bw_seconds(minutes * 60 + time.second - time.zone, time.nanoseconds);
  return BW_NO_FAULT;
}

bw_fault read_unix_time(double *seconds, std::string_view text, double unit) {
  if (bw_parse_number(seconds, text.data(), text.size(), {'.', 0}) || isinf(*seconds))
    return BW_NOT_A_TIME;
  *seconds /= unit;
  return BW_NO_FAULT;
}

/* The text ends at `end`, where there is a NUL. */
bw_fault read_usual_form(double *seconds, const char *text, const char *end, bw_date_order order) {
  bw_civil_time time;
  int digits = digits_at(text);
  const char *rest = digits == 4 || digits == 8 ? read_year_first(&time, text)
                     : is_year_last(text)       ? read_year_last(&time, text, order)
                                                : read_named_month(&time, text);
  return read_time_of_day(&time, rest) == end ? to_seconds(seconds, time) : BW_NOT_A_TIME;
}

bw_fault read_in_either_order(double *seconds, const char *text, const char *end) {
  double month_first;
  if (read_usual_form(&month_first, text, end, BW_MONTH_FIRST))
    return read_usual_form(seconds, text, end, BW_DAY_FIRST);
  if (read_usual_form(seconds, text, end, BW_DAY_FIRST)) *seconds = month_first;
  return *seconds == month_first ? BW_NO_FAULT : BW_AMBIGUOUS_DATE;
}

} // namespace

bw_fault bw_parse_time(double *seconds, const char *text, size_t length, const char *format,
                       bw_date_order order) {
  if (length > LONGEST_TIME) return BW_NOT_A_TIME;
  if (format && strcmp(format, "%s") == 0) return read_unix_time(seconds, {text, length}, 1);
  if (format) {
    bw_civil_time time;
    return bw_read_by_format(&time, {text, length}, format) ? to_seconds(seconds, time)
                                                            : BW_NOT_A_TIME;
  }
  char copy[LONGEST_TIME + 1];
  memcpy(copy, text, length);
  copy[length] = '\0';
  int digits = digits_at(copy);
  if (digits == 9 || digits == 10 || digits == 13)
    return read_unix_time(seconds, {text, length}, digits == 13 ? 1000 : 1);
  if (order == BW_UNKNOWN_ORDER && is_year_last(copy))
    return read_in_either_order(seconds, copy, copy + length);
  return read_usual_form(seconds, copy, copy + length, order);
}
