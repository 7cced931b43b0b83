/* Text as a field. */
#include <string.h>

#include "base/bytes.h"
#include "base/utf8.h"
#include "io/write/fields.h"

/* ---- CSV ---- */

static bool is_among(char byte, const char *bytes) { return byte && strchr(bytes, byte); }

/* Moves past any digits, and says whether there were some. */
static bool skip_digits(const char **at, const char *end) {
  const char *start = *at;
  while (*at < end && **at >= '0' && **at <= '9') ++*at;
  return *at > start;
}

static bool skip_one_of(const char **at, const char *end, const char *bytes) {
  bool is_there = *at < end && is_among(**at, bytes);
  *at += is_there;
  return is_there;
}

static bool is_signed_number(const char *at, const char *end) {
  if (!skip_one_of(&at, end, "+-")) return false;
  bool has_digits = skip_digits(&at, end);
  if (skip_one_of(&at, end, ".")) has_digits |= skip_digits(&at, end);
  if (skip_one_of(&at, end, "eE")) {
    skip_one_of(&at, end, "+-");
    has_digits &= skip_digits(&at, end);
  }
  return has_digits && at == end;
}

static bool starts_formula(const char *text, size_t length) {
  return length > 0 && is_among(text[0], "=+-@\t\r") && !is_signed_number(text, text + length);
}

/* Text that is saved to be read again also gets quotes for line ends, for what a reader might take
 * for the delimiter, and for blanks that it might trim. */
static bool needs_quotes(const char *text, size_t length, bool is_printable) {
  if (length == 0) return true;
  for (size_t i = 0; i < length; i++) {
    if (text[i] == '"' || text[i] == ',') return true;
    if (!is_printable && ((uint8_t)text[i] < ' ' || text[i] == ';' || text[i] == '|')) return true;
  }
  return !is_printable && (text[0] == ' ' || text[length - 1] == ' ');
}

char *bw_put_csv_text(char *at, const char *text, size_t length, bool is_printable) {
  bool is_quoted = needs_quotes(text, length, is_printable);
  if (is_quoted) *at++ = '"';
  if (starts_formula(text, length)) *at++ = '\'';
  for (const char *end = text + length; text < end;) {
    const char *quote = is_quoted ? memchr(text, '"', (size_t)(end - text)) : NULL;
    size_t piece = (size_t)((quote ? quote + 1 : end) - text);
    at = is_printable ? at + bw_printable(at, text, piece) : bw_put_bytes(at, text, piece);
    if (quote) *at++ = '"';
    text += piece;
  }
  if (is_quoted) *at++ = '"';
  return at;
}

/* ---- JSON ---- */

static char *put_escape(char *at, int32_t code) {
  static const char LETTERS[0xa0] = {
      ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
  static const char HEX[] = "0123456789abcdef";
  if (LETTERS[code]) return bw_put_bytes(at, (char[]){'\\', LETTERS[code]}, 2);
  return bw_put_bytes(at, (char[]){'\\', 'u', '0', '0', HEX[code / 16], HEX[code % 16]}, 6);
}

/* C1 controls are escaped too, as the text may be shown in a terminal. */
char *bw_put_json_text(char *at, const char *text, size_t length) {
  *at++ = '"';
  for (size_t i = 0; i < length;) {
    bw_character character = bw_character_at(text, length, i);
    if (bw_is_control(character.code) || character.code == '"' || character.code == '\\')
      at = put_escape(at, character.code);
    else
      at = bw_put_character(at, text + i, character);
    i += character.bytes;
  }
  *at++ = '"';
  return at;
}
