/* A whole document, as a flat list of items from which Lua builds its tables. */
#include "io/json/document.h"

#include <cmath>

namespace {

using namespace simdjson;

constexpr size_t DIGITS_OF_2_TO_53 = 16;

struct past_limit {
  std::string problem;
};

struct lister {
  std::vector<bw_json_item> &items;
  const bw_json_limits &limits;
  int64_t containers = 0;

  bw_json_item &add(bw_json_kind kind) {
    if (kind >= BW_JSON_STRING && ++containers > limits.containers)
      throw past_limit{"the JSON is past the limit of " + std::to_string(limits.containers) +
                       " arrays, objects and strings"};
    return items.emplace_back(bw_json_item{kind, 0, {}});
  }

  void add_string(std::string_view text) {
    bw_json_item &item = add(BW_JSON_STRING);
    item.length = static_cast<uint32_t>(text.size());
    item.text = text.data();
  }

  void count_member(size_t container) {
    if (++items[container].length > limits.array_length)
      throw past_limit{"the JSON has an array past the limit of " +
                       std::to_string(limits.array_length) + " values"};
  }

  /* `Value` is a value, or the document itself. */
  template <typename Value> void add_scalar(Value &value, std::string_view token) {
    bool is_negative = token.substr(0, 1) == "-";
    std::string_view magnitude = token.substr(is_negative);
    bool is_long_integer =
        token.size() >= DIGITS_OF_2_TO_53 && token.find_first_of(".eE") == token.npos;
    int64_t integer;
    if (token == "null" || token == "false" || token == "true")
      add(token == "null" ? BW_JSON_NULL : token == "true" ? BW_JSON_TRUE : BW_JSON_FALSE);
    else if (token == "NaN")
      add(BW_JSON_REAL).real = NAN;
    else if (magnitude == "Infinity" || magnitude == "1e999")
      add(BW_JSON_REAL).real = is_negative ? -HUGE_VAL : HUGE_VAL;
    else if (is_long_integer && !value.get_int64().get(integer))
      add(BW_JSON_INTEGER).integer = integer;
    else
      add(BW_JSON_REAL).real = value.get_double();
  }

  template <typename Value> void add_value(Value &value, int depth) {
    std::string_view token = bw_json_trimmed(value.raw_json_token());
    size_t container = items.size();
    if ((token == "[" || token == "{") && depth == BW_JSON_MOST_DEPTH)
      throw simdjson_error(DEPTH_ERROR);
    if (token == "[") {
      add(BW_JSON_ARRAY);
      for (ondemand::value element : value.get_array()) {
        count_member(container);
        add_value(element, depth + 1);
      }
    } else if (token == "{") {
      add(BW_JSON_OBJECT);
      for (ondemand::field field : value.get_object()) {
        count_member(container);
        add_string(field.unescaped_key());
        add_value(field.value(), depth + 1);
      }
    } else if (token.substr(0, 1) == "\"") {
      add_string(value.get_string());
    } else {
      add_scalar(value, token);
    }
  }
};

void list_items(bw_json &parsed, std::string_view text, const bw_json_limits &limits) {
  try {
    padded_string padded(text);
    if (!padded.data()) throw std::bad_alloc();
    bw_json_make_room(parsed.parser, padded.size());
    ondemand::document document = parsed.parser.iterate(padded);
    std::string_view first = bw_json_trimmed(document.raw_json_token());
    lister{parsed.items, limits}.add_value(document, 0);
    bool is_container = parsed.items[0].kind >= BW_JSON_ARRAY;
    bool is_all =
        is_container ? bw_json_has_ended(document) : first.end() == bw_json_trimmed(padded).end();
    if (!is_all) throw simdjson_error(TRAILING_CONTENT);
  } catch (const simdjson_error &problem) {
    if (problem.error() == MEMALLOC) throw std::bad_alloc();
    parsed.problem = std::string("this is not valid JSON: ") + bw_json_reason(problem.error());
  } catch (const past_limit &limit) {
    parsed.problem = limit.problem;
  }
}

} // namespace

bw_json *bw_json_parse(const char *text, size_t length, const bw_json_limits *limits) {
  bw_json_prepare_to_throw();
  try {
    auto parsed = std::make_unique<bw_json>();
    list_items(*parsed, {text, length}, *limits);
    return parsed.release();
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}

void bw_json_free(bw_json *document) { delete document; }

const char *bw_json_problem(const bw_json *document) {
  return document->problem.empty() ? nullptr : document->problem.c_str();
}

const bw_json_item *bw_json_items(const bw_json *document) { return document->items.data(); }
