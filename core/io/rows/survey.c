/* Finding how the fields in a sample could be read. Lua chooses the types from that. */
#include <math.h>

#include "io/rows/convert.h"
#include "io/rows/short_number.h"

/* A column with hardly a number, or a time, among so many values is not searched for more. */
enum { ENOUGH_WORDS = 1000 };

static const bw_number_style POINT = {'.', ','}, COMMA = {',', '.'};

static bool is_all_digits(bw_field field) {
  for (size_t i = 0; i < field.length; i++)
    if (field.text[i] < '0' || field.text[i] > '9') return false;
  return true;
}

static bool has_mark(bw_field field) {
  for (size_t i = 0; i < field.length; i++)
    if (field.text[i] == '.' || field.text[i] == ',') return true;
  return false;
}

static void weigh_integer(bw_evidence *evidence, double value, bw_field field,
                          bw_number_style style) {
  int64_t integer;
  bool is_huge = fabs(value) >= 0x1p53;
  bool fits = is_huge ? !bw_parse_integer(&integer, field.text, field.length, style)
                      : value == floor(value);
  evidence->integers += fits;
  evidence->huge_integers += is_huge && fits && (integer > 1LL << 53 || integer < -(1LL << 53));
  evidence->past_int64 += is_huge && !fits && bw_was_rounded(value, field, style);
  evidence->codes += field.length > 1 && *field.text == '0' && is_all_digits(field);
}

/* Says whether it is a number. A style that the user has given stands for both. */
static bool weigh_number(bw_evidence *evidence, bw_field field, bw_number_style given) {
  bw_number_style point = given.decimal ? given : POINT;
  double with_point, with_comma = 0;
  bool fits_point = bw_parse_short_number(&with_point, field, point.decimal) ||
                    !bw_parse_number(&with_point, field.text, field.length, point);
  bool is_comma_open = evidence->with_comma + 1 == evidence->values;
  bool could_differ = !given.decimal && (is_comma_open || !fits_point) && has_mark(field);
  bool fits_comma =
      could_differ ? !bw_parse_number(&with_comma, field.text, field.length, COMMA) : fits_point;
  if (!fits_point && !fits_comma) return false;
  evidence->numbers++;
  evidence->with_point += fits_point;
  evidence->with_comma += fits_comma;
  evidence->ambiguous_commas +=
      could_differ && fits_point && fits_comma && memchr(field.text, ',', field.length);
  weigh_integer(evidence, fits_point ? with_point : with_comma, field, fits_point ? point : COMMA);
  return true;
}

static void weigh_time(bw_evidence *evidence, bw_field field, const char *format) {
  double seconds;
  bw_fault fault = bw_parse_time(&seconds, field.text, field.length, format, evidence->date_order);
  evidence->times += fault != BW_NOT_A_TIME;
  evidence->ambiguous_dates += fault == BW_AMBIGUOUS_DATE;
  bool may_show_order = !fault && !format && !evidence->date_order && field.length > 4 &&
                        !is_all_digits((bw_field){field.text, 4});
  if (!may_show_order) return;
  if (bw_parse_time(&seconds, field.text, field.length, NULL, BW_DAY_FIRST))
    evidence->date_order = BW_MONTH_FIRST;
  else if (bw_parse_time(&seconds, field.text, field.length, NULL, BW_MONTH_FIRST))
    evidence->date_order = BW_DAY_FIRST;
}

static bool is_text(bw_field field, const char *word) {
  return field.length == strlen(word) && memcmp(field.text, word, field.length) == 0;
}

static void weigh(bw_evidence *evidence, bw_field field, const bw_column *column,
                  const bw_reading *reading, int64_t line) {
  evidence->filled += field.length > 0;
  if (bw_is_missing(field, reading, false)) return;
  evidence->values++;
  bool may_be_number = evidence->values - 10 * evidence->numbers < ENOUGH_WORDS;
  bool is_number = may_be_number && weigh_number(evidence, field, column->style);
  if (!is_number && evidence->values == evidence->numbers + 1) evidence->first_word_line = line;
  evidence->bools += is_text(field, "true") || is_text(field, "false");
  bool may_be_time = evidence->values - 10 * evidence->times < ENOUGH_WORDS;
  if (may_be_time && (reading->time_format || !is_number))
    weigh_time(evidence, field, reading->time_format);
}

int64_t bw_survey(bw_evidence *evidence, const bw_reading *reading, const char *text,
                  int64_t length, bool is_last) {
  const bw_splitter *splitter = reading->splitter;
  bw_rows rows = bw_new_rows(reading);
  void *state = rows.fields ? splitter->open(reading) : NULL;
  int64_t seen = state ? 0 : -1, width = reading->column_count;
  if (state) splitter->start(state, text, length, is_last);
  for (int64_t done = 0, line = 0; state && done < length; done += rows.bytes, line += rows.lines) {
    bw_problem ignored;
    bw_fault fault = splitter->next_rows(state, &rows, &ignored);
    if (rows.bytes == 0) break;
    if (fault) continue;
    for (int k = 0; k < width; k++)
      for (int i = 0; i < rows.count; i++)
        weigh(&evidence[k], rows.fields[i * width + k], &reading->columns[k], reading, line + i);
    seen += rows.count;
  }
  if (state) splitter->close(state);
  free(rows.fields);
  return seen;
}
