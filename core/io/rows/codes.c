#include "io/rows/codes.h"

#include "base/error.h"
#include "io/rows/dictionary.h"

enum { MISSING_CODE = -1 };

/* ---- Values that wait ---- */

/* Any long text follows that of the value before, in a buffer of its own. */
typedef struct {
  bw_category_key key;
  uint64_t slot : 40, column : 24;
} unknown_value;

static bool keep_unknown(bw_values *values, unknown_value value) {
  return bw_append(&values->unknown, &value, sizeof value) &&
         (!bw_is_long_key(&value.key) ||
          bw_append(&values->unknown_text, value.key.long_text, bw_long_length(&value.key)));
}

bw_status bw_add_unknown(bw_values *values, const bw_reading *reading) {
  const unknown_value *all = (const unknown_value *)values->unknown.bytes;
  const char *text = values->unknown_text.bytes;
  bw_slot *slots = (bw_slot *)values->slots.bytes;
  for (size_t next = 0, end = values->unknown.size / sizeof *all; next < end;) {
    const unknown_value *run = all + next;
    bw_category_key keys[BW_KEY_RUN];
    int count = 0;
    for (; next < end && count < BW_KEY_RUN && all[next].column == run->column; next++) {
      bw_category_key *key = &keys[count++];
      *key = all[next].key;
      if (bw_is_long_key(key)) key->long_text = text, text += bw_long_length(key);
    }
    int32_t codes[BW_KEY_RUN];
    BW_TRY(bw_dictionary_add_keys(codes, reading->columns[run->column].dictionary, keys, count));
    for (int i = 0; i < count; i++) slots[run[i].slot].integer = codes[i];
  }
  return BW_OK;
}

/* ---- Looking up ---- */

/* The keys of some fields that are not missing, and the places of those in the block. */
typedef struct {
  bw_category_key keys[BW_KEY_RUN];
  uint32_t places[BW_KEY_RUN];
  int count;
} key_run;

/* Takes a column's fields from `at` up to `end`. `is_plain_text` is a constant, which leaves the
 * usual case a loop with no calls. */
BW_INLINE bw_fault gather_keys(key_run *restrict run, const bw_row_block *rows, size_t at,
                               size_t end, const bw_column *column, bool is_plain_text) {
  bool is_text = is_plain_text || column->type == BW_TEXTS;
  size_t count = 0;
  for (size_t width = rows->width; at < end; at += width) {
    bw_field field = rows->fields[at];
    if (is_plain_text ? field.length == 0 : bw_is_missing(field, rows->reading, is_text)) {
      rows->slots[at].integer = MISSING_CODE;
      continue;
    }
    if (is_text) {
      run->keys[count] = bw_key_of_padded_text(field.text, field.length);
    } else {
      int64_t integer;
      bw_fault fault = bw_parse_integer(&integer, field.text, field.length, column->style);
      if (fault) return bw_fault_at(fault, rows, at);
      run->keys[count] = bw_key_of_integer(integer);
    }
    run->places[count++] = (uint32_t)at;
  }
  run->count = (int)count;
  return BW_NO_FAULT;
}

/* False if memory ran out. */
static bool write_codes(const bw_row_block *rows, const key_run *run, size_t column,
                        bw_values *values) {
  const bw_dictionary *dictionary = rows->reading->columns[column].dictionary;
  int32_t codes[BW_KEY_RUN];
  bool has_all = bw_dictionary_find(codes, dictionary, run->keys, run->count);
  bw_slot *slots = rows->slots;
  for (int i = 0, count = run->count; i < count; i++) slots[run->places[i]].integer = codes[i];

  size_t slots_before = values->slots.size / sizeof(bw_slot);
  for (int i = 0; !has_all && i < run->count; i++) {
    if (codes[i] != BW_UNKNOWN_CODE) continue;
    if (!keep_unknown(values, (unknown_value){run->keys[i], slots_before + run->places[i], column}))
      return false;
  }
  return true;
}

bw_fault bw_convert_to_codes(const bw_row_block *rows, size_t column, bw_values *values) {
  const bw_column *wanted = &rows->reading->columns[column];
  bool is_plain_text = wanted->type == BW_TEXTS && rows->reading->missing_count == 0;
  for (size_t at = column, end; at < rows->end; at = end) {
    end = (size_t)bw_min((int64_t)(at + BW_KEY_RUN * rows->width), (int64_t)rows->end);
    key_run run;
    bw_fault fault = is_plain_text ? gather_keys(&run, rows, at, end, wanted, true)
                                   : gather_keys(&run, rows, at, end, wanted, false);
    if (fault) return fault;
    if (!write_codes(rows, &run, column, values)) return bw_no_memory_to_read(rows->problem);
  }
  return BW_NO_FAULT;
}
