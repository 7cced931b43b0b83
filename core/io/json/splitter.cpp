/* The values of an object as the fields of a row. All of it is checked, whatever is wanted. */
#include <unordered_map>
#include <unordered_set>

#include "io/json/document.h"
#include "io/json/framing.h"

namespace {

using namespace simdjson;
using std::string_view;

/* ---- Walking through an object ---- */

/* The first and last bytes show a value that is cut or garbled. A wanted one is parsed in full. */
inline bool is_scalar(string_view token) {
  auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if ((is_digit(token.front()) || token.front() == '-') && is_digit(token.back())) return true;
  return token == "null" || token == "true" || token == "false" || token == "NaN" ||
         token == "Infinity" || token == "-Infinity";
}

/* What lies between the quotes of a string that starts at `first` and is followed by `next`. */
inline string_view between_quotes(const char *first, const char *next) {
  const char *closing = next - 1;
  while (*closing != '"') closing--;
  return {first, static_cast<size_t>(closing - first)};
}

/* `Visitor` has `wants(key)`, and then `take(text)` for that key's value. */
template <typename Visitor> struct walker {
  Visitor &visitor;
  ondemand::document &document;
  std::string &nested_key;
  bool has_escapes; /* without them, no string needs to be copied */

  /* Its keys follow `outer`. That is NULL inside an array, where keys are no columns. */
  error_code walk_object(simdjson_result<ondemand::object> found, const string_view *outer,
                         int depth) {
    if (found.error()) return found.error();
    size_t outer_size = outer ? outer->size() : 0;
    if (outer && depth == 2) nested_key = *outer;
    for (auto member : found.value_unsafe()) {
      if (member.error()) return member.error();
      ondemand::field &field = member.value_unsafe();
      string_view token = field.value().raw_json_token();
      string_view key = between_quotes(field.key().raw(), token.data());
      if (has_escapes && field.unescaped_key().get(key)) return STRING_ERROR;
      if (outer && depth > 1) key = nested_key.erase(outer_size).append(".").append(key);
      if (error_code error = walk_value(field.value(), token, outer ? &key : nullptr, depth))
        return error;
    }
    return SUCCESS;
  }

  /* Gives the array's own text. */
  error_code walk_array(ondemand::value &value, string_view *text, int depth) {
    for (auto found : value.get_array()) {
      ondemand::value element;
      if (error_code error = found.get(element)) return error;
      if (error_code error = walk_value(element, element.raw_json_token(), nullptr, depth))
        return error;
    }
    const char *end;
    if (document.current_location().get(end)) return INCOMPLETE_ARRAY_OR_OBJECT;
    *text = bw_json_trimmed({text->data(), static_cast<size_t>(end - text->data())});
    return SUCCESS;
  }

  __attribute__((always_inline)) error_code walk_value(ondemand::value &value, string_view text,
                                                       const string_view *key, int depth) {
    char first = text.front();
    if ((first == '{' || first == '[') && depth == BW_JSON_MOST_DEPTH) return DEPTH_ERROR;
    if (first == '{') return walk_object(value.get_object(), key, depth + 1);
    if (first == '[') {
      if (error_code error = walk_array(value, &text, depth + 1)) return error;
    } else if (first != '"') {
      text = bw_json_trimmed(text);
      if (text.empty() || !is_scalar(text)) return INCORRECT_TYPE;
    } else if (has_escapes && value.get_string().get(text)) {
      return STRING_ERROR;
    }
    if (!key || !visitor.wants(*key)) return SUCCESS;
    if (first == '"' && !has_escapes) text = between_quotes(text.data() + 1, text.end());
    visitor.take(first == 'n' ? string_view() : text);
    return SUCCESS;
  }
};

/* The rows of some padded text, one by one. */
struct cursor {
  bw_json_framing framing;
  string_view text;
  bool is_last = false;
  ondemand::parser parser;
  std::string nested_key;

  explicit cursor(bw_json_framing given) : framing(given) {}

  template <typename Visitor> error_code walk(string_view object, Visitor &visitor) {
    ondemand::document document;
    size_t room = object.size() + SIMDJSON_PADDING;
    bw_json_make_room(parser, object.size());
    if (error_code error = parser.iterate(object, room).get(document)) return error;
    string_view no_key;
    walker<Visitor> walking{visitor, document, nested_key, object.find('\\') != object.npos};
    if (error_code error = walking.walk_object(document.get_object(), &no_key, 1)) return error;
    return bw_json_has_ended(document) ? SUCCESS : TRAILING_CONTENT;
  }

