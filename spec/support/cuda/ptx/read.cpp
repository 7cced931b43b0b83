/* Reading a kernel from the text of its module. No kernel recurses, so each call is replaced by the
 * body of its function. */
#include <cstring>
#include <map>

#include "opcode.h"

namespace ptx {
namespace {

using std::string_view;

bool is_in_word(char c) { return std::isalnum((unsigned char)c) || (c && std::strchr("_$%.", c)); }

class tokens {
public:
  explicit tokens(string_view text) : rest(text) {}

  string_view peek() const { return tokens(*this).next(); }

  string_view next() {
    while (std::isspace((unsigned char)rest.at(0)) || rest.starts_with("//"))
      rest.remove_prefix(rest[0] == '/' ? rest.find('\n') : 1);
    size_t length = 1;
    while (is_in_word(rest[0]) && is_in_word(rest.at(length))) length++;
    string_view token = rest.substr(0, length);
    rest.remove_prefix(length);
    return token;
  }

  bool take(string_view token) { return peek() == token && !next().empty(); }

  void expect(string_view token) {
    if (!take(token)) die("expected " + std::string(token) + " at " + std::string(rest, 0, 80));
  }

  void skip_past(char c) { rest.remove_prefix(rest.find(c) + 1); }

  /* The bits of an integer, or of a float that is written in hexadecimal. */
  uint64_t number() {
    bool is_negative = take("-");
    std::string digits(next());
    bool is_float = digits.starts_with("0f") || digits.starts_with("0d");
    uint64_t bits =
        is_float ? std::stoull(digits.substr(2), nullptr, 16) : std::stoull(digits, nullptr, 0);
    return is_negative ? -bits : bits;
  }

private:
  string_view rest;
};

struct variable {
  string_view name;
  size_t bytes = 0, alignment = 0;
};

/* What follows the space in a declaration, such as ".align 8 .b8 name[24]". */
variable read_variable(tokens &text) {
  variable found;
  while (text.peek()[0] == '.') {
    string_view word = text.next();
    if (word == ".align") found.alignment = text.number();
    if (word.size() > 2 && std::isdigit(word[2])) found.bytes = std::atoi(&word[2]) / 8;
  }
  found.name = text.next();
  found.alignment = std::max(found.alignment, found.bytes);
  if (text.take("[")) {
    found.bytes *= text.peek() == "]" ? 0 : text.number();
    text.expect("]");
  }
  return found;
}

/* Gives the variable the next room in a space, of which so many bytes are used. */
size_t place(const variable &placed, size_t &used) {
  size_t offset = (used + placed.alignment - 1) / placed.alignment * placed.alignment;
  used = offset + placed.bytes;
  return offset;
}

class reader {
public:
  reader(string_view text, kernel &into) : module(text), made(into) {}

  void read_entry() {
    tokens text = definition_of(made.name);
    for (const variable &given : read_signature(text)) {
      made.parameters.push_back({place(given, made.parameter_bytes), given.bytes});
      declare_address(given.name, PARAMETERS + made.parameters.back().offset);
    }
    for (string_view word; (word = text.next()) != "{";)
      if (word == ".maxntid") made.most_threads = (int)text.number();
    read_function(text);
    add_instruction("exit", {});
  }

private:
  /* What the names that a pair of braces declares stand for, as operands. */
  using scope = std::map<std::string, int, std::less<>>;

  /* Labels may be used before they are placed. */
  struct function {
    std::map<string_view, size_t> places;
    std::map<string_view, std::vector<string_view>> jump_tables;
    std::vector<std::pair<size_t, string_view>> branches;
  };

  string_view module;
  kernel &made;
  std::vector<scope> scopes = {{{"_", SINK},
                                {"%tid.x", THREAD},
                                {"%ntid.x", THREADS},
                                {"%ctaid.x", BLOCK_X},
                                {"%ctaid.y", BLOCK_Y},
                                {"%nctaid.x", BLOCKS_X},
                                {"%nctaid.y", BLOCKS_Y},
                                {"%laneid", LANE},
                                {"%lanemask_lt", LANES_BELOW},
                                {"%lanemask_le", LANES_UP_TO},
                                {"%lanemask_ge", LANES_FROM}}};
  int used_registers = FIRST_DECLARED;
  size_t used_local_bytes = 0;

  /* ---- The module ---- */

  /* The text from the start of the line that defines a function or an array. */
  tokens definition_of(string_view name, char opening = '(') const {
    size_t at = module.find(' ' + std::string(name) + opening);
    if (at == string_view::npos) die("the module does not define " + std::string(name));
    return tokens(module.substr(module.rfind('\n', at) + 1));
  }

  /* The result comes first, if there is one. */
  static std::vector<variable> read_signature(tokens &text) {
    std::vector<variable> all;
    for (bool is_named = false; !is_named;) {
      for (string_view word; (word = text.next()) != "(";) is_named |= word[0] != '.';
      for (; text.take(".param"); text.take(",")) all.push_back(read_variable(text));
      text.expect(")");
    }
    return all;
  }

  uint64_t place_module_array(string_view name) {
    tokens text = definition_of(name, '[');
    if (text.take(".extern")) return DYNAMIC_SHARED;
    bool is_shared = text.next() == ".shared";
    variable array = read_variable(text);
    if (is_shared) return STATIC_SHARED + place(array, made.shared_bytes);
    size_t used = made.tables.size(), offset = place(array, used);
    made.tables.resize(used);
    if (text.take("=") && text.take("{"))
      for (size_t at = offset; !text.take("}"); text.take(","))
        made.tables.at(at++) = (char)text.number();
    return TABLES + offset;
  }

  /* ---- Names ---- */

  void declare_address(string_view name, uint64_t address) {
    scopes.back()[std::string(name)] = made.add_constant(address);
  }

