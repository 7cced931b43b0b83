/* What the two readers of JSON share. This is C++. */
#pragma once

#include <deque>
#include <simdjson.h>
#include <string>
#include <vector>

#include "io/json/json.h"

struct bw_json {
  std::vector<bw_json_item> items;
  std::string problem;
  simdjson::ondemand::parser parser; /* which holds the text of a document's strings */
  std::deque<std::string> keys;      /* or these do */
};

/* A thread's first exception allocates, and glibc aborts if that fails. So this does it early, and
 * not when memory has run out. */
inline void bw_json_prepare_to_throw() { static_cast<void>(std::current_exception()); }

/* simdjson's token runs on to the next, and so has any white space after it. */
inline std::string_view bw_json_trimmed(std::string_view token) {
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
  return token;
}

/* simdjson reads only as far as it is asked to. This says whether that was all the text. */
inline bool bw_json_has_ended(simdjson::ondemand::document &document) {
  return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
}

/* simdjson 3.0 does not notice when its first allocation fails, but it makes up for that at a
 * second call, which otherwise does nothing. */
inline void bw_json_make_room(simdjson::ondemand::parser &parser, size_t bytes) {
  if (bytes <= parser.capacity()) return;
  for (int call = 0; call < 2; call++)
    if (parser.allocate(bytes)) throw std::bad_alloc();
}

inline const char *bw_json_reason(simdjson::error_code error) {
  switch (error) {
  case simdjson::MEMALLOC: return "out of memory";
  case simdjson::UTF8_ERROR: return "it is not UTF-8";
  case simdjson::DEPTH_ERROR: return "it is nested past the limit of 64 levels";
  case simdjson::EMPTY: return "it is empty";
  case simdjson::UNCLOSED_STRING: return "it ends inside a string, and may be truncated";
  case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
    return "it does not end with its closing bracket, and may be truncated";
  case simdjson::TRAILING_CONTENT: return "more text follows the value";
  case simdjson::UNESCAPED_CHARS:
  case simdjson::STRING_ERROR: return "a string has a control character or a bad escape";
  case simdjson::NUMBER_ERROR:
  case simdjson::INCORRECT_TYPE: return "a value is no number, string, array or object";
  default: return "a comma, colon, key or bracket is missing or misplaced, or it is truncated";
  }
}
