/* The instructions that each lane carries out on its own registers. */
#include <cfenv>
#include <cmath>
#include <limits>

#include "machine.h"
#include "opcode.h"

namespace ptx {
namespace {

template <typename Function, typename... Operands, size_t... K>
void apply(warp &own, const instruction &in, lanes active, std::index_sequence<K...>) {
  const row *sources[] = {&own[in.operands[1 + K]]...};
  row results;
  for (int lane = 0; lane < WARP; lane++)
    results[lane] = bits_of(Function()(value_of<Operands>((*sources[K])[lane])...));
  own.write(in.operands[0], results, active);
}

template <typename Function, typename Result, typename... Operands>
handler handler_for(Result (Function::*)(Operands...) const) {
  return [](warp &own, const instruction &in, lanes active) {
    apply<Function, Operands...>(own, in, active, std::index_sequence_for<Operands...>());
  };
}

/* It is applied to every lane, whether active or not, so no operands may make it crash. */
template <typename Function> handler lanewise(Function) {
  return handler_for(&Function::operator());
}

/* Takes a modifier for rounding, and has the CPU round in that way while the handler runs. */
handler rounded(opcode &op, handler unrounded) {
  int way = op.take_one_of({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"}) % 4;
  if (way <= 0 || !unrounded) return unrounded;
  op.decoded.option = way == 1 ? FE_TOWARDZERO : way == 2 ? FE_DOWNWARD : FE_UPWARD;
  op.decoded.unrounded = unrounded;
  return [](warp &own, const instruction &in, lanes active) {
    std::fesetround(in.option);
    in.unrounded(own, in, active);
    std::fesetround(FE_TONEAREST);
  };
}

/* ---- Integers. Sums and products are made unsigned, so that they wrap. ---- */

template <typename T> constexpr uint32_t BITS = 8 * sizeof(T);

uint64_t low_bits(uint32_t count) { return count < 64 ? (uint64_t{1} << count) - 1 : UINT64_MAX; }

template <typename T> handler decode_product(opcode &op) {
  using whole = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  if (op.name == "mul") op.decoded.operands.push_back(op.owner.add_constant(0));
  if (op.take("hi"))
    return lanewise([](T a, T b, uint64_t c) { return (uint64_t)((whole)a * b >> BITS<T>)+c; });
  if (op.take_one_of({"lo", "wide"}) < 0) return nullptr;
  return lanewise([](T a, T b, uint64_t c) { return (uint64_t)a * (uint64_t)b + c; });
}

template <typename T> handler decode_quotient(opcode &op) {
  static constexpr auto negates = [](T b) { return std::is_signed_v<T> && b == (T)-1; };
  if (op.name == "rem") return lanewise([](T a, T b) { return b == 0 || negates(b) ? 0 : a % b; });
  return lanewise([](T a, T b) {
    return b == 0 ? UINT64_MAX : negates(b) ? -(uint64_t)a : (uint64_t)(a / b);
  });
}

template <typename T> handler decode_bits(opcode &op) {
  using bits = std::make_unsigned_t<T>;
  std::string_view name = op.name;
  if (name == "and") return lanewise([](uint64_t a, uint64_t b) { return a & b; });
  if (name == "or") return lanewise([](uint64_t a, uint64_t b) { return a | b; });
  if (name == "xor") return lanewise([](uint64_t a, uint64_t b) { return a ^ b; });
  if (name == "not") return lanewise([](uint64_t a) { return ~a; });
  if (name == "popc") return lanewise([](bits a) { return std::popcount(a); });
  if (name == "clz") return lanewise([](bits a) { return std::countl_zero(a); });
  if (name == "bfind" && std::is_unsigned_v<T>)
    return op.take("shiftamt") ? lanewise([](bits a) { return a ? std::countl_zero(a) : -1; })
                               : lanewise([](bits a) { return (int)std::bit_width(a) - 1; });
  if (name == "shl") return lanewise([](uint64_t a, uint32_t n) { return n < 64 ? a << n : 0; });
  if (name == "shr")
    return lanewise([](T a, uint32_t n) { return n < BITS<T> ? a >> n : a >> (BITS<T> - 1) >> 1; });
  if (name == "bmsk" && op.take("clamp"))
    return lanewise([](uint32_t at, uint32_t n) { return at < 32 ? low_bits(n) << at : 0; });
  if (name == "bfe")
    return lanewise([](T a, uint8_t at, uint8_t n) {
      uint32_t kept = std::min<uint32_t>(n, BITS<T>), spare = BITS<T> - kept;
      T shifted = at < BITS<T> ? a >> at : a >> (BITS<T> - 1) >> 1;
      return kept == 0 ? 0 : (T)((bits)shifted << spare) >> spare;
    });
  if (name == "bfi")
    return lanewise([](uint64_t field, uint64_t into, uint8_t at, uint8_t n) {
      return at < 64 ? (into & ~(low_bits(n) << at)) | (field & low_bits(n)) << at : into;
    });
  if (name == "brev")
    return lanewise([](bits a) {
      bits reversed = 0;
      for (uint32_t k = 0; k < BITS<T>; k++) reversed = reversed << 1 | (a >> k & 1);
      return reversed;
    });
  return nullptr;
}

/* These take two words as one number of 64 bits. */
handler decode_word_pair(opcode &op) {
  static constexpr auto both = [](uint32_t low, uint32_t high) {
    return uint64_t{high} << 32 | low;
  };
  if (!op.take("b32")) return nullptr;
  if (op.name == "prmt")
    return lanewise([](uint32_t a, uint32_t b, uint32_t choices) {
      uint32_t result = 0;
      for (int k = 0; k < 4; k++, choices >>= 4) {
        auto byte = (int8_t)(both(a, b) >> 8 * (choices & 7));
        result |= uint32_t{(uint8_t)(choices & 8 ? byte >> 7 : byte)} << 8 * k;
      }
      return result;
    });
  if (!op.take("wrap")) return nullptr;
  if (op.take("r"))
    return lanewise([](uint32_t a, uint32_t b, uint32_t n) { return both(a, b) >> n % 32; });
  op.take("l");
  return lanewise([](uint32_t a, uint32_t b, uint32_t n) { return both(a, b) << n % 32 >> 32; });
}

template <typename T> handler decode_integer(opcode &op) {
  std::string_view name = op.name;
  if (name == "add") return lanewise([](uint64_t a, uint64_t b) { return a + b; });
  if (name == "sub") return lanewise([](uint64_t a, uint64_t b) { return a - b; });
  if (name == "neg") return lanewise([](uint64_t a) { return -a; });
  if (name == "abs") return lanewise([](T a) { return a > 0 ? (uint64_t)a : -(uint64_t)a; });
  if (name == "min") return lanewise([](T a, T b) { return std::min(a, b); });
  if (name == "max") return lanewise([](T a, T b) { return std::max(a, b); });
  if (name == "mul" || name == "mad") return decode_product<T>(op);
  return name == "div" || name == "rem" ? decode_quotient<T>(op) : decode_bits<T>(op);
}

/* ---- Words with a carry. A subtraction's borrow is kept as its carry. ---- */

enum { TAKES_CARRY = 1, GIVES_CARRY = 2, SUBTRACTS = 4, MULTIPLIES = 8, HIGH_HALF = 16 };

void with_carry(warp &own, const instruction &in, lanes active) {
  for_each_lane(active, [&](int lane) {
    auto word = [&](int k) { return uint64_t{(uint32_t)own[in.operands[k]][lane]}; };
    uint64_t &carry = own.registers[CARRY][lane], first = word(1);
    if (in.option & MULTIPLIES)
      first = (uint32_t)(first * word(2) >> (in.option & HIGH_HALF ? 32 : 0));
    uint64_t second = word(in.option & MULTIPLIES ? 3 : 2) + (in.option & TAKES_CARRY ? carry : 0);
    uint64_t result = in.option & SUBTRACTS ? first - second : first + second;
    own.registers[in.operands[0]][lane] = result;
    if (in.option & GIVES_CARRY) carry = result >> 32 & 1;
  });
}

handler decode_carry(opcode &op, bool gives_carry) {
  op.decoded.option = (op.name.size() == 4 ? TAKES_CARRY : 0) | (gives_carry ? GIVES_CARRY : 0) |
                      (op.name.starts_with("sub") ? SUBTRACTS : 0) |
                      (op.name.starts_with("mad") ? MULTIPLIES : 0) |
                      (op.take_one_of({"lo", "hi"}) == 1 ? HIGH_HALF : 0);
  return op.take("u32") ? with_carry : nullptr;
}

/* ---- Floats ---- */

template <typename T> T flushed(T x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T{0}, x) : x;
}

/* A GPU's approximations of float64 neither read nor give the lower word. */
template <typename T> T roughly(T x) {
  return sizeof x == 8 ? value_of<T>(bits_of(flushed(x)) >> 32 << 32) : flushed(x);
}

/* These are within a GPU's bounds on their errors, but its last bits may differ. */
template <typename T> handler decode_approximation(opcode &op) {
  if (!op.take("ftz")) return nullptr;
  if (op.name == "rcp") return lanewise([](T a) { return roughly(1 / roughly(a)); });
  if (op.name == "rsqrt") return lanewise([](T a) { return roughly(1 / std::sqrt(roughly(a))); });
  return op.name == "ex2" ? lanewise([](T a) { return roughly(std::exp2(roughly(a))); }) : nullptr;
}

/* As on a GPU, NaN loses to a number, and -0 is below 0. */
template <typename T> T lesser(T a, T b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

template <typename T> handler decode_float(opcode &op) {
  std::string_view name = op.name;
  if (op.take("approx")) return decode_approximation<T>(op);
  if (name == "add") return lanewise([](T a, T b) { return a + b; });
  if (name == "sub") return lanewise([](T a, T b) { return a - b; });
  if (name == "mul") return lanewise([](T a, T b) { return a * b; });
  if (name == "div") return lanewise([](T a, T b) { return a / b; });
  if (name == "fma") return lanewise([](T a, T b, T c) { return std::fma(a, b, c); });
  if (name == "rcp") return lanewise([](T a) { return 1 / a; });
  if (name == "sqrt") return lanewise([](T a) { return std::sqrt(a); });
  if (name == "neg") return lanewise([](T a) { return -a; });
  if (name == "abs") return lanewise([](T a) { return std::abs(a); });
  if (name == "min") return lanewise([](T a, T b) { return lesser(a, b); });
  if (name == "max") return lanewise([](T a, T b) { return -lesser(-a, -b); });
  return name == "copysign" ? lanewise([](T a, T b) { return std::copysign(b, a); }) : nullptr;
}

/* ---- Comparing, converting and moving ---- */

/* A comparison's position in this list has a bit for each of less, equal, greater and unordered. */
template <typename T> handler decode_comparison(opcode &op) {
  int outcomes = op.take_one_of({"", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ",
                                 "leu", "gtu", "neu", "geu"});
  op.decoded.operands.push_back(op.owner.add_constant(outcomes));
  return lanewise([](T a, T b, uint32_t wanted) {
    return (wanted & (a < b ? 1 : a == b ? 2 : a > b ? 4 : 8)) != 0;
  });
}

/* A float is clamped to an integer's range. NaN gives 0, or a lone top bit if either has 64 bits.
 */
template <typename To, typename From> To saturated(From x) {
  using limits = std::numeric_limits<To>;
  if (std::isnan(x))
    return sizeof(To) == 8 || sizeof(From) == 8 ? (To)(uint64_t{1} << (BITS<To> - 1)) : 0;
  return x <= (From)limits::min()   ? limits::min()
         : x >= (From)limits::max() ? limits::max()
                                    : (To)x;
}

template <typename To, typename From> handler decode_conversion(opcode &op) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>)
    return lanewise([](From x) { return saturated<To>(std::nearbyint(x)); });
  else if constexpr (std::is_floating_point_v<From> && std::is_same_v<To, From>)
    return op.take("sat") ? lanewise([](From x) { return x > 0 ? std::min(x, From{1}) : 0; })
                          : lanewise([](From x) { return std::nearbyint(x); });
  else
    return lanewise([](From x) { return (To)x; });
}

float from_half(uint16_t half) {
  int exponent = half >> 10 & 31, fraction = half & 1023;
  float size = exponent == 31  ? (fraction ? NAN : INFINITY)
               : exponent == 0 ? std::ldexp((float)fraction, -24)
                               : std::ldexp((float)(1024 + fraction), exponent - 25);
  return half >> 15 ? -size : size;
}

handler decode_conversion(opcode &op) {
  if (op.modifiers.back() == "f16" && op.take("f16") && op.take("f32"))
    return lanewise([](uint16_t half) { return from_half(half); });
  return op.with_type([&]<typename From>(From) {
    return op.with_type([&]<typename To>(To) { return decode_conversion<To, From>(op); });
  });
}

/* A move between a vector and one value, of which `option` is the size in bits. */
void move_parts(warp &own, const instruction &in, lanes active) {
  int bits = in.option / in.vector_length;
  for_each_lane(active, [&](int lane) {
    uint64_t whole = in.vector_start == 0 ? own[in.operands.back()][lane] : 0;
    for (int k = 0; k < in.vector_length; k++)
      if (in.vector_start == 0)
        own.registers[in.operands[k]][lane] = whole >> k * bits;
      else
        whole |= (own[in.operands[1 + k]][lane] & low_bits(bits)) << k * bits;
    if (in.vector_start > 0) own.registers[in.operands[0]][lane] = whole;
  });
}

template <typename T> handler decode_typed(opcode &op) {
  if (op.name == "mov" && op.decoded.vector_length > 1) return op.with_option(BITS<T>, move_parts);
  if (op.name == "mov" || op.name == "cvta") return lanewise([](uint64_t a) { return a; });
  if (op.name == "selp")
    return lanewise([](uint64_t a, uint64_t b, uint64_t is_a) { return is_a & 1 ? a : b; });
  if (op.name == "setp") return decode_comparison<T>(op);
  if constexpr (std::is_floating_point_v<T>) return rounded(op, decode_float<T>(op));
  if constexpr (std::is_integral_v<T> && sizeof(T) > 1) return decode_integer<T>(op);
  return nullptr;
}

} // namespace

handler decode_arithmetic(opcode &op) {
  std::string_view name = op.name;
  bool gives_carry = op.take("cc");
  if (gives_carry || name == "addc" || name == "subc" || name == "madc")
    return decode_carry(op, gives_carry);
  if (name == "cvt") return rounded(op, decode_conversion(op));
  if (name == "shf" || name == "prmt") return decode_word_pair(op);
  if (name == "cvta")
    op.take("to"), op.take_one_of({"global", "shared", "local", "param", "const"});
  return op.with_type([&]<typename T>(T) { return decode_typed<T>(op); });
}

} // namespace ptx
