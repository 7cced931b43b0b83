#include "io/arrow/decode.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "io/rows/convert.h"
#include "io/rows/dictionary.h"
#include "io/rows/seconds.h"
#include "tensor/element.h"

/* ---- Formats ---- */

static bool is_one_of(const char *format, const char *letters) {
  return format[0] && !format[1] && strchr(letters, format[0]);
}

static bool starts_with(const char *format, const char *start) {
  return strncmp(format, start, strlen(start)) == 0;
}

/* Its format is d:PRECISION,SCALE or d:PRECISION,SCALE,BITS. */
typedef struct {
  long scale, bytes;
} decimal_format;

static decimal_format decimal_of(const char *format) {
  char *rest;
  strtol(format + 2, &rest, 10);
  long scale = strtol(rest + (*rest == ','), &rest, 10);
  return (decimal_format){scale, *rest == ',' ? strtol(rest + 1, NULL, 10) / 8 : 16};
}

bool bw_arrow_type(bw_column_type *type, const struct ArrowSchema *schema) {
  if (schema->dictionary)
    return !schema->dictionary->dictionary && bw_arrow_type(type, schema->dictionary);
  const char *format = schema->format;
  bool is_decimal = starts_with(format, "d:") && decimal_of(format).bytes <= 16;
  *type = BW_NUMBERS;
  if (is_one_of(format, "lL") || (is_decimal && decimal_of(format).scale == 0)) *type = BW_INTEGERS;
  if (is_one_of(format, "b")) *type = BW_BOOLS;
  if (starts_with(format, "td") || starts_with(format, "ts")) *type = BW_TIMES;
  if (is_one_of(format, "uUzZ") || !strcmp(format, "vu") || !strcmp(format, "vz") ||
      starts_with(format, "w:"))
    *type = BW_TEXTS;
  return *type != BW_NUMBERS || is_decimal || is_one_of(format, "ncCsSiIefg") ||
         starts_with(format, "tt") || starts_with(format, "tD");
}

/* ---- One element. `at` has the array's offset in it. ---- */

static bool bit_at(const uint8_t *bits, int64_t at) { return bits[at / 8] >> at % 8 & 1; }

BW_INLINE int64_t integer_at(char format, const void *data, int64_t at) {
  switch (format) {
  case 'c': return ((const int8_t *)data)[at];
  case 'C': return ((const uint8_t *)data)[at];
  case 's': return ((const int16_t *)data)[at];
  case 'S': return ((const uint16_t *)data)[at];
  case 'i': return ((const int32_t *)data)[at];
  case 'I': return ((const uint32_t *)data)[at];
  default: return ((const int64_t *)data)[at];
  }
}

static bw_value text_at(const char *format, const struct ArrowArray *array, int64_t at) {
  if (format[0] == 'w') {
    size_t width = strtoul(format + 2, NULL, 10);
    return (bw_value){.text = (const char *)array->buffers[1] + (size_t)at * width,
                      .length = width};
  }
  if (format[0] == 'v') { /* a view has a short string in itself, and else says where it is */
    enum { LENGTH, PREFIX, BUFFER, OFFSET, WORDS, LONGEST_INLINE = 12 };
    const int32_t *view = (const int32_t *)array->buffers[1] + WORDS * at;
    const char *text = view[LENGTH] <= LONGEST_INLINE
                           ? (const char *)&view[PREFIX]
                           : (const char *)array->buffers[2 + view[BUFFER]] + view[OFFSET];
    return (bw_value){.text = text, .length = (size_t)view[LENGTH]};
  }
  char offsets = format[0] == 'u' || format[0] == 'z' ? 'i' : 'l';
  int64_t start = integer_at(offsets, array->buffers[1], at);
  size_t length = (size_t)(integer_at(offsets, array->buffers[1], at + 1) - start);
  return (bw_value){.text = length ? (const char *)array->buffers[2] + start : "",
                    .length = length};
}

static __int128 unscaled_at(decimal_format format, const void *data, int64_t at) {
  if (format.bytes < 16) return integer_at(format.bytes == 4 ? 'i' : 'l', data, at);
  __int128 unscaled;
  memcpy(&unscaled, (const char *)data + 16 * at, sizeof unscaled);
  return unscaled;
}

