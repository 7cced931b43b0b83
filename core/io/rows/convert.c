#include "io/rows/convert.h"

#include <math.h>
#include <strings.h>

#include "base/error.h"
#include "io/rows/dictionary.h"
#include "io/rows/number_runs.h"

enum { MISSING_CODE = -1 };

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
    *slot =
        column->type == BW_INTEGERS ? (bw_slot){.integer = MISSING_CODE} : (bw_slot){.real = NAN};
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

/* The rows that are being converted. A field and its slot have the same place, up to `end`. */
typedef struct {
  const bw_reading *reading;
  const bw_field *fields;
  bw_slot *slots;
  bool *missing;
  size_t width, end;
  bw_problem *problem;
} block;

static bw_fault describe(bw_fault fault, block rows, size_t at) {
  bw_field field = rows.fields[at];
  *rows.problem = (bw_problem){.fault = fault, .column = (int32_t)(at % rows.width)};
  snprintf(rows.problem->text, sizeof rows.problem->text, "%.*s", (int)field.length, field.text);
  return fault;
}

static bw_fault convert_to_numbers(block rows, size_t k, bool may_round) {
  const bw_column *column = &rows.reading->columns[k];
  bool may_be_short = column->type == BW_NUMBERS && rows.reading->missing_count == 0;
  for (size_t at = k; at < rows.end; at += rows.width) {
    if (may_be_short && rows.fields[at].length <= BW_LONGEST_SHORT_NUMBER)
      at = bw_convert_short_numbers(rows.slots, rows.fields, at, rows.end, rows.width,
                                    column->style.decimal);
    if (at >= rows.end) break;
    bw_fault fault =
        convert(&rows.slots[at], &rows.missing[at], rows.fields[at], column, rows.reading);
    bool is_allowed = fault == BW_ROUNDED_INTEGER && may_round && column->may_round;
    if (fault && !is_allowed) return describe(fault, rows, at);
  }
  return BW_NO_FAULT;
}

/* A value that waits to be added to its column's dictionary. */
typedef struct {
  bw_category_key key;
  uint32_t slot, column;
} unknown_value;

static bool keep_unknown(bw_values *values, unknown_value value) {
  return bw_append(&values->unknown, &value, sizeof value) &&
         (!bw_is_long_key(&value.key) ||
          bw_append(&values->unknown_text, value.key.long_text, bw_long_length(&value.key)));
}

/* The keys of some fields of a column that are not missing, and the places of those. */
typedef struct {
  bw_category_key keys[BW_KEY_RUN];
  uint32_t places[BW_KEY_RUN];
  int count;
} key_run;

/* Takes the fields from `at` up to `end`. `is_plain_text` is a constant, which leaves the usual
 * case a loop with no calls. */
BW_INLINE bw_fault gather_keys(key_run *restrict run, block rows, size_t at, size_t end,
                               const bw_column *column, bool is_plain_text) {
  bool is_text = is_plain_text || column->type == BW_TEXTS;
  size_t count = 0;
  for (; at < end; at += rows.width) {
    bw_field field = rows.fields[at];
    if (is_plain_text ? field.length == 0 : is_missing(field, rows.reading, is_text)) {
      rows.slots[at].integer = MISSING_CODE;
      continue;
    }
    int64_t integer = 0;
    bw_fault fault =
        is_text ? BW_NO_FAULT : bw_parse_integer(&integer, field.text, field.length, column->style);
    if (fault) return describe(fault, rows, at);
    run->keys[count] =
        is_text ? bw_key_of_padded_text(field.text, field.length) : bw_key_of_integer(integer);
    run->places[count++] = (uint32_t)at;
  }
  run->count = (int)count;
  return BW_NO_FAULT;
}

/* False if memory ran out. */
static bool write_codes(block rows, const key_run *run, size_t k, bw_values *values) {
  int32_t codes[BW_KEY_RUN];
  bool has_all =
      bw_dictionary_find(codes, rows.reading->columns[k].dictionary, run->keys, run->count);
#pragma GCC unroll 4
  for (int i = 0; i < run->count; i++) rows.slots[run->places[i]].integer = codes[i];
  uint32_t slots_before = (uint32_t)(values->slots.size / sizeof(bw_slot));
  for (int i = 0; !has_all && i < run->count; i++) {
    unknown_value value = {run->keys[i], slots_before + run->places[i], (uint32_t)k};
    if (codes[i] == BW_UNKNOWN_CODE && !keep_unknown(values, value)) return false;
  }
  return true;
}

static bw_fault convert_to_codes(block rows, size_t k, bw_values *values) {
  const bw_column *column = &rows.reading->columns[k];
  bool is_plain_text = column->type == BW_TEXTS && rows.reading->missing_count == 0;
  for (size_t at = k, end; at < rows.end; at = end) {
    end = (size_t)bw_min((int64_t)(at + BW_KEY_RUN * rows.width), (int64_t)rows.end);
    key_run run;
    bw_fault fault = is_plain_text ? gather_keys(&run, rows, at, end, column, true)
                                   : gather_keys(&run, rows, at, end, column, false);
    if (fault) return fault;
    if (!write_codes(rows, &run, k, values)) return bw_no_memory_to_read(rows.problem);
  }
  return BW_NO_FAULT;
}

bw_fault bw_convert_rows(bw_values *values, const bw_field *fields, int count,
                         const bw_reading *reading, bool may_round, bw_problem *problem) {
  size_t width = (size_t)reading->column_count, end = (size_t)count * width;
  if (!bw_reserve(&values->slots, end * sizeof(bw_slot)) || !bw_reserve(&values->missing, end))
    return bw_no_memory_to_read(problem);
  block rows = {.reading = reading,
                .fields = fields,
                .slots = (bw_slot *)(values->slots.bytes + values->slots.size),
                .missing = (bool *)values->missing.bytes + values->missing.size,
                .width = width,
                .end = end,
                .problem = problem};
  size_t unknown = values->unknown.size, unknown_text = values->unknown_text.size;
  for (size_t k = 0; k < width; k++) {
    bw_fault fault = reading->columns[k].dictionary ? convert_to_codes(rows, k, values)
                                                    : convert_to_numbers(rows, k, may_round);
    if (!fault) continue;
    values->unknown.size = unknown, values->unknown_text.size = unknown_text;
    return fault;
  }
  values->slots.size += end * sizeof(bw_slot);
  values->missing.size += end;
  return BW_NO_FAULT;
}

bw_status bw_add_unknown(bw_values *values, const bw_reading *reading) {
  const unknown_value *all = (const unknown_value *)values->unknown.bytes;
  const char *text = values->unknown_text.bytes;
  for (size_t first = 0, end = values->unknown.size / sizeof *all; first < end;) {
    const unknown_value *run = all + first;
    bw_category_key keys[BW_KEY_RUN];
    int count = 0;
    for (; first < end && count < BW_KEY_RUN && run[count].column == run->column; first++) {
      bw_category_key *key = &keys[count];
      *key = run[count++].key;
      if (bw_is_long_key(key)) key->long_text = text, text += bw_long_length(key);
    }
    int32_t codes[BW_KEY_RUN];
    BW_TRY(bw_dictionary_add_keys(codes, reading->columns[run->column].dictionary, keys, count));
    for (int i = 0; i < count; i++)
      ((bw_slot *)values->slots.bytes)[run[i].slot].integer = codes[i];
  }
  return BW_OK;
}