  template <typename Visitor> bw_fault next(bw_rows *row, Visitor &visitor, bw_problem *problem) {
    string_view object;
    bw_fault fault = bw_json_find_object(&object, row, text, is_last, framing, problem);
    text.remove_prefix(static_cast<size_t>(row->bytes));
    if (fault || row->count == 0) return fault;
    if (object[0] != '{')
      return bw_fault_because(problem, BW_MALFORMED_ROW, "is not a JSON object");
    error_code error = walk(object, visitor);
    if (error == MEMALLOC) throw std::bad_alloc();
    if (!error) return BW_NO_FAULT;
    snprintf(problem->text, sizeof problem->text, "is not valid JSON: %s", bw_json_reason(error));
    return BW_MALFORMED_ROW;
  }
};

static_assert(SIMDJSON_PADDING <= BW_TEXT_PADDING);

/* ---- The splitter ---- */

struct splitter {
  cursor rows;
  const bw_reading *reading;
  std::unordered_map<string_view, int> fields_by_key; /* of those that are wanted */
  uint64_t wanted_hints = 0;
  std::vector<bw_field> fields;
  bw_field *found = nullptr;

  /* A cheap hash, which spares most other keys the real one. */
  static uint64_t hint_of(string_view key) {
    return uint64_t{1} << (key.empty() ? 0 : key.size() * 5 + key.front() + key.back() * 3UL) % 64;
  }

  explicit splitter(const bw_reading *given)
      : rows(static_cast<const bw_json_layout *>(given->layout)->framing), reading(given) {
    const auto *layout = static_cast<const bw_json_layout *>(given->layout);
    fields.resize(layout->key_count);
    for (int k = 0; k < reading->column_count; k++) {
      int field = reading->columns[k].field;
      string_view key(layout->keys[field].text, layout->keys[field].length);
      fields_by_key[key] = field;
      wanted_hints |= hint_of(key);
    }
  }

  bool wants(string_view key) {
    if (!(wanted_hints & hint_of(key))) return false;
    auto entry = fields_by_key.find(key);
    found = entry == fields_by_key.end() ? nullptr : &fields[entry->second];
    return found;
  }

  void take(string_view text) { *found = {text.data(), text.size()}; }

  bw_fault next_row(bw_rows *row, bw_problem *problem) {
    for (int k = 0; k < reading->column_count; k++) fields[reading->columns[k].field] = {};
    bw_fault fault = rows.next(row, *this, problem);
    for (int k = 0; k < reading->column_count; k++)
      row->fields[k] = fields[reading->columns[k].field];
    return fault;
  }
};

void *open_splitter(const bw_reading *reading) {
  bw_json_prepare_to_throw();
  try {
    return new splitter(reading);
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}

void close_splitter(void *state) { delete static_cast<splitter *>(state); }

void start(void *state, const char *text, int64_t length, bool is_last) {
  cursor &rows = static_cast<splitter *>(state)->rows;
  rows.text = {text, static_cast<size_t>(length)};
  rows.is_last = is_last;
}

bw_fault next_row(void *state, bw_rows *row, bw_problem *problem) {
  try {
    return static_cast<splitter *>(state)->next_row(row, problem);
  } catch (const std::bad_alloc &) {
    return bw_no_memory_to_read(problem);
  }
}

/* ---- Finding the keys ---- */

struct key_finder {
  std::deque<std::string> &keys;
  size_t most;
  std::unordered_set<string_view> known = {};

  bool wants(string_view key) {
    if (keys.size() <= most && !known.count(key)) known.insert(keys.emplace_back(key));
    return false;
  }

  void take(string_view text) {}
};

} // namespace

const void *bw_json_splitter(void) {
  static const bw_splitter json = {open_splitter, close_splitter, start, next_row};
  return &json;
}

bw_json *bw_json_keys(const char *text, int64_t length, bool is_last, bw_json_framing framing,
                      int32_t most) {
  bw_json_prepare_to_throw();
  try {
    auto found = std::make_unique<bw_json>();
    key_finder finder{found->keys, static_cast<size_t>(most)};
    cursor rows(framing);
    rows.text = {text, static_cast<size_t>(length)};
    rows.is_last = is_last;
    bw_problem ignored;
    bw_rows row = {};
    do rows.next(&row, finder, &ignored);
    while (row.bytes > 0);
    found->items.push_back({BW_JSON_ARRAY, static_cast<uint32_t>(found->keys.size()), {}});
    for (const std::string &key : found->keys)
      found->items.emplace_back(bw_json_item{BW_JSON_STRING, static_cast<uint32_t>(key.size()), {}})
          .text = key.data();
    return found.release();
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}