/* The float64 that the same digits give in a file of text. */
static double scaled(__int128 unscaled, long scale) {
  enum { EXACT_POWERS = 22 };
  __int128 magnitude = unscaled < 0 ? -(unscaled + 1) : unscaled;
  double value = 1;
  if (magnitude < (__int128)1 << 53 && scale >= 0 && scale <= EXACT_POWERS) {
    for (long k = 0; k < scale; k++) value *= 10;
    return (double)(int64_t)unscaled / value;
  }
  const uint64_t half = 10000000000000000000ULL;
  unsigned __int128 digits = (unsigned __int128)magnitude + (unscaled < 0);
  char text[80];
  int length =
      snprintf(text, sizeof text, "%s%llu%019llue%ld", unscaled < 0 ? "-" : "",
               (unsigned long long)(digits / half), (unsigned long long)(digits % half), -scale);
  bw_parse_number(&value, text, (size_t)length, (bw_number_style){'.', 0});
  return value;
}

/* ---- Many elements ---- */

BW_INLINE void write_ticks(bw_slot *into, const int64_t *ticks, int64_t count, int64_t per_second) {
  for (int64_t i = 0; i < count; i++) {
    int64_t whole = ticks[i] / per_second, rest = ticks[i] % per_second;
    if (rest < 0) whole--, rest += per_second;
    into[i].real = bw_seconds(whole, rest * (1000000000 / per_second));
  }
}

/* Dates, times, durations and times of day all become seconds. */
static void write_seconds(bw_slot *into, const char *format, const void *data, int64_t first,
                          int64_t count) {
  char unit = format[2];
  bool is_narrow = unit == 'D' || (format[1] == 't' && (unit == 's' || unit == 'm'));
  for (int64_t i = 0; i < count; i++)
    into[i].integer =
        integer_at(is_narrow ? 'i' : 'l', data, first + i) * (unit == 'D' ? 86400 : 1);
  const int64_t *ticks = &into->integer;
  switch (unit) {
  case 'm': write_ticks(into, ticks, count, 1000); break;
  case 'u': write_ticks(into, ticks, count, 1000000); break;
  case 'n': write_ticks(into, ticks, count, 1000000000); break;
  default: write_ticks(into, ticks, count, 1);
  }
}

static bw_status write_integers(bw_slot *into, const bool *missing, const char *format,
                                const void *data, int64_t first, int64_t count) {
  decimal_format decimal = format[0] == 'd' ? decimal_of(format) : (decimal_format){0, 8};
  bool all_fit = true;
  for (int64_t i = 0; i < count; i++) {
    __int128 integer = unscaled_at(decimal, data, first + i);
    into[i].integer = (int64_t)integer;
    all_fit &= missing[i] || (format[0] == 'L' ? integer >= 0 : integer == into[i].integer);
  }
  BW_REQUIRE(all_fit, "it has an integer that does not fit int64");
  return BW_OK;
}

static void write_reals(bw_slot *into, const char *format, const void *data, int64_t first,
                        int64_t count) {
  decimal_format decimal = format[0] == 'd' ? decimal_of(format) : (decimal_format){0};
#define EACH(value)                                                                                \
  for (int64_t i = first; i < first + count; i++) into[i - first].real = (value);                  \
  break
  switch (format[0]) {
  case 'n': break;
  case 't': write_seconds(into, format, data, first, count); break;
  case 'b': EACH(bit_at(data, i));
  case 'e': EACH(bw_load_real(BW_FLOAT16, data, i));
  case 'f': EACH(((const float *)data)[i]);
  case 'g': EACH(((const double *)data)[i]);
  case 'i': EACH(((const int32_t *)data)[i]);
  case 'd': EACH(scaled(unscaled_at(decimal, data, i), decimal.scale));
  default: EACH((double)integer_at(format[0], data, i));
  }
#undef EACH
}

static bw_status write_codes_of_uint64(int32_t *codes, const bool *missing,
                                       const uint64_t *integers, int64_t count,
                                       bw_dictionary *dictionary) {
  for (int64_t i = 0; i < count; i++) {
    if (missing[i]) continue;
    char digits[24];
    bw_value text = {.text = digits, .length = (size_t)sprintf(digits, "%" PRIu64, integers[i])};
    int64_t code;
    BW_TRY(bw_dictionary_add(&code, dictionary, &text));
    codes[i] = (int32_t)code;
  }
  return BW_OK;
}

