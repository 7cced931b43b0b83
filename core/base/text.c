/* Users' text: making it safe to show, and finding how wide a terminal shows it. */
#include <locale.h>
#include <pthread.h>
#include <wchar.h>

#include "base/inline.h"
#include "base/utf8.h"
#include "binwise.h"

/* ---- Mending ---- */

/* Controls, line separators and direction overrides, and the two characters that XML forbids. */
BW_INLINE bool is_unprintable(int32_t code) {
  return bw_is_control(code) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

BW_INLINE size_t mend(char *out, const char *text, size_t length, bool must_print) {
  char *at = out;
  for (size_t i = 0; i < length;) {
    bw_character character = bw_character_at(text, length, i);
    if (must_print && is_unprintable(character.code)) character.code = BW_ILL_FORMED;
    at = bw_put_character(at, text + i, character);
    i += character.bytes;
  }
  return (size_t)(at - out);
}

size_t bw_valid_utf8(char *out, const char *text, size_t length) {
  return mend(out, text, length, false);
}

size_t bw_printable(char *out, const char *text, size_t length) {
  return mend(out, text, length, true);
}

/* ---- Measuring ---- */

static locale_t utf8_locale;

static void find_utf8_locale(void) {
  utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* wcwidth knows only ASCII in the C locale, which is the one that most hosts are in. */
static int columns_of(int32_t code) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (code < 0x80) return 1;
  pthread_once(&once, find_utf8_locale);
  locale_t hosts = uselocale(utf8_locale);
  int columns = wcwidth(code);
  uselocale(hosts);
  return columns < 0 ? 1 : columns;
}

size_t bw_fit_text(int64_t *columns, const char *text, size_t length, int64_t most_columns) {
  size_t i = 0;
  for (*columns = 0; i < length;) {
    bw_character character = bw_character_at(text, length, i);
    int64_t wider = *columns + columns_of(character.code);
    if (wider > most_columns) break;
    *columns = wider;
    i += character.bytes;
  }
  return i;
}
