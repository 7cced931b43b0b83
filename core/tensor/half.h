/* float16 and bfloat16, to and from wider floats. Narrowing rounds once, to nearest even. */
#pragma once

#include <math.h>
#include <string.h>

#include "base/inline.h"

BW_INLINE uint32_t bw_float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

BW_INLINE float bw_float_from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

BW_INLINE float bw_from_bfloat16(uint16_t bits) { return bw_float_from_bits((uint32_t)bits << 16); }

BW_INLINE float bw_from_float16(uint16_t bits) {
#ifdef __CUDA_ARCH__ /* a GPU has an instruction for this */
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#else
  uint32_t magnitude = bits & 0x7fffu;
  uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
  uint32_t normal = (magnitude << 13) + (rebias << 23);
  uint32_t subnormal = bw_float_bits((float)(int32_t)magnitude * 0x1p-24f);
  return bw_float_from_bits((magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000u) << 16);
#endif
}

/* Rounds to the float with an odd last bit unless exact, so that rounding that float to 16 bits
 * equals rounding the double. */
BW_INLINE uint32_t bw_round_to_odd(double value) {
  float nearest = (float)value;
  uint32_t towards_zero = bw_float_bits(nearest) - (fabs((double)nearest) > fabs(value));
  return towards_zero | ((double)nearest != value);
}

BW_INLINE uint32_t bw_shift_to_even(uint32_t bits, int shift) {
  return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

BW_INLINE uint16_t bw_to_bfloat16(double value) {
  return (uint16_t)(value != value ? 0x7fc0 : bw_shift_to_even(bw_round_to_odd(value), 16));
}

BW_INLINE uint16_t bw_to_float16(double value) {
  uint32_t bits = bw_round_to_odd(value), magnitude = bits & 0x7fffffffu;
  float size = bw_float_from_bits(magnitude);
  uint32_t normal = bw_shift_to_even(magnitude - ((127u - 15) << 23), 13);
  /* The floats from 0.5 up are 2^-24 apart, as float16's subnormals are. */
  uint32_t subnormal = bw_float_bits(size + 0.5f) - bw_float_bits(0.5f);
  uint32_t finite = size < 0x1p-14f ? subnormal : normal;
  uint32_t other = size != size ? 0x7e00 : 0x7c00;
  return (uint16_t)((size < 65520.0f ? finite : other) | (bits >> 16 & 0x8000));
}
