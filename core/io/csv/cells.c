#include "io/csv/cells.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/csv/dictionary.h"
#include "io/csv/number.h"

enum { UNKNOWN_CODE = -1 };

typedef struct {
  const char *text;
  size_t length;
} cell;

/* ---- A cell's text ---- */

/* Without blanks around it. False if it has doubled quotes, which only libcsv undoes. */
static inline bool find_cell(cell *found, const bw_csv_row *row, const bw_csv_column *column) {
  const char *start = row->text + row->starts[column->cell];
  const char *end = row->text + row->starts[column->cell + 1] - 1;
  if (row->has_its_quotes && *start == '"') {
    start++, end--;
    if (memchr(start, '"', (size_t)(end - start))) return false;
  }
  while (start < end && bw_csv_is_blank(end[-1])) end--;
  while (start < end && bw_csv_is_blank(*start)) start++;
  *found = (cell){start, (size_t)(end - start)};
  return true;
}

/* Text in the last cell goes on to the end of the row, as a command does in the output of ps. */
static void add_tail(cell *last, const bw_csv_row *row, const bw_csv_format *format) {
  last->length = (size_t)(row->text + row->starts[format->cells + 1] - 1 - last->text);
}

static bool is_word(cell given, const char *word) {
  return given.length == strlen(word) && strncasecmp(given.text, word, given.length) == 0;
}

static inline bool is_usual_missing(cell given) {
  if (given.length == 0) return true;
  if (given.length > 4 || !strchr("Nn-", *given.text)) return false;
  return is_word(given, "NA") || is_word(given, "N/A") || is_word(given, "NaN") ||
         is_word(given, "-NaN") || is_word(given, "null");
}

/* -999 also stands for -999.0. */
static bool is_users_missing(cell given, const bw_csv_format *format) {
  for (int k = 0; k < format->missing_count; k++) {
    const bw_value *word = &format->missing[k];
    if (word->length == given.length && memcmp(word->text, given.text, given.length) == 0)
      return true;
    double number;
    if (fabs(word->number.real) < 0x1p53 &&
        !bw_csv_number(&number, given.text, given.length, format->decimal) &&
        number == word->number.real)
      return true;
  }
  return false;
}

static inline bool is_missing(cell given, const bw_csv_format *format) {
  return is_usual_missing(given) || (format->missing_count && is_users_missing(given, format));
}

static void describe(bw_csv_problem *problem, bw_csv_fault fault, int column, cell given) {
  *problem = (bw_csv_problem){.fault = fault, .column = column};
  snprintf(problem->text, sizeof problem->text, "%.*s", (int)given.length, given.text);
}

/* ---- Values ---- */

/* Whether the cell is written as an integer, and its float64 is another one. */
static bool was_rounded(double value, cell given, char decimal) {
  const char *digit = given.text, *end = given.text + given.length;
  while (digit < end && (*digit == '-' || *digit == '+' || *digit == '0')) digit++;
  const char *after = digit;
  while (after < end && *after >= '0' && *after <= '9') after++;
  if (after < end && (*after != decimal || after + 2 != end || after[1] != '0')) return false;
  char exact[320];
  int length = snprintf(exact, sizeof exact, "%.0f", fabs(value));
  return length != after - digit || memcmp(exact, digit, (size_t)length) != 0;
}

static inline bool is_category(const bw_csv_column *column) {
  return column->type == BW_CSV_TEXT_CATEGORY || column->type == BW_CSV_INTEGER_CATEGORY;
}

static inline bw_csv_fault as_category(bw_value *category, cell given, const bw_csv_column *column,
                                       char decimal) {
  if (column->type == BW_CSV_TEXT_CATEGORY) {
    *category = (bw_value){.text = given.text, .length = given.length};
    return BW_CSV_FINE;
  }
  *category = (bw_value){.number.is_integer = true};
  return bw_csv_integer(&category->number.integer, given.text, given.length, decimal);
}

static bw_csv_fault find_code(double *code, cell given, const bw_csv_column *column, char decimal,
                              bw_csv_buffer *unknown) {
  bw_value category;
  bw_csv_fault fault = as_category(&category, given, column, decimal);
  if (fault) return fault;
  *code = (double)bw_dictionary_find(column->dictionary, &category);
  if (*code != UNKNOWN_CODE) return BW_CSV_FINE;
  bool is_kept = bw_csv_append(unknown, &given.length, sizeof given.length) &&
                 bw_csv_append(unknown, given.text, given.length);
  return is_kept ? BW_CSV_FINE : BW_CSV_OUT_OF_MEMORY;
}

static bw_csv_fault read_int64(double *slot, cell given, char decimal) {
  int64_t integer = 0;
  bw_csv_fault fault = bw_csv_integer(&integer, given.text, given.length, decimal);
  memcpy(slot, &integer, sizeof integer);
  return fault;
}

