/* A category in two words. Most text fits in them, so it is hashed and compared without a loop, and
 * without a further visit to memory. */
#pragma once

#include <string.h>

#include "tensor/scalar.h"

/* The last byte of a key is the length of a short text, or else one of these. */
enum { BW_LONGEST_SHORT_TEXT = 15, BW_LONG_TEXT_KEY, BW_INTEGER_KEY };

typedef union {
  char short_text[BW_LONGEST_SHORT_TEXT]; /* with zeros after it */
  struct {
    union {
      uint64_t head;
      int64_t integer;
      const char *long_text; /* which the key does not own */
    };
    uint64_t tail; /* has a long text's length before the last byte */
  };
} bw_category_key;

/* Converts to little-endian order, or back. */
BW_INLINE uint64_t bw_little_endian(uint64_t word) {
  return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

BW_INLINE uint64_t bw_key_tail(uint64_t last_byte, size_t long_length) {
  return bw_little_endian(last_byte << 56 | long_length);
}

BW_INLINE size_t bw_key_last_byte(const bw_category_key *key) {
  return bw_little_endian(key->tail) >> 56;
}

BW_INLINE bool bw_is_long_key(const bw_category_key *key) {
  return bw_key_last_byte(key) == BW_LONG_TEXT_KEY;
}

BW_INLINE bool bw_is_text_key(const bw_category_key *key) {
  return bw_key_last_byte(key) != BW_INTEGER_KEY;
}

/* The bytes of text that lie outside the key. */
BW_INLINE size_t bw_long_length(const bw_category_key *key) {
  return bw_is_long_key(key) ? bw_little_endian(key->tail) << 8 >> 8 : 0;
}

BW_INLINE uint64_t bw_word_at(const char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

/* ---- To and from values ---- */

BW_INLINE bw_category_key bw_key_of_integer(int64_t integer) {
  return (bw_category_key){.integer = integer, .tail = bw_key_tail(BW_INTEGER_KEY, 0)};
}

BW_INLINE bw_category_key bw_key_of_text(const char *text, size_t length) {
  if (length > BW_LONGEST_SHORT_TEXT)
    return (bw_category_key){.long_text = text, .tail = bw_key_tail(BW_LONG_TEXT_KEY, length)};
  bw_category_key key = {.head = 0, .tail = bw_key_tail(length, 0)};
  memcpy(key.short_text, text, length);
  return key;
}

/* The same, if eight bytes after the text can be read. It takes whole words and masks them, as a
 * branch on the length of a name is mispredicted. */
BW_INLINE bw_category_key bw_key_of_padded_text(const char *text, size_t length) {
  static const char ONES_THEN_ZEROS[32] = "\377\377\377\377\377\377\377\377"
                                          "\377\377\377\377\377\377\377\377";
  if (length > BW_LONGEST_SHORT_TEXT) return bw_key_of_text(text, length);
  const char *mask = ONES_THEN_ZEROS + 16 - length;
  uint64_t rest = bw_word_at(text + (length & 8)) & bw_word_at(mask + 8);
  return (bw_category_key){.head = bw_word_at(text) & bw_word_at(mask),
                           .tail = rest | bw_key_tail(length, 0)};
}

BW_INLINE bw_category_key bw_key_of(const bw_value *category) {
  return category->text ? bw_key_of_text(category->text, category->length)
                        : bw_key_of_integer(category->number.integer);
}

/* A short text stays where it is, in the key. */
BW_INLINE bw_value bw_value_of_key(const bw_category_key *key) {
  if (!bw_is_text_key(key)) return (bw_value){.number = bw_integer(key->integer)};
  if (bw_is_long_key(key)) return (bw_value){.text = key->long_text, .length = bw_long_length(key)};
  return (bw_value){.text = key->short_text, .length = bw_key_last_byte(key)};
}

/* ---- Comparing and hashing ---- */

BW_INLINE bool bw_are_equal_keys(const bw_category_key *a, const bw_category_key *b) {
  if (a->tail != b->tail) return false;
  return bw_is_long_key(a) ? memcmp(a->long_text, b->long_text, bw_long_length(a)) == 0
                           : a->head == b->head;
}

/* Between them, the halves of a product depend on every bit of both factors. The constants are from
 * pi, and keep a factor from being zero for any text that is UTF-8. */
BW_INLINE uint64_t bw_mix_words(uint64_t a, uint64_t b) {
  unsigned __int128 product =
      (unsigned __int128)(a ^ 0xa4093822299f31d0) * (b ^ 0xc0ac29b7c97c50dd);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* It takes sixteen bytes at a time, and the last sixteen may overlap those before them. */
static inline uint64_t bw_mix_long_text(const char *text, size_t length) {
  const char *last = text + length - 16;
  uint64_t mixed = bw_mix_words(length, 0);
  for (; text < last; text += 16)
    mixed = bw_mix_words(bw_word_at(text), bw_word_at(text + 8) ^ mixed);
  return bw_mix_words(bw_word_at(last), bw_word_at(last + 8) ^ mixed);
}

/* Its highest bits are the best. This is Fibonacci hashing, which spreads consecutive integers
 * evenly. */
BW_INLINE uint64_t bw_hash_of_key(const bw_category_key *key) {
  uint64_t word = key->head;
  if (bw_key_last_byte(key) <= BW_LONGEST_SHORT_TEXT)
    word = bw_mix_words(key->head, key->tail);
  else if (bw_is_long_key(key))
    word = bw_mix_long_text(key->long_text, bw_long_length(key));
  return word * 0x9e3779b97f4a7c15;
}
