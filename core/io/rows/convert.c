#include "io/rows/convert.h"

#include <math.h>
#include <strings.h>

#include "base/error.h"
#include "io/rows/dictionary.h"
#include "io/rows/short_number.h"

/* The code of a value that waits to be added is FIRST_UNKNOWN, less its offset among those. */
enum { MISSING_CODE = -1, FIRST_UNKNOWN = -2 };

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

static inline bw_fault as_category(bw_value *category, bw_field field, const bw_column *column) {
  if (column->type == BW_TEXTS) {
    *category = (bw_value){.text = field.text, .length = field.length};
    return BW_NO_FAULT;
  }
  *category = (bw_value){.number.is_integer = true};
  return bw_parse_integer(&category->number.integer, field.text, field.length, column->style);
}

static bw_fault find_code(int64_t *code, bw_field field, const bw_column *column,
                          bw_buffer *unknown) {
  bw_value category;
  bw_fault fault = as_category(&category, field, column);
  if (fault) return fault;
  *code = bw_dictionary_find(column->dictionary, &category);
  if (*code >= 0) return BW_NO_FAULT;
  *code = FIRST_UNKNOWN - (int64_t)unknown->size;
  bool is_kept = bw_append(unknown, &field.length, sizeof field.length) &&
                 bw_append(unknown, field.text, field.length);
  return is_kept ? BW_NO_FAULT : BW_UNREADABLE;
}

static inline bw_fault convert(bw_slot *slot, bool *is_absent, bw_field field,
                               const bw_column *column, const bw_reading *reading,
                               bw_buffer *unknown) {
  *is_absent = is_missing(field, reading, column->type == BW_TEXTS);
  if (*is_absent) {
    if (column->dictionary || column->type == BW_INTEGERS)
      slot->integer = MISSING_CODE;
    else
      slot->real = NAN;
    return BW_NO_FAULT;
  }
  if (column->dictionary) return find_code(&slot->integer, field, column, unknown);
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

/* Converts every `width`th field for as long as they are short numbers. Returns where it stopped.
 */
static size_t convert_short_numbers(bw_slot *slots, const bw_field *fields, size_t at, size_t end,
                                    size_t width, char decimal) {
  while (at < end && fields[at].length > 0 &&
         bw_parse_short_number(&slots[at].real, fields[at], decimal))
    at += width;
  return at;
}

static bw_fault describe(bw_problem *problem, bw_fault fault, size_t column, bw_field field) {
  if (fault == BW_UNREADABLE) return bw_no_memory_to_read(problem);
  *problem = (bw_problem){.fault = fault, .column = (int32_t)column};
  snprintf(problem->text, sizeof problem->text, "%.*s", (int)field.length, field.text);
  return fault;
}

bw_fault bw_convert_rows(bw_values *values, const bw_field *fields, int count,
                         const bw_reading *reading, bool may_round, bw_problem *problem) {
  size_t width = (size_t)reading->column_count, end = (size_t)count * width;
  if (!bw_reserve(&values->slots, end * sizeof(bw_slot)) || !bw_reserve(&values->missing, end))
    return bw_no_memory_to_read(problem);
  bw_slot *slots = (bw_slot *)(values->slots.bytes + values->slots.size);
  bool *missing = (bool *)values->missing.bytes + values->missing.size;
  for (size_t k = 0; k < width; k++) {
    const bw_column *column = &reading->columns[k];
    bool may_be_short = column->type == BW_NUMBERS && reading->missing_count == 0;
    for (size_t at = k; at < end; at += width) {
      if (may_be_short)
        at = convert_short_numbers(slots, fields, at, end, width, column->style.decimal);
      if (at >= end) break;
      bw_fault fault =
          convert(&slots[at], &missing[at], fields[at], column, reading, &values->unknown);
      bool is_allowed = fault == BW_ROUNDED_INTEGER && may_round && column->may_round;
      if (fault && !is_allowed) return describe(problem, fault, k, fields[at]);
    }
  }
  values->slots.size += end * sizeof(bw_slot);
  values->missing.size += end;
  return BW_NO_FAULT;
}

bw_status bw_add_unknown(bw_values *values, const bw_reading *reading) {
  if (values->unknown.size == 0) return BW_OK;
  bw_slot *slot = (bw_slot *)values->slots.bytes;
  for (bw_slot *end = slot + values->slots.size / sizeof *slot; slot < end;) {
    for (int k = 0; k < reading->column_count; k++, slot++) {
      const bw_column *column = &reading->columns[k];
      if (!column->dictionary || slot->integer > FIRST_UNKNOWN) continue;
      const char *entry = values->unknown.bytes + (FIRST_UNKNOWN - slot->integer);
      bw_field kept = {.text = entry + sizeof kept.length};
      memcpy(&kept.length, entry, sizeof kept.length);
      bw_value category;
      as_category(&category, kept, column);
      BW_TRY(bw_dictionary_add(&slot->integer, column->dictionary, &category));
    }
  }
  return BW_OK;
}
