/* A field's text as a number. Since GCC 12, libstdc++'s from_chars is fast_float. */
#include <charconv>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <string_view>

#include "io/rows/rows.h"

namespace {

using std::string_view;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* ---- Numbers as programs write them ---- */

/* from_chars does not say whether a number is too large or rounds to 0. */
__attribute__((cold)) bw_fault read_extreme(double *value, string_view text) {
  char *copy = strndup(text.data(), text.size());
  if (!copy) return BW_NUMBER_TOO_LARGE;
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  locale_t hosts = uselocale(c_locale); /* which may have a decimal comma */
  *value = strtod(copy, nullptr);
  uselocale(hosts);
  if (c_locale) freelocale(c_locale);
  free(copy);
  return isinf(*value) ? BW_NUMBER_TOO_LARGE : BW_NO_FAULT;
}

inline bw_fault read_plain(double *value, string_view text) {
  const char *last = text.data() + text.size();
  auto [end, error] = std::from_chars(text.data(), last, *value);
  if (end != last || error == std::errc::invalid_argument) return BW_NOT_A_NUMBER;
  if (error == std::errc::result_out_of_range) return read_extreme(value, text);
  return isnan(*value) ? BW_NOT_A_NUMBER : BW_NO_FAULT;
}

/* ---- Numbers as spreadsheets show them ---- */

/* Takes the first of the marks that the text starts with, or else ends with. */
template <size_t N> bool take_prefix(string_view &text, const string_view (&marks)[N]) {
  for (string_view mark : marks) {
    if (text.substr(0, mark.size()) != mark) continue;
    text.remove_prefix(mark.size());
    return true;
  }
  return false;
}

template <size_t N> bool take_suffix(string_view &text, const string_view (&marks)[N]) {
  for (string_view mark : marks) {
    if (text.size() < mark.size() || text.substr(text.size() - mark.size()) != mark) continue;
    text.remove_suffix(mark.size());
    return true;
  }
  return false;
}

constexpr string_view MINUS[] = {"-", "\u2212"}, PLUS[] = {"+"};
constexpr string_view CURRENCIES[] = {"$", "€", "£", "¥"}, UNITS[] = {"%", "$", "€", "£", "¥"};
constexpr string_view SPACES[] = {" ", "\u00a0", "\u202f"};
/* These can mean nothing else between digits, so they need no option. */
constexpr string_view GROUP_MARKS[] = {"'", "\u2019", "\u00a0", "\u202f"};

/* Leaves the digits and the marks between them, and says whether the number is negative. */
bool take_sign_and_unit(string_view &text) {
  bool has_unit = take_prefix(text, CURRENCIES) || take_suffix(text, UNITS);
  if (has_unit && !take_prefix(text, SPACES)) take_suffix(text, SPACES);
  bool is_bracketed = text.size() > 2 && text.front() == '(' && text.back() == ')';
  if (is_bracketed) text = text.substr(1, text.size() - 2);
  bool is_negative = is_bracketed || take_prefix(text, MINUS) || take_suffix(text, MINUS);
  if (!is_negative) take_prefix(text, PLUS);
  if (!has_unit && (take_prefix(text, CURRENCIES) || take_suffix(text, UNITS)))
    take_suffix(text, SPACES);
  return is_negative;
}

/* A number rewritten as a program would write it. The exact decimal of any float64 fits. */
struct plain_text {
  char bytes[1100];
  size_t size = 0;

  string_view view() const { return {bytes, size}; }

  size_t move_digits(string_view &text) {
    size_t count = 0;
    for (; count < text.size() && is_digit(text[count]); count++) bytes[size++] = text[count];
    text.remove_prefix(count);
    return count;
  }

  bool rewrite(string_view text, bw_number_style style) {
    size = 0;
    if (text.size() >= sizeof bytes) return false;
    if (take_sign_and_unit(text)) bytes[size++] = '-';
    const string_view thousands[] = {{&style.thousands, 1}};
    bool starts_with_zero = text.substr(0, 1) == "0";
    size_t first_group = move_digits(text);
    while ((style.thousands && take_prefix(text, thousands)) || take_prefix(text, GROUP_MARKS))
      if (first_group < 1 || first_group > 3 || starts_with_zero || move_digits(text) != 3)
        return false;
    for (char c : text) {
      if (c == '.' && style.decimal != '.') return false;
      bytes[size++] = c == style.decimal ? '.' : c;
    }
    return first_group > 0 || text.substr(0, 1) != "-";
  }
};

/* Every number has a digit or is an infinity, and most other text fails at its first byte. */
bool could_be_number(string_view text) {
  if (text.empty()) return false;
  char first = static_cast<char>(text[0] | 0x20);
  return first < 'a' || first > 'z' || first == 'i';
}

__attribute__((noinline)) bw_fault read_rewritten(double *value, string_view text,
                                                  bw_number_style style) {
  plain_text plain;
  if (!could_be_number(text) || !plain.rewrite(text, style)) return BW_NOT_A_NUMBER;
  return read_plain(value, plain.view());
}

inline bw_fault read_styled(double *value, string_view text, bw_number_style style) {
  bw_fault fault = style.decimal == '.' ? read_plain(value, text) : BW_NOT_A_NUMBER;
  return fault == BW_NOT_A_NUMBER ? read_rewritten(value, text, style) : fault;
}

constexpr bw_number_style POINT = {'.', ','}, COMMA = {',', '.'};

/* For a style that leaves the decimal mark open: the one that reads this text. */
bw_fault settle_style(bw_number_style *style, string_view text) {
  double with_point, with_comma;
  bool fits_point = read_styled(&with_point, text, POINT) == BW_NO_FAULT;
  bool fits_comma = read_styled(&with_comma, text, COMMA) == BW_NO_FAULT;
  *style = fits_comma && !fits_point ? COMMA : POINT;
  return fits_point && fits_comma && with_point != with_comma ? BW_AMBIGUOUS_NUMBER : BW_NO_FAULT;
}

bool read_plain_integer(int64_t *value, string_view text) {
  const char *last = text.data() + text.size();
  auto [end, error] = std::from_chars(text.data(), last, *value);
  if (end < last && *end == '.')
    for (end++; end < last && *end == '0';) end++;
  return end == last && error == std::errc();
}

} // namespace

bw_fault bw_parse_number(double *value, const char *text, size_t length, bw_number_style style) {
  if (!style.decimal && settle_style(&style, {text, length})) return BW_AMBIGUOUS_NUMBER;
  return read_styled(value, {text, length}, style);
}

bw_fault bw_parse_integer(int64_t *value, const char *text, size_t length, bw_number_style style) {
  if (!style.decimal && settle_style(&style, {text, length})) return BW_AMBIGUOUS_NUMBER;
  if (style.decimal == '.' && read_plain_integer(value, {text, length})) return BW_NO_FAULT;
  plain_text plain;
  if (!plain.rewrite({text, length}, style)) return BW_NOT_AN_INTEGER;
  if (read_plain_integer(value, plain.view())) return BW_NO_FAULT;

  double real;
  if (read_plain(&real, plain.view()) || real != floor(real) || fabs(real) >= 1e15)
    return BW_NOT_AN_INTEGER;
  *value = static_cast<int64_t>(real);
  return BW_NO_FAULT;
}
