#include "io/rows/convert.h"

#include <math.h>
#include <strings.h>

#include "io/rows/codes.h"
#include "io/rows/number_runs.h"

/* ---- Missing values ---- */

static bool is_word(bw_field field, const char *word) {
  return field.length == strlen(word) && strncasecmp(field.text, word, field.length) == 0;
}

static inline bool is_missing_word(bw_field field) {
  if (field.length == 0) return true;
  if (field.length > 4 || (unsigned)(field.text[field.length - 1] - '0') < 10) return false;
  return is_word(field, "NA") || is_word(field, "N/A") || is_word(field, "#N/A") ||
         is_word(field, "NaN") || is_word(field, "-NaN") || is_word(field, "null");
}

bool bw_is_missing_word(const char *text, size_t length) {
  return is_missing_word((bw_field){text, length});
}

/* -999 also stands for -999.0. */
static bool is_users_missing(bw_field field, const bw_reading *reading) {
  for (int k = 0; k < reading->missing_count; k++) {
    const bw_value *word = &reading->missing[k];
    if (word->length == field.length && memcmp(word->text, field.text, field.length) == 0)
      return true;
    for (const char *mark = ".,"; fabs(word->number.real) < 0x1p53 && *mark; mark++) {
      double number;
      bool is_number =
          !bw_parse_number(&number, field.text, field.length, (bw_number_style){*mark, 0});
      if (is_number && number == word->number.real) return true;
    }
  }
  return false;
}

static inline bool is_missing(bw_field field, const bw_reading *reading, bool is_text) {
  if (is_text ? field.length == 0 : is_missing_word(field)) return true;
  return reading->missing_count > 0 && is_users_missing(field, reading);
}

bool bw_is_missing(bw_field field, const bw_reading *reading, bool is_text) {
  return is_missing(field, reading, is_text);
}

/* ---- Values ---- */

bool bw_was_rounded(double value, bw_field field, bw_number_style style) {
  if (fabs(value) < 0x1p53 || isinf(value)) return false;
  char exact[320];
  const char *next = exact, *end = field.text + field.length;
  snprintf(exact, sizeof exact, "%.0f", fabs(value));
  bool differs = false, is_in_fraction = false;
  for (const char *c = field.text; c < end; c++) {
    bool is_digit = *c >= '0' && *c <= '9';
    if ((*c | 0x20) == 'e' || (is_in_fraction && is_digit && *c != '0')) return false;
    is_in_fraction |= *c == (style.decimal ? style.decimal : '.');
    if (!is_digit || is_in_fraction || (*c == '0' && next == exact)) continue;
    differs |= *c != *next;
    next += *next != '\0';
  }
  return differs || *next;
}

static bw_fault read_bool(double *value, bw_field field) {
  *value = is_word(field, "true");
  return *value == 1 || is_word(field, "false") ? BW_NO_FAULT : BW_NOT_A_BOOL;
}

static inline bw_fault convert(bw_slot *slot, bool *is_absent, bw_field field,
                               const bw_column *column, const bw_reading *reading) {
  *is_absent = is_missing(field, reading, false);
  if (*is_absent) {
    *slot = column->type == BW_INTEGERS ? (bw_slot){.integer = -1} : (bw_slot){.real = NAN};
    return BW_NO_FAULT;
  }
  switch (column->type) {
  case BW_INTEGERS:
    return bw_parse_integer(&slot->integer, field.text, field.length, column->style);
  case BW_BOOLS: return read_bool(&slot->real, field);
  case BW_TIMES:
    return bw_parse_time(&slot->real, field.text, field.length, reading->time_format,
                         column->date_order);
  default: {
    bw_fault fault = bw_parse_number(&slot->real, field.text, field.length, column->style);
    bool is_huge = !fault && fabs(slot->real) >= 0x1p53;
    return is_huge && bw_was_rounded(slot->real, field, column->style) ? BW_ROUNDED_INTEGER : fault;
  }
  }
}

/* ---- Columns ---- */

static bw_fault convert_to_numbers(const bw_row_block *rows, size_t k, bool may_round) {
  const bw_column *column = &rows->reading->columns[k];
  bool may_be_short = column->type == BW_NUMBERS && rows->reading->missing_count == 0;
  for (size_t at = k; at < rows->end; at += rows->width) {
    if (may_be_short && rows->fields[at].length <= BW_LONGEST_SHORT_NUMBER)
      at = bw_convert_short_numbers(rows->slots, rows->fields, at, rows->end, rows->width,
                                    column->style.decimal);
    if (at >= rows->end) break;
    bw_fault fault =
        convert(&rows->slots[at], &rows->missing[at], rows->fields[at], column, rows->reading);
    bool is_allowed = fault == BW_ROUNDED_INTEGER && may_round && column->may_round;
    if (fault && !is_allowed) return bw_fault_at(fault, rows, at);
  }
  return BW_NO_FAULT;
}

bw_fault bw_convert_rows(bw_values *values, const bw_field *fields, int count,
                         const bw_reading *reading, bool may_round, bw_problem *problem) {
  size_t width = (size_t)reading->column_count, end = (size_t)count * width;
  if (!bw_reserve(&values->slots, end * sizeof(bw_slot)) || !bw_reserve(&values->missing, end))
    return bw_no_memory_to_read(problem);
  bw_row_block rows = {.reading = reading,
                       .fields = fields,
                       .slots = (bw_slot *)(values->slots.bytes + values->slots.size),
                       .missing = (bool *)values->missing.bytes + values->missing.size,
                       .width = width,
                       .end = end,
                       .problem = problem};
  size_t unknown = values->unknown.size, unknown_text = values->unknown_text.size;
  for (size_t k = 0; k < width; k++) {
    bw_fault fault = reading->columns[k].dictionary ? bw_convert_to_codes(&rows, k, values)
                                                    : convert_to_numbers(&rows, k, may_round);
    if (!fault) continue;
    values->unknown.size = unknown, values->unknown_text.size = unknown_text;
    return fault;
  }
  values->slots.size += end * sizeof(bw_slot);
  values->missing.size += end;
  return BW_NO_FAULT;
}
