#include "io/rows/convert.h"

#include <math.h>
#include <strings.h>

#include "base/error.h"
#include "io/rows/dictionary.h"
#include "io/rows/short_number.h"

enum { MISSING_CODE = -1, UNKNOWN_CODE = -2 };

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
  *code = UNKNOWN_CODE;
  bool is_kept = bw_append(unknown, &field.length, sizeof field.length) &&
                 bw_append(unknown, field.text, field.length);
  return is_kept ? BW_NO_FAULT : BW_UNREADABLE;
}

static inline bw_fault convert(bw_slot *slot, bool *is_absent, bw_field field,
                               const bw_column *column, const bw_reading *reading,
                               bw_buffer *unknown) {
  bool may_be_short = column->type == BW_NUMBERS && field.length > 0 && reading->missing_count == 0;
  if (may_be_short && bw_parse_short_number(&slot->real, field, column->style.decimal))
    return BW_NO_FAULT;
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

static void describe(bw_problem *problem, bw_fault fault, int column, bw_field field) {
  *problem = (bw_problem){.fault = fault, .column = column};
  snprintf(problem->text, sizeof problem->text, "%.*s", (int)field.length, field.text);
}

bw_fault bw_convert_row(bw_values *values, const bw_field *fields, const bw_reading *reading,
                        bw_problem *problem, bw_problem *first_rounded) {
  size_t count = (size_t)reading->column_count, unknown_bytes = values->unknown.size;
  if (!bw_reserve(&values->slots, count * sizeof(bw_slot)) || !bw_reserve(&values->missing, count))
    return bw_no_memory_to_read(problem);
  bw_slot *slots = (bw_slot *)(values->slots.bytes + values->slots.size);
  bool *missing = (bool *)values->missing.bytes + values->missing.size;
  int rounded = -1;
  for (int k = 0; k < reading->column_count; k++) {
    const bw_column *column = &reading->columns[k];
    bw_fault fault = convert(&slots[k], &missing[k], fields[k], column, reading, &values->unknown);
    if (!fault) continue;
    if (fault == BW_ROUNDED_INTEGER && column->may_round) {
      rounded = rounded < 0 ? k : rounded;
      continue;
    }
    values->unknown.size = unknown_bytes;
    describe(problem, fault, k, fields[k]);
    return fault == BW_UNREADABLE ? bw_no_memory_to_read(problem) : fault;
  }
  if (rounded >= 0 && !first_rounded->fault)
    describe(first_rounded, BW_ROUNDED_INTEGER, rounded, fields[rounded]);
  values->slots.size += count * sizeof(bw_slot);
  values->missing.size += count;
  return BW_NO_FAULT;
}

bw_status bw_add_unknown(bw_values *values, const bw_reading *reading) {
  const bw_buffer *unknown = &values->unknown;
  bw_slot *slot = (bw_slot *)values->slots.bytes;
  for (size_t done = 0; done < unknown->size;) {
    for (int k = 0; k < reading->column_count; k++, slot++) {
      const bw_column *column = &reading->columns[k];
      if (!column->dictionary || slot->integer != UNKNOWN_CODE) continue;
      bw_field kept = {.text = unknown->bytes + done + sizeof kept.length};
      memcpy(&kept.length, unknown->bytes + done, sizeof kept.length);
      done += sizeof kept.length + kept.length;
      bw_value category;
      as_category(&category, kept, column);
      BW_TRY(bw_dictionary_add(&slot->integer, column->dictionary, &category));
    }
  }
  return BW_OK;
}
