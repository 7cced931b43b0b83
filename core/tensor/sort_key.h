/* Sort keys: an int64 for each element, which orders as the elements sort. An integer is its own
 * key, and a float's is the bits of its magnitude, with its sign. So -0 equals 0, and all NaNs get
 * one key above infinity's. */
#pragma once

#include "tensor/element.h"

BW_INLINE bw_dtype bw_signed_bits_dtype(bw_dtype dtype) {
  return dtype == BW_FLOAT64 ? BW_INT64 : dtype == BW_FLOAT32 ? BW_INT32 : BW_INT16;
}

/* The bits of a float dtype, less the sign. */
BW_INLINE int64_t bw_magnitude_mask(bw_dtype dtype) {
  return INT64_MAX >> (64 - 8 * bw_size_of(dtype));
}

BW_INLINE int64_t bw_infinity_key(bw_dtype dtype) {
  switch (dtype) {
  case BW_FLOAT16: return 0x7c00;
  case BW_BFLOAT16: return 0x7f80;
  case BW_FLOAT32: return 0x7f800000;
  default: return 0x7ff0000000000000;
  }
}

/* The bits of the quiet NaN that has no payload. */
BW_INLINE int64_t bw_nan_key(bw_dtype dtype) {
  return bw_infinity_key(dtype) | bw_infinity_key(dtype) >> 1;
}

/* `bits` are those of a float, as a signed integer of its size. */
BW_INLINE int64_t bw_key_of_bits(bw_dtype dtype, int64_t bits) {
  int64_t magnitude = bits & bw_magnitude_mask(dtype), sign = bits >> 63;
  return magnitude > bw_infinity_key(dtype) ? bw_nan_key(dtype) : (magnitude ^ sign) - sign;
}

/* A zero comes out as +0. */
BW_INLINE int64_t bw_bits_of_key(bw_dtype dtype, int64_t key) {
  return bw_is_float(dtype) && key < 0 ? -key | ~bw_magnitude_mask(dtype) : key;
}

BW_INLINE int64_t bw_load_key(bw_dtype dtype, const void *data, int64_t i) {
  if (!bw_is_float(dtype)) return bw_load_integer(dtype, data, i);
  return bw_key_of_bits(dtype, bw_load_integer(bw_signed_bits_dtype(dtype), data, i));
}

BW_INLINE void bw_store_key(bw_dtype dtype, void *data, int64_t i, int64_t key) {
  bw_store_integer(bw_bits_dtype(dtype), data, i, bw_bits_of_key(dtype, key));
}

BW_INLINE int64_t bw_key_of(bw_dtype dtype, bw_wide value) {
  switch (dtype) {
  case BW_FLOAT16: return bw_key_of_bits(dtype, (int16_t)bw_to_float16(value.real));
  case BW_BFLOAT16: return bw_key_of_bits(dtype, (int16_t)bw_to_bfloat16(value.real));
  case BW_FLOAT32: return bw_key_of_bits(dtype, (int32_t)bw_float_bits((float)value.real));
  case BW_FLOAT64: return bw_key_of_bits(dtype, value.integer);
  default: return value.integer;
  }
}

BW_INLINE double bw_real_of_key(bw_dtype dtype, int64_t key) {
  bw_wide bits = {bw_bits_of_key(dtype, key)};
  switch (dtype) {
  case BW_FLOAT16: return bw_from_float16((uint16_t)bits.integer);
  case BW_BFLOAT16: return bw_from_bfloat16((uint16_t)bits.integer);
  case BW_FLOAT32: return bw_float_from_bits((uint32_t)bits.integer);
  case BW_FLOAT64: return bits.real;
  default: return (double)key;
  }
}
