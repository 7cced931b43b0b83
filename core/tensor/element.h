/* Reading and writing one element of any dtype, in C and in CUDA. */
#pragma once

#include "tensor/dtype.h"
#include "tensor/half.h"

/* A value of any dtype: `real` for the float dtypes, otherwise `integer`. */
typedef union {
  int64_t integer;
  double real;
} bw_wide;

/* `dtype` is not a float dtype. */
BW_INLINE int64_t bw_load_integer(bw_dtype dtype, const void *data, int64_t i) {
  switch (dtype) {
  case BW_BOOL: return ((const uint8_t *)data)[i] != 0;
  case BW_UINT8: return ((const uint8_t *)data)[i];
  case BW_INT8: return ((const int8_t *)data)[i];
  case BW_UINT16: return ((const uint16_t *)data)[i];
  case BW_INT16: return ((const int16_t *)data)[i];
  case BW_UINT32: return ((const uint32_t *)data)[i];
  case BW_INT32: return ((const int32_t *)data)[i];
  default: return ((const int64_t *)data)[i];
  }
}

BW_INLINE double bw_load_real(bw_dtype dtype, const void *data, int64_t i) {
  switch (dtype) {
  case BW_FLOAT16: return bw_from_float16(((const uint16_t *)data)[i]);
  case BW_BFLOAT16: return bw_from_bfloat16(((const uint16_t *)data)[i]);
  case BW_FLOAT32: return ((const float *)data)[i];
  case BW_FLOAT64: return ((const double *)data)[i];
  default: return (double)bw_load_integer(dtype, data, i);
  }
}

/* Truncates for an integer dtype, which must be able to hold the value. */
BW_INLINE void bw_store_real(bw_dtype dtype, void *data, int64_t i, double value) {
  switch (dtype) {
  case BW_BOOL: ((uint8_t *)data)[i] = value != 0; break;
  case BW_UINT8:
  case BW_INT8: ((uint8_t *)data)[i] = (uint8_t)(int32_t)value; break;
  case BW_UINT16:
  case BW_INT16: ((uint16_t *)data)[i] = (uint16_t)(int32_t)value; break;
  case BW_UINT32: ((uint32_t *)data)[i] = (uint32_t)value; break;
  case BW_INT32: ((int32_t *)data)[i] = (int32_t)value; break;
  case BW_INT64: ((int64_t *)data)[i] = (int64_t)value; break;
  case BW_FLOAT16: ((uint16_t *)data)[i] = bw_to_float16(value); break;
  case BW_BFLOAT16: ((uint16_t *)data)[i] = bw_to_bfloat16(value); break;
  case BW_FLOAT32: ((float *)data)[i] = (float)value; break;
  case BW_FLOAT64: ((double *)data)[i] = value; break;
  }
}

/* Wraps for an integer dtype. */
BW_INLINE void bw_store_integer(bw_dtype dtype, void *data, int64_t i, int64_t value) {
  switch (dtype) {
  case BW_BOOL: ((uint8_t *)data)[i] = value != 0; break;
  case BW_UINT8:
  case BW_INT8: ((uint8_t *)data)[i] = (uint8_t)value; break;
  case BW_UINT16:
  case BW_INT16: ((uint16_t *)data)[i] = (uint16_t)value; break;
  case BW_UINT32:
  case BW_INT32: ((uint32_t *)data)[i] = (uint32_t)value; break;
  case BW_INT64: ((int64_t *)data)[i] = value; break;
  case BW_FLOAT32: ((float *)data)[i] = (float)value; break;
  default: bw_store_real(dtype, data, i, (double)value);
  }
}

/* The element as a value of `as`, which is a float dtype if `dtype` is. */
BW_INLINE bw_wide bw_load_as(bw_dtype as, bw_dtype dtype, const void *data, int64_t i) {
  bw_wide value;
  if (bw_is_float(as))
    value.real = bw_load_real(dtype, data, i);
  else
    value.integer = bw_load_integer(dtype, data, i);
  return value;
}

BW_INLINE bw_wide bw_load(bw_dtype dtype, const void *data, int64_t i) {
  return bw_load_as(dtype, dtype, data, i);
}

/* Stores a value of the dtype `from`. */
BW_INLINE void bw_store(bw_dtype dtype, void *data, int64_t i, bw_dtype from, bw_wide value) {
  if (bw_is_float(from))
    bw_store_real(dtype, data, i, value.real);
  else
    bw_store_integer(dtype, data, i, value.integer);
}

/* What a float dtype keeps of `value`. */
BW_INLINE double bw_round_to(bw_dtype dtype, double value) {
  switch (dtype) {
  case BW_FLOAT16: return bw_from_float16(bw_to_float16(value));
  case BW_BFLOAT16: return bw_from_bfloat16(bw_to_bfloat16(value));
  case BW_FLOAT32: return (float)value;
  default: return value;
  }
}
