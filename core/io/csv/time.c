/* A cell's text as a time. strptime reads month names and the user's own formats. Dates and clocks
 * in digits are read here: it is slow, and takes 01/02/15 for the year 1. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "io/csv/number.h"

enum { LONGEST_TIME = 127, FRACTION_DIGITS = 9 };

typedef struct {
  int year, month, day, hour, minute, second;
  int nanoseconds;
  long zone; /* seconds east of UTC */
} civil_time;

/* Each reader below takes text that ends in a NUL, and returns what is left of it, or NULL. */

static int digits_at(const char *text) {
  int count = 0;
  while (text[count] >= '0' && text[count] <= '9') count++;
  return count;
}

static const char *read_digits(int *value, const char *text, int least, int most) {
  int count = 0;
  for (*value = 0; count < most && text[count] >= '0' && text[count] <= '9'; count++)
    *value = 10 * *value + (text[count] - '0');
  return count >= least ? text + count : NULL;
}

static const char *read_after(char mark, int *value, const char *text, int least, int most) {
  return text && *text == mark ? read_digits(value, text + 1, least, most) : NULL;
}

static const char *read_fraction(civil_time *time, const char *text) {
  int count = digits_at(text);
  read_digits(&time->nanoseconds, text, 0, FRACTION_DIGITS);
  for (int place = count; place < FRACTION_DIGITS; place++) time->nanoseconds *= 10;
  return count > 0 ? text + count : NULL;
}

/* ---- Formats ---- */

/* strptime has no %f, so it is given the pieces of the format around that. */
static const char *read_by_format(civil_time *time, const char *text, const char *format) {
  char before[LONGEST_TIME + 1] = "";
  const char *fraction = strstr(format, "%f");
  if (fraction && fraction - format > LONGEST_TIME) return NULL;
  struct tm fields = {.tm_year = 70, .tm_mday = 1};
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (fraction) {
    text = strptime_l(text, memcpy(before, format, (size_t)(fraction - format)), &fields, c_locale);
    text = text ? read_fraction(time, text) : NULL;
  }
  if (text) text = strptime_l(text, fraction ? fraction + 2 : format, &fields, c_locale);
  freelocale(c_locale);
  *time =
      (civil_time){fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday,    fields.tm_hour,
                   fields.tm_min,         fields.tm_sec,     time->nanoseconds, fields.tm_gmtoff};
  return text;
}

/* ---- Dates ---- */

static bool is_date_mark(char mark) { return mark == '-' || mark == '/' || mark == '.'; }

/* 2015-01-31, 2015/1/31, 20150131, 2015-01 or 2015. */
static const char *read_year_first(civil_time *time, const char *text) {
  text = read_digits(&time->year, text, 4, 4);
  char mark = *text;
  if (digits_at(text) == 4)
    return read_digits(&time->day, read_digits(&time->month, text, 2, 2), 2, 2);
  if (!is_date_mark(mark)) return mark ? NULL : text;
  if (mark == '-' && digits_at(text + 1) == 2 && !text[3])
    return read_digits(&time->month, text + 1, 2, 2);
  return read_after(mark, &time->day, read_after(mark, &time->month, text, 1, 2), 1, 2);
}

/* 31/01/2015 or 1/31/2015. */
static const char *read_year_last(civil_time *time, const char *text, bw_csv_date_order order) {
  bool day_first = order == BW_CSV_DAY_FIRST;
  text = read_digits(day_first ? &time->day : &time->month, text, 1, 2);
  char mark = *text;
  text = read_after(mark, day_first ? &time->month : &time->day, text, 1, 2);
  return read_after(mark, &time->year, text, 4, 4);
}

static bool is_year_last(const char *text) {
  int digits = digits_at(text);
  return (digits == 1 || digits == 2) && is_date_mark(text[digits]) && digits_at(text + digits + 1);
}

static const char *read_named_month(civil_time *time, const char *text) {
  static const char *const formats[] = {"%b %d %Y", "%b %d, %Y",    "%d %b %Y",
                                        "%d-%b-%Y", "%a, %d %b %Y", "%d/%b/%Y"};
  for (size_t k = 0; k < sizeof formats / sizeof *formats; k++) {
    const char *rest = read_by_format(time, text, formats[k]);
    /* strptime would take "Jan 2015" for the 20th of January in the year 15. */
    if (rest && time->year >= 1000) return rest;
  }
  return NULL;
}

/* ---- Clocks ---- */

static const char *skip_spaces(const char *text) {
  while (*text == ' ') text++;
  return text;
}

/* 10:00, 10:00:00.25, 100000 or 10:00 PM. */
static const char *read_clock(civil_time *time, const char *text) {
  if (digits_at(text) == 6) {
    text = read_digits(&time->minute, read_digits(&time->hour, text, 2, 2), 2, 2);
    text = read_digits(&time->second, text, 2, 2);
  } else {
    text = read_after(':', &time->minute, read_digits(&time->hour, text, 1, 2), 2, 2);
    if (text && *text != ':') return text;
    text = read_after(':', &time->second, text, 2, 2);
  }
  return text && (*text == '.' || *text == ',') ? read_fraction(time, text + 1) : text;
}

