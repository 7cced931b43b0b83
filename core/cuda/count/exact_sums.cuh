/* Sums of floats that have the same bits in any order of adding, because they are exact until they
 * are rounded once, at the end. This is Kulisch's long accumulator.
 *
 * A sum is a fixed-point number in limbs that stand 32 bits apart. A term's 53 bits fall into three
 * of them, and integer atomics add those. In device memory a limb has 64 bits, so carries can wait.
 * In shared memory only 32-bit atomics are native, so each addition there passes on its carry. */
#pragma once

#include <cfloat>
#include <type_traits>

#include "cuda/launch.cuh"

namespace binwise {

/* The binary exponents that the terms' sizes lie within, on both sides of 0. */
constexpr int FLOAT32_REACH = 149, ANY_REACH = 1074;

inline int reach_of(bw_dtype dtype, bool is_squared) {
  return dtype == BW_FLOAT64 ? ANY_REACH : FLOAT32_REACH * (is_squared ? 2 : 1);
}

/* A finite term. Limb k counts units of 2^(32 k - 1075), and the digits are for those from `limb`.
 * Only the last can be negative. */
template <typename Real> struct term_digits {
  static constexpr bool IS_WIDE = sizeof(Real) == 8;
  static constexpr uint32_t COUNT = IS_WIDE ? 3 : 2, FRACTION_BITS = IS_WIDE ? 52 : 23;
  static constexpr uint32_t LAST_EXPONENT = IS_WIDE ? 2047 : 255;
  using bits = std::conditional_t<IS_WIDE, int64_t, int32_t>;
  uint32_t limb;
  int64_t of[3];
  bool is_normal;

  /* `leading_bit` is 0 for a term that is subnormal. */
  __device__ term_digits(Real term, bits leading_bit) {
    bits all = IS_WIDE ? (bits)__double_as_longlong(term) : __float_as_int((float)term);
    uint32_t exponent = (uint32_t)(all >> FRACTION_BITS) & LAST_EXPONENT;
    uint32_t position = (leading_bit ? exponent : 1) + (IS_WIDE ? 0 : 1075 - 150),
             shift = position % 32;
    bits size = (all & ((bits{1} << FRACTION_BITS) - 1)) | leading_bit << FRACTION_BITS;
    int64_t significand = all < 0 ? -size : size;
    auto low = (int64_t)((uint64_t)significand << shift);
    limb = position / 32, is_normal = exponent - 1 < LAST_EXPONENT - 1;
    of[0] = (uint32_t)low, of[1] = IS_WIDE ? (uint32_t)(low >> 32) : low >> 32;
    of[2] = significand >> 32 >> (32 - shift);
  }
};

/* It is Cells for a private_table. An entry there has the number of a limb, and then a window on
 * the limbs from that one, which is placed round the first term that comes to it. */
class exact_sums {
public:
  static constexpr uint32_t WINDOW = 6, LIMBS_BELOW_FIRST_TERM = 2, WORDS = 1 + WINDOW;
  /* It is no limb's number. And a limb that starts halfway carries rarely, whatever the signs. */
  static constexpr unsigned EMPTY = 1u << 31;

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
      term_digits<double> digits(term, fabs(term) >= DBL_MIN);
      for (uint32_t k = 0; k < 3; k++) add_to_limb(digits.limb + k, cell, digits.of[k]);
    }
  }

  template <typename Real>
  __device__ void add_to_entry(unsigned *entry, uint32_t cell, Real term) const {
    term_digits<Real> digits(term, 1);
    constexpr uint32_t COUNT = term_digits<Real>::COUNT;
    uint32_t place = digits.limb - *static_cast<volatile unsigned *>(entry);
    if (__builtin_expect(!digits.is_normal || place > WINDOW - COUNT, 0)) {
      if (term == 0) return;
      if (digits.is_normal) place = place_window(entry, digits.limb);
      if (!digits.is_normal || place > WINDOW - COUNT) return add(cell, term);
    }
    int64_t carry = 0;
#pragma unroll
    for (uint32_t k = 0; k < COUNT; k++) {
      int64_t more = digits.of[k] + carry;
      carry = (atomicAdd(entry + 1 + place + k, (unsigned)more) + more) >> 32;
    }
    add_to_limb(digits.limb + COUNT, cell, carry);
  }

  __device__ void merge_entry(const unsigned *entry, uint32_t cell) const {
    for (uint32_t k = 0; k < WINDOW; k++)
      add_to_limb(*entry + k, cell, int64_t{entry[1 + k]} - EMPTY);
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
    uint32_t first = atomicCAS(entry, EMPTY, limb - LIMBS_BELOW_FIRST_TERM);
    return first == EMPTY ? LIMBS_BELOW_FIRST_TERM : limb - first;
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