/* As in a file of text, an empty string is missing. */
static bw_status write_codes(int32_t *codes, const bool *missing, const char *format,
                             const struct ArrowArray *array, int64_t first, int64_t count,
                             bw_dictionary *dictionary) {
  for (int64_t i = 0; i < count;) {
    bw_category_key keys[BW_KEY_RUN];
    int32_t *places[BW_KEY_RUN], found[BW_KEY_RUN];
    int filled = 0;
    for (; i < count && filled < BW_KEY_RUN; i++) {
      bw_value text = missing[i] ? (bw_value){0} : text_at(format, array, first + i);
      codes[i] = -1;
      if (text.length > 0)
        keys[filled] = bw_key_of_text(text.text, text.length), places[filled++] = &codes[i];
    }
    BW_TRY(bw_dictionary_add_keys(found, dictionary, keys, filled));
    for (int k = 0; k < filled; k++) *places[k] = found[k];
  }
  return BW_OK;
}

void bw_mark_nulls(bool *missing, const struct ArrowArray *array, int64_t first, int64_t count) {
  if (array->null_count == 0 || (array->n_buffers > 0 && !array->buffers[0])) return;
  for (int64_t i = 0; i < count; i++)
    missing[i] |= array->n_buffers == 0 || !bit_at(array->buffers[0], array->offset + first + i);
}

typedef struct {
  union {
    bw_slot slot;
    int32_t code;
  } value;
  bool is_read, is_missing;
} entry;

typedef struct {
  const struct ArrowSchema *schema;
  const struct ArrowArray *array;
  bw_dictionary *dictionary;
  entry *entries;
} lookup;

/* Each entry of Arrow's dictionary is read when a row first has it, so unused ones are left out. */
BW_INLINE bw_status look_up_as(char format, void *values, bool *restrict missing, lookup from,
                               int64_t first, int64_t count) {
  const void *indexes = from.array->buffers[1];
  uint64_t length = (uint64_t)from.array->dictionary->length;
  for (int64_t i = 0; i < count; i++) {
    if (missing[i]) continue;
    int64_t index = integer_at(format, indexes, first + i);
    BW_REQUIRE((uint64_t)index < length, "it is damaged: an index lies outside its dictionary");
    entry *found = &from.entries[index];
    if (!found->is_read) {
      found->is_read = true;
      BW_TRY(bw_decode_array(&found->value, &found->is_missing, from.schema->dictionary,
                             from.array->dictionary, index, 1, from.dictionary));
    }
    if (found->is_missing) missing[i] = true;
    if (from.dictionary)
      ((int32_t *)values)[i] = found->value.code;
    else
      ((bw_slot *)values)[i] = found->value.slot;
  }
  return BW_OK;
}

static bw_status look_up(void *values, bool *missing, lookup from, int64_t first, int64_t count) {
  from.entries = calloc((size_t)from.array->dictionary->length + 1, sizeof(entry));
  if (!from.entries) return bw_out_of_memory();
  char format = from.schema->format[0];
  bw_status status = format == 'i' ? look_up_as('i', values, missing, from, first, count)
                                   : look_up_as(format, values, missing, from, first, count);
  free(from.entries);
  return status;
}

bw_status bw_decode_array(void *values, bool *missing, const struct ArrowSchema *schema,
                          const struct ArrowArray *array, int64_t first, int64_t count,
                          bw_dictionary *dictionary) {
  bw_column_type type;
  BW_REQUIRE(bw_arrow_type(&type, schema), "its type cannot be read");
  if (dictionary) type = BW_TEXTS;
  bw_mark_nulls(missing, array, first, count);
  const void *data = array->n_buffers > 1 ? array->buffers[1] : ""; /* nulls alone have none */
  int64_t at = array->offset + first;
  int32_t *codes = values;
  bw_slot *slots = values;
  if (schema->dictionary) {
    BW_TRY(look_up(values, missing, (lookup){schema, array, .dictionary = dictionary}, at, count));
  } else if (type == BW_TEXTS && schema->format[0] == 'L') {
    BW_TRY(write_codes_of_uint64(codes, missing, (const uint64_t *)data + at, count, dictionary));
  } else if (type == BW_TEXTS) {
    BW_TRY(write_codes(codes, missing, schema->format, array, at, count, dictionary));
  } else if (type == BW_INTEGERS) {
    BW_TRY(write_integers(slots, missing, schema->format, data, at, count));
  } else {
    write_reals(slots, schema->format, data, at, count);
  }

  const bool *end = missing + count;
  for (bool *next = missing; (next = memchr(next, true, (size_t)(end - next))); next++) {
    if (type == BW_TEXTS)
      codes[next - missing] = -1;
    else
      slots[next - missing] =
          type == BW_INTEGERS ? (bw_slot){.integer = 0} : (bw_slot){.real = NAN};
  }
  return BW_OK;
}