static const char *read_half_of_day(civil_time *time, const char *text) {
  bool is_morning = *text == 'A' || *text == 'a', is_afternoon = *text == 'P' || *text == 'p';
  if (!is_morning && !is_afternoon) return text;
  if ((text[1] != 'M' && text[1] != 'm') || time->hour < 1 || time->hour > 12) return NULL;
  time->hour = time->hour % 12 + (is_afternoon ? 12 : 0);
  return text + 2;
}

/* Z, UTC, GMT, +01, +0100 or +01:00. */
static const char *read_zone(civil_time *time, const char *text) {
  if (*text == 'Z' || *text == 'z') return text + 1;
  if (strncmp(text, "UTC", 3) == 0 || strncmp(text, "GMT", 3) == 0) text += 3;
  if (*text != '+' && *text != '-') return text;
  int sign = *text == '-' ? -1 : 1, hours, minutes = 0;
  text = read_digits(&hours, text + 1, 2, 2);
  if (text && *text) text = read_digits(&minutes, text + (*text == ':'), 2, 2);
  time->zone = sign * (3600L * hours + 60L * minutes);
  return hours < 24 && minutes < 60 ? text : NULL;
}

static const char *read_time_of_day(civil_time *time, const char *text) {
  if (!*text) return text;
  if (!strchr("Tt ,:", *text)) return NULL;
  text = read_clock(time, skip_spaces(text + 1));
  if (text) text = read_half_of_day(time, skip_spaces(text));
  return text ? read_zone(time, skip_spaces(text)) : NULL;
}

/* ---- Seconds ---- */

static int days_in_month(int year, int month) {
  bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return month == 2 ? 28 + is_leap : 30 + (month + month / 8) % 2;
}

/* A leap second, and 24:00, are the start of what follows. */
static bool exists(const civil_time *time) {
  bool ends_day = time->hour == 24 && time->minute + time->second + time->nanoseconds == 0;
  return time->month >= 1 && time->month <= 12 && time->day >= 1 &&
         time->day <= days_in_month(time->year, time->month) && (time->hour < 24 || ends_day) &&
         time->minute < 60 && time->second <= 60;
}

/* timegm takes a lock. Years here start in March, so that a leap day is a year's last, and are
 * counted from 400 BC, so that none is negative. */
static int64_t days_since_1970(const civil_time *time) {
  enum { DAYS_TO_1970 = 865565 };
  int64_t years = time->year + 400 - (time->month < 3), months = (time->month + 9) % 12;
  int64_t leap_days = years / 4 - years / 100 + years / 400;
  return 365 * years + leap_days + (153 * months + 2) / 5 + time->day - 1 - DAYS_TO_1970;
}

static double seconds_of(const civil_time *time) {
  int64_t minutes = (days_since_1970(time) * 24 + time->hour) * 60 + time->minute;
  double whole = (double)(minutes * 60 + time->second - time->zone);
  double seconds = whole + time->nanoseconds / 1e9;
  /* Rounding must not carry a day's last instant into the next day. */
  return seconds < whole + 1 ? seconds : nextafter(seconds, whole);
}

static bw_csv_fault read_unix_time(double *seconds, const char *text, size_t length, double unit) {
  if (bw_csv_number(seconds, text, length, '.') || isinf(*seconds)) return BW_CSV_NOT_A_TIME;
  *seconds /= unit;
  return BW_CSV_FINE;
}

bw_csv_fault bw_csv_time(double *seconds, const char *text, size_t length, const char *time_format,
                         bw_csv_date_order order) {
  if (length > LONGEST_TIME) return BW_CSV_NOT_A_TIME;
  char copy[LONGEST_TIME + 1];
  *(char *)mempcpy(copy, text, length) = '\0';
  civil_time time = {.month = 1, .day = 1};
  int digits = digits_at(copy);
  const char *rest;
  if (time_format) {
    /* strptime's %s goes by the local zone. */
    if (strcmp(time_format, "%s") == 0) return read_unix_time(seconds, text, length, 1);
    rest = read_by_format(&time, copy, time_format);
  } else if (digits == 9 || digits == 10 || digits == 13) {
    return read_unix_time(seconds, text, length, digits == 13 ? 1000 : 1);
  } else {
    bool needs_order = is_year_last(copy);
    rest = digits == 4 || digits == 8 ? read_year_first(&time, copy)
           : needs_order              ? read_year_last(&time, copy, order)
                                      : read_named_month(&time, copy);
    if (rest && needs_order && order == BW_CSV_UNKNOWN_ORDER) return BW_CSV_AMBIGUOUS_DATE;
    if (rest) rest = read_time_of_day(&time, rest);
  }
  if (rest != copy + length || !exists(&time)) return BW_CSV_NOT_A_TIME;
  *seconds = seconds_of(&time);
  return BW_CSV_FINE;
}