static inline bw_csv_fault convert(double *value, cell given, const bw_csv_column *column,
                                   const bw_csv_format *format, bw_csv_buffer *unknown) {
  if (is_missing(given, format)) {
    *value = NAN;
    return column->type == BW_CSV_INT64 ? BW_CSV_MISSING_INTEGER : BW_CSV_FINE;
  }
  switch (column->type) {
  case BW_CSV_NUMBER: return bw_csv_number(value, given.text, given.length, format->decimal);
  case BW_CSV_INT64: return read_int64(value, given, format->decimal);
  case BW_CSV_TIME:
    return bw_csv_time(value, given.text, given.length, format->time_format, column->date_order);
  default: return find_code(value, given, column, format->decimal, unknown);
  }
}

bw_csv_fault bw_csv_convert_row(double *values, const bw_csv_row *row, const bw_csv_format *format,
                                bw_csv_buffer *unknown, bw_csv_problem *problem,
                                bw_csv_problem *first_rounded) {
  for (int k = 0; k < format->column_count; k++) {
    const bw_csv_column *column = &format->columns[k];
    cell given;
    if (!find_cell(&given, row, column)) return BW_CSV_STRAY_QUOTE;
    if (format->has_tail && column->cell == format->cells - 1 &&
        column->type == BW_CSV_TEXT_CATEGORY)
      add_tail(&given, row, format);
    bw_csv_fault fault = convert(&values[k], given, column, format, unknown);
    if (fault) {
      describe(problem, fault, k, given);
      return fault;
    }
    if (column->type == BW_CSV_NUMBER && fabs(values[k]) >= 0x1p53 && !first_rounded->fault &&
        was_rounded(values[k], given, format->decimal))
      describe(first_rounded, BW_CSV_ROUNDED_INTEGER, k, given);
  }
  return BW_CSV_FINE;
}

bw_csv_fault bw_csv_add_unknown(double *values, int64_t rows, const bw_csv_format *format,
                                const bw_csv_buffer *unknown) {
  size_t done = 0;
  for (int64_t row = 0; row < rows && done < unknown->size; row++) {
    for (int k = 0; k < format->column_count; k++, values++) {
      const bw_csv_column *column = &format->columns[k];
      if (!is_category(column) || *values != UNKNOWN_CODE) continue;
      cell kept = {.text = unknown->bytes + done + sizeof kept.length};
      memcpy(&kept.length, unknown->bytes + done, sizeof kept.length);
      done += sizeof kept.length + kept.length;
      bw_value category;
      as_category(&category, kept, column, format->decimal);
      int64_t code;
      if (bw_dictionary_add(&code, column->dictionary, &category)) return BW_CSV_OUT_OF_MEMORY;
      *values = (double)code;
    }
  }
  return BW_CSV_FINE;
}

/* ---- Deciding ---- */

/* 1,5 and 1,234.5 are numbers that need an option or mending, so they must not pass for text. */
static bool is_meant_as_number(cell given, char decimal) {
  double number;
  if (bw_csv_number(&number, given.text, given.length, '.') != BW_CSV_NOT_A_NUMBER ||
      bw_csv_number(&number, given.text, given.length, decimal) != BW_CSV_NOT_A_NUMBER)
    return true;
  size_t end = *given.text == '-' || *given.text == '+';
  while (end < given.length && given.text[end] && strchr("0123456789.,", given.text[end])) end++;
  return end == given.length && end > 1 && memchr(given.text, ',', given.length);
}

static void decide_order(bw_csv_column *column, cell given, const char *time_format) {
  double seconds;
  bw_csv_fault fault =
      bw_csv_time(&seconds, given.text, given.length, time_format, BW_CSV_UNKNOWN_ORDER);
  if (fault != BW_CSV_AMBIGUOUS_DATE) {
    column->is_undecided = fault;
    return;
  }
  bool day_first = !bw_csv_time(&seconds, given.text, given.length, NULL, BW_CSV_DAY_FIRST);
  bool month_first = !bw_csv_time(&seconds, given.text, given.length, NULL, BW_CSV_MONTH_FIRST);
  column->is_undecided = day_first == month_first;
  if (!column->is_undecided) column->date_order = day_first ? BW_CSV_DAY_FIRST : BW_CSV_MONTH_FIRST;
}

bool bw_csv_decide_by_row(const bw_csv_row *row, const bw_csv_format *format) {
  bool any_is_left = false;
  for (int k = 0; k < format->column_count; k++) {
    bw_csv_column *column = &format->columns[k];
    if (!column->is_undecided) continue;
    cell given;
    bool has_quotes = !find_cell(&given, row, column);
    if (has_quotes || !is_missing(given, format)) {
      if (column->type != BW_CSV_TIME) {
        column->is_undecided = false;
        if (has_quotes || !is_meant_as_number(given, format->decimal))
          column->type = BW_CSV_TEXT_CATEGORY;
      } else if (!has_quotes) {
        decide_order(column, given, format->time_format);
      }
    }
    any_is_left |= column->is_undecided;
  }
  return any_is_left;
}
