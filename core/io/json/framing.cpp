#include "io/json/framing.h"

#include <algorithm>

namespace {

using std::string_view;

constexpr size_t NONE = string_view::npos;

size_t skip_white_space(string_view text, size_t at) {
  return text.find_first_not_of(" \t\r\n", at);
}

/* The offset after the object that starts there. It only matches braces, and simdjson does the
 * rest. */
size_t end_of_object(string_view text, size_t at) {
  bool is_in_string = false;
  for (int64_t depth = 0; at < text.size(); at++) {
    char c = text[at];
    if (is_in_string && c == '\\') at++;
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string || (c != '{' && c != '}')) continue;
    depth += c == '{' ? 1 : -1;
    if (depth == 0) return at + 1;
  }
  return NONE;
}

/* An element takes in its comma only once something is seen to follow, and the last takes in the
 * rest of the text. So an array that is cut short has a row that does not end. */
size_t end_of_element(string_view text, size_t after_object, bool is_last, const char **damage) {
  size_t mark = skip_white_space(text, after_object);
  if (mark == NONE) return NONE;
  size_t next = skip_white_space(text, mark + 1);
  if (text[mark] == ',') return next == NONE ? NONE : mark + 1;
  if (text[mark] == ']' && next == NONE) return is_last ? text.size() : NONE;
  *damage = text[mark] == ']' ? "more text follows the array" : "an object has no comma after it";
  return NONE;
}

/* The reader guesses that rows start after line feeds, so a row takes in the end of its line. */
size_t with_line_end(string_view text, size_t end) {
  size_t next = text.find_first_not_of(" \t\r", end);
  return next != NONE && text[next] == '\n' ? next + 1 : end;
}

} // namespace

bw_fault bw_json_find_object(string_view *object, bw_rows *row, string_view text, bool is_last,
                             bw_json_framing framing, bw_problem *problem) {
  if (framing == BW_JSON_LINES) {
    bw_field line = bw_take_line(row, text.data(), static_cast<int64_t>(text.size()), is_last);
    *object = {line.text, line.length};
    return BW_NO_FAULT;
  }
  size_t start = skip_white_space(text, 0), end = text.size();
  const char *damage = nullptr;
  if (start != NONE) {
    if (text[start] != '{') damage = "a row must be an object";
    end = damage ? NONE : end_of_object(text, start);
    if (end != NONE) *object = text.substr(start, end - start);
    if (end != NONE && framing == BW_JSON_ELEMENTS)
      end = end_of_element(text, end, is_last, &damage);
  }
  if (end == NONE && is_last && !damage)
    damage = "the JSON ends too soon; the file may be truncated";
  end = end == NONE ? 0 : with_line_end(text, end);
  row->bytes = static_cast<int64_t>(end);
  row->lines = std::count(text.begin(), text.begin() + end, '\n');
  row->count = start != NONE && end > 0;
  return damage ? bw_fault_because(problem, BW_UNREADABLE, damage) : BW_NO_FAULT;
}
