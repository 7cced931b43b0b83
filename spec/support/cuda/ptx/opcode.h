/* Choosing the handler for an instruction, from its name and modifiers. */
#pragma once

#include <algorithm>
#include <bit>

#include "kernel.h"

namespace ptx {

/* A decoder takes each modifier that it honours. One that is left over is not understood. */
struct opcode {
  std::string_view name;
  std::vector<std::string_view> modifiers;
  instruction &decoded;
  kernel &owner;

  bool take(std::string_view modifier) {
    auto found = std::find(modifiers.begin(), modifiers.end(), modifier);
    if (found == modifiers.end()) return false;
    modifiers.erase(found);
    return true;
  }

  /* The position in the list of the modifier that it has taken, or -1. */
  int take_one_of(std::initializer_list<std::string_view> listed) {
    for (const std::string_view &modifier : listed)
      if (take(modifier)) return (int)(&modifier - listed.begin());
    return -1;
  }

  /* A negative option is one that the instruction lacks. */
  handler with_option(int option, handler chosen) {
    decoded.option = option;
    return option >= 0 ? chosen : nullptr;
  }

  /* Takes the last modifier as a type, and gives `decode` a value of that. */
  template <typename Decode> handler with_type(const Decode &decode) {
    if (modifiers.empty()) return nullptr;
    std::string_view type = modifiers.back();
    modifiers.pop_back();
    if (type == "u8" || type == "b8") return decode(uint8_t{});
    if (type == "u16" || type == "b16") return decode(uint16_t{});
    if (type == "u32" || type == "b32" || type == "pred") return decode(uint32_t{});
    if (type == "u64" || type == "b64") return decode(uint64_t{});
    if (type == "s8") return decode(int8_t{});
    if (type == "s16") return decode(int16_t{});
    if (type == "s32") return decode(int32_t{});
    if (type == "s64") return decode(int64_t{});
    if (type == "f32") return decode(float{});
    return type == "f64" ? decode(double{}) : nullptr;
  }
};

/* Each gives null for an opcode that it does not know. */
handler decode_arithmetic(opcode &op);
handler decode_access(opcode &op);
handler decode_control(opcode &op);

template <typename T> T value_of(uint64_t bits) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<float>((uint32_t)bits);
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<double>(bits);
  else
    return (T)bits;
}

template <typename T> uint64_t bits_of(T value) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<uint32_t>(value);
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<uint64_t>(value);
  else
    return (uint64_t)value;
}

} // namespace ptx