  void declare_registers(tokens &text) {
    text.next(); /* the type, which each instruction has too */
    do {
      std::string name(text.next());
      if (text.take("<")) {
        for (uint64_t k = text.number(); k-- > 0;)
          scopes.back()[name + std::to_string(k)] = used_registers++;
        text.expect(">");
      } else {
        scopes.back()[name] = used_registers++;
      }
    } while (text.take(","));
    made.register_count = std::max(made.register_count, used_registers);
  }

  /* The parameters of calls are kept in local memory. */
  void declare_variable(string_view space, tokens &text) {
    variable own = read_variable(text);
    declare_address(own.name, space == ".shared" ? STATIC_SHARED + place(own, made.shared_bytes)
                                                 : LOCAL + place(own, used_local_bytes));
    made.local_bytes = std::max(made.local_bytes, used_local_bytes);
  }

  int read_value(tokens &text) {
    if (text.peek() == "-" || std::isdigit(text.peek()[0])) return made.add_constant(text.number());
    string_view name = text.next();
    for (auto names = scopes.rbegin(); names != scopes.rend(); ++names)
      if (auto found = names->find(name); found != names->end()) return found->second;
    return scopes[0][std::string(name)] = made.add_constant(place_module_array(name));
  }

  /* ---- Instructions ---- */

  void add_instruction(string_view name, instruction next) {
    opcode op = {name.substr(0, name.find('.')), {}, next, made};
    for (size_t dot = op.name.size(), end; dot < name.size(); dot = end) {
      end = std::min(name.find('.', dot + 1), name.size());
      op.modifiers.push_back(name.substr(dot + 1, end - dot - 1));
    }
    for (auto decode : {decode_control, decode_access, decode_arithmetic})
      if (!next.run) next.run = decode(op);
    if (!next.run || !op.modifiers.empty()) die("an unknown instruction: " + std::string(name));
    made.code.push_back(next);
  }

  void read_operand(tokens &text, instruction &next) {
    if (text.take("[")) {
      next.operands.push_back(read_value(text));
      if (text.take("+")) next.offset = (int64_t)text.number();
      text.expect("]");
    } else if (text.take("{")) {
      next.vector_start = (int)next.operands.size();
      for (; !text.take("}"); text.take(",")) next.operands.push_back(read_value(text));
      next.vector_length = (int)next.operands.size() - next.vector_start;
    } else {
      next.operands.push_back(read_value(text));
      if (text.take("|")) next.second_result = read_value(text);
    }
  }

  void read_call(tokens &text) {
    std::vector<int> arguments;
    auto read_list = [&] {
      if (text.take("("))
        for (; !text.take(")"); text.take(",")) arguments.push_back(read_value(text));
      text.take(",");
    };
    read_list();
    tokens callee = definition_of(text.next());
    text.take(",");
    read_list();
    scopes.emplace_back();
    size_t k = 0;
    for (const variable &given : read_signature(callee))
      scopes.back()[std::string(given.name)] = arguments.at(k++);
    callee.skip_past('{');
    read_function(callee);
    scopes.pop_back();
  }

  void read_instruction(tokens &text, function &own) {
    instruction next;
    const char *start = text.peek().data();
    next.text = {start, std::strchr(start, ';')};
    if (text.take("@")) {
      next.is_negated = text.take("!");
      next.guard = read_value(text);
    }
    string_view name = text.next();
    if (name.starts_with("call") && next.guard == SINK) return read_call(text);
    if (name == "ret") {
      own.branches.emplace_back(made.code.size(), "the end");
      return add_instruction("bra", next);
    }
    if (name == "brx.idx") {
      read_operand(text, next);
      text.expect(",");
    }
    if (name.starts_with("bra") || name == "brx.idx")
      own.branches.emplace_back(made.code.size(), text.next());
    for (; text.peek() != ";"; text.take(",")) read_operand(text, next);
    add_instruction(name, next);
  }

  /* ---- Bodies, from after their opening brace ---- */

  void read_label(tokens &text, function &own) {
    string_view label = text.next();
    text.expect(":");
    own.places[label] = made.code.size();
    if (text.take(".branchtargets"))
      for (; !text.take(";"); text.take(",")) own.jump_tables[label].push_back(text.next());
  }

  void read_block(tokens &text, function &own) {
    auto outer = std::pair(used_registers, used_local_bytes);
    scopes.emplace_back();
    for (string_view word; (word = text.peek()) != "}"; text.take(";")) {
      if (text.take("{"))
        read_block(text, own);
      else if (text.take(".reg"))
        declare_registers(text);
      else if (word == ".param" || word == ".local" || word == ".shared")
        declare_variable(text.next(), text);
      else if (word == ".pragma" || word == ".loc")
        text.skip_past('\n');
      else if (word[0] == '$')
        read_label(text, own);
      else
        read_instruction(text, own);
    }
    text.expect("}");
    scopes.pop_back();
    std::tie(used_registers, used_local_bytes) = outer;
  }

  void read_function(tokens &text) {
    function own;
    read_block(text, own);
    own.places["the end"] = made.code.size();
    for (auto [number, label] : own.branches)
      for (string_view target : own.jump_tables.try_emplace(label, 1, label).first->second)
        made.code[number].targets.push_back(own.places.at(target));
  }
};

} // namespace

int kernel::add_constant(uint64_t bits) {
  auto found = std::find_if(constants.begin(), constants.end(),
                            [&](const row &known) { return known[0] == bits; });
  if (found == constants.end()) (found = constants.emplace(found))->fill(bits);
  return ~(int)(found - constants.begin());
}

kernel read_kernel(string_view module, const std::string &name) {
  kernel made;
  made.name = name;
  reader(module, made).read_entry();
  return made;
}

} // namespace ptx
