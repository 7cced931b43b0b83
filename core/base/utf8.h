/* Reading UTF-8 that may be ill formed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BW_ILL_FORMED = -1 };

typedef struct {
  int32_t code; /* or BW_ILL_FORMED */
  size_t bytes;
} bw_character;

static inline bool bw_is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

/* The C0 and C1 controls, and DEL. */
static inline bool bw_is_control(int32_t code) {
  return (code >= 0 && code < 0x20) || (code >= 0x7f && code < 0xa0);
}

/* The character that starts at text[i]. An ill-formed sequence counts as one character, and so does
 * each continuation byte that a well-formed one leaves over. */
static inline bw_character bw_character_at(const char *text, size_t length, size_t i) {
  static const int32_t LEAST_CODES[] = {0, 0, 0x80, 0x800, 0x10000};
  uint8_t lead = (uint8_t)text[i];
  if (lead < 0x80) return (bw_character){lead, 1};
  if (lead < 0xc0 && i > 0 && (uint8_t)text[i - 1] >= 0x80) return (bw_character){BW_ILL_FORMED, 1};

  size_t needed = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4, bytes = 1;
  int32_t code = lead & (0x7f >> needed);
  for (; bytes < needed && i + bytes < length && bw_is_continuation(text[i + bytes]); bytes++)
    code = code << 6 | (text[i + bytes] & 0x3f);
  bool is_surrogate = code >= 0xd800 && code < 0xe000;
  if (lead >= 0xc0 && lead < 0xf8 && bytes == needed && code >= LEAST_CODES[needed] &&
      code <= 0x10ffff && !is_surrogate)
    return (bw_character){code, bytes};

  while (i + bytes < length && bw_is_continuation(text[i + bytes])) bytes++;
  return (bw_character){BW_ILL_FORMED, bytes};
}

/* Copies the character that was read at `from`, or writes U+FFFD if it is ill formed. Returns the
 * end of what it wrote. */
static inline char *bw_put_character(char *at, const char *from, bw_character character) {
  if (character.code == BW_ILL_FORMED) from = "\xef\xbf\xbd", character.bytes = 3;
  *at++ = *from;
  for (size_t i = 1; i < character.bytes; i++) *at++ = from[i];
  return at;
}
