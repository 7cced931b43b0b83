#include "metrics/labels.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/utf8.h"
#include "metrics/digits.h"
#include "metrics/state.h"
#include "tensor/scalar.h"

int bw_count_labels(const char *list, size_t bytes) {
  int count = 0;
  for (const char *end = list + bytes; list < end; count++) {
    const char *stop = memchr(list, BW_LABEL_END, (size_t)(end - list));
    if (!stop || stop - list > BW_MOST_LABEL_BYTES || count == BW_MOST_LABELS) return -1;
    list = stop + 1;
  }
  return count;
}

/* ---- Labels. Each of these returns where it has ended, or NULL if the label is bad. ---- */

/* A number gets the text that people would write, so 200 and "200" are one value. */
static char *put_number(char *at, const bw_scalar *number) {
  double real = bw_nearest_real(number);
  if (!isfinite(real)) return NULL;
  if (number->is_integer) return bw_put_integer(at, number->integer);
  if (bw_is_exact_integer(real)) return bw_put_integer(at, (int64_t)real);
  bw_format_real(at, real);
  return at + strlen(at);
}

static char *put_unchecked(char *at, const bw_value *label) {
  return label->length <= BW_MOST_LABEL_BYTES ? bw_put_bytes(at, label->text, label->length) : NULL;
}

/* Prometheus refuses a whole scrape for one label that is not UTF-8. */
static char *put_checked(char *at, const bw_value *label) {
  for (size_t i = 0; i < label->length && i < BW_MOST_LABEL_BYTES;) {
    bw_character character = bw_character_at(label->text, label->length, i);
    if (character.code == BW_ILL_FORMED) return NULL;
    i += character.bytes;
  }
  return put_unchecked(at, label);
}

static char *put_cleaned(char *at, const bw_value *label) {
  const char *limit = at + BW_MOST_LABEL_BYTES;
  for (size_t i = 0; i < label->length;) {
    bw_character character = bw_character_at(label->text, label->length, i);
    if (character.code != BW_ILL_FORMED && !bw_is_control(character.code)) {
      if (character.bytes > (size_t)(limit - at)) break;
      at = bw_put_bytes(at, label->text + i, character.bytes);
    }
    i += character.bytes;
  }
  return at;
}

/* ---- Keys ---- */

BW_INLINE int write_key(char *key, const bw_value *labels, int count,
                        char *put_text(char *, const bw_value *)) {
  char *at = key;
  for (int i = 0; i < count; i++) {
    at = labels[i].text ? put_text(at, &labels[i]) : put_number(at, &labels[i].number);
    if (!at) return -1;
    *at++ = (char)BW_LABEL_END;
  }
  return (int)(at - key);
}

int bw_write_unchecked_key(char *key, const bw_value *labels, int count) {
  return write_key(key, labels, count, put_unchecked);
}

int bw_write_key(char *key, const bw_recorder *recorder, const bw_value *labels, int count) {
  if (count != recorder->metric->label_count) return -1;
  return write_key(key, labels, count, recorder->cleans_labels ? put_cleaned : put_checked);
}
