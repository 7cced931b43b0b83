/* Sums of floats that have the same bits in any order of adding, because they are exact until they
 * are rounded once, at the end. This is Kulisch's long accumulator.
 *
 * A sum is a fixed-point number in limbs that stand 32 bits apart. A term's 53 bits fall into three
 * of them, and integer atomics add those. In device memory a limb has 64 bits, so carries can wait.
 * In shared memory only 32-bit atomics are native, so each addition there passes on its carry. */
#pragma once

#include "cuda/launch.cuh"

namespace binwise {

/* The binary exponents that the terms' sizes lie within, on both sides of 0. */
constexpr int FLOAT32_REACH = 149, ANY_REACH = 1074;

inline int reach_of(bw_dtype dtype, bool is_squared) {
  return dtype == BW_FLOAT64 ? ANY_REACH : FLOAT32_REACH * (is_squared ? 2 : 1);
}

/* A finite term. Limb k counts units of 2^(32 k - 1075), and its digits are for three from `limb`.
 */
struct term_digits {
  uint32_t limb;
  int64_t of[3];

  __device__ static uint32_t exponent_of(double term) { return __double2hiint(term) >> 20 & 0x7ff; }

  __device__ term_digits(double term, bool is_normal) {
    uint32_t exponent = is_normal ? exponent_of(term) : 1, shift = exponent % 32;
    int64_t size = (__double_as_longlong(term) & 0xfffffffffffff) | int64_t{is_normal} << 52;
    int64_t significand = term < 0 ? -size : size;
    uint64_t low = (uint64_t)significand << shift;
    limb = exponent / 32;
    of[0] = (uint32_t)low, of[1] = (uint32_t)(low >> 32), of[2] = significand >> 32 >> (32 - shift);
  }
};

/* It is Cells for a private_table. An entry there is a window on a few limbs, round those of the
 * first term that comes to it, after a word that says where the window starts. */
class exact_sums {
public:
  using amount = double;
  static constexpr uint32_t WINDOW = 6, LIMBS_BELOW_FIRST_TERM = 2, WORDS = 1 + WINDOW;

  exact_sums(int64_t count, int reach)
      : cells(count), first_limb((uint32_t)bw_max(BIAS - reach, 0) / 32),
        end_limb((uint32_t)bw_min(BIAS + reach, 2 * BIAS) / 32 + 4) {}

  /* Whether so many terms are worth this memory, and are too few to overflow a limb. The answer
   * must not depend on the GPU, since the sort that is used otherwise gives other bits. */
  bool suits(int64_t terms) const {
    return words() * 8 <= bw_clamp(16 * terms, 32 << 20, 256 << 20) && terms <= 2'000'000'000;
  }

  bw_status allocate(scratch *owner, int device) {
    return owner->allocate(&limbs, device, words(), true);
  }

  __device__ __noinline__ void add(uint32_t cell, double term) const {
    if (!isfinite(term)) {
      atomicOr(limb_at(end_limb, cell), isnan(term) ? ABOVE | BELOW : term > 0 ? ABOVE : BELOW);
    } else if (term != 0) {
      term_digits digits(term, term_digits::exponent_of(term) > 0);
      for (uint32_t k = 0; k < 3; k++) add_to_limb(digits.limb + k, cell, digits.of[k]);
    }
  }

  __device__ void add_to_entry(unsigned *entry, uint32_t cell, double term) const {
    term_digits digits(term, true);
    bool is_normal = term_digits::exponent_of(term) - 1 < 2 * BIAS;
    uint32_t first_word = digits.limb + ORIGIN_BIAS - *static_cast<volatile unsigned *>(entry);
    if (__builtin_expect(!is_normal || first_word > WINDOW - 3, 0)) {
      if (term == 0) return;
      if (is_normal) first_word = place_window(entry, digits.limb);
      if (!is_normal || first_word > WINDOW - 3) return add(cell, term);
    }
    int64_t carry = 0;
#pragma unroll
    for (uint32_t k = 0; k < 3; k++) {
      int64_t more = digits.of[k] + carry;
      auto before = (int32_t)atomicAdd(entry + 1 + first_word + k, (unsigned)more);
      carry = (before + more - INT32_MIN) >> 32;
    }
    add_to_limb(digits.limb + 3, cell, carry);
  }

  __device__ void merge_entry(const unsigned *entry, uint32_t cell) const {
    for (uint32_t k = 0; k < WINDOW && *entry != 0; k++)
      add_to_limb(*entry - ORIGIN_BIAS + k, cell, (int32_t)entry[1 + k]);
  }

  /* The nearest float64. */
  __device__ __noinline__ double operator[](int64_t cell) const {
    if (word beyond = *limb_at(end_limb, cell))
      return beyond == ABOVE ? HUGE_VAL : beyond == BELOW ? -HUGE_VAL : NAN;
    int64_t carry = 0;
    for (uint32_t k = first_limb; k < end_limb; k++)
      carry = (carry + (int64_t)*limb_at(k, cell)) >> 32;
    return carry < 0 ? -size_of(cell, -1) : size_of(cell, 1);
  }

private:
  static constexpr int BIAS = 1023;
  /* Added to the start of a window, so that 0 can mean one that has no place, and holds no limb. */
  static constexpr uint32_t ORIGIN_BIAS = WINDOW;
  /* The word after the last limb says which infinities have come. */
  static constexpr word ABOVE = 1, BELOW = 2;

  word *limbs = nullptr; /* [limb][cell] */
  int64_t cells;
  uint32_t first_limb, end_limb;

  int64_t words() const { return cells * (end_limb + 1 - first_limb); }
  __device__ word *limb_at(uint32_t limb, int64_t cell) const {
    return limbs + (limb - first_limb) * cells + cell;
  }
  __device__ void add_to_limb(uint32_t limb, uint32_t cell, int64_t more) const {
    if (__builtin_expect(more != 0, 0)) atomicAdd(limb_at(limb, cell), (word)more);
  }

  /* Unless another thread has been first. Gives the place of that limb in the window. */
  __device__ static uint32_t place_window(unsigned *entry, uint32_t limb) {
    uint32_t origin = atomicCAS(entry, 0u, limb + ORIGIN_BIAS - LIMBS_BELOW_FIRST_TERM);
    return origin == 0 ? LIMBS_BELOW_FIRST_TERM : limb + ORIGIN_BIAS - origin;
  }

  /* Of the sum, which has this sign. The carries are made from the lowest limb up, and the digits
   * under the top 64 bits matter only in whether any is set. */
  __device__ double size_of(int64_t cell, int64_t sign) const {
    double size = 0;
    uint64_t below = 0; /* the two digits under the present one */
    bool has_more = false;
    int64_t carry = 0;
    for (uint32_t k = first_limb; k < end_limb || carry != 0; k++, carry >>= 32) {
      if (k < end_limb) carry += sign * (int64_t)*limb_at(k, cell);
      uint64_t top = (uint64_t)carry << 32 | below >> 32;
      if ((uint32_t)carry != 0) {
        int zeros = __clz((int)carry);
        uint64_t rest = (uint64_t)(uint32_t)below << zeros;
        uint64_t bits = top << zeros | rest >> 32 | ((uint32_t)rest != 0 || has_more);
        size = ldexp((double)bits, 32 * ((int)k - 1) - zeros - 1075);
      }
      has_more |= (uint32_t)below != 0;
      below = top;
    }
    return size;
  }
};

} // namespace binwise
