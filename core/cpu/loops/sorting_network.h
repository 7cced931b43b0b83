/* Sorting keys that are as wide as their elements, and so fit in the result's own memory. */
#pragma once

#include "cpu/kernels.h"
#include "tensor/sort_key.h"

#define NAME(step) step##_int32
#define TYPE int32_t
#define FLOAT_DTYPE BW_FLOAT32
#include "cpu/loops/sorting_network_of.h"

#define NAME(step) step##_int64
#define TYPE int64_t
#define FLOAT_DTYPE BW_FLOAT64
#include "cpu/loops/sorting_network_of.h"

/* With its top bit flipped, a uint32 orders as an int32. */
BW_INLINE int32_t narrow_flip(bw_dtype dtype, int64_t flip) {
  return (int32_t)flip ^ (dtype == BW_UINT32 ? INT32_MIN : 0);
}

static bool encode_keys(bw_dtype dtype, void *keys, const void *x, int64_t n, int64_t flip) {
  return bw_size_of(dtype) == sizeof(int32_t)
             ? encode_int32(keys, x, n, bw_is_float(dtype), narrow_flip(dtype, flip))
             : encode_int64(keys, x, n, bw_is_float(dtype), flip);
}

static void decode_keys(bw_dtype dtype, void *keys, int64_t n, int64_t flip) {
  if (bw_size_of(dtype) == sizeof(int32_t))
    decode_int32(keys, n, bw_is_float(dtype), narrow_flip(dtype, flip));
  else
    decode_int64(keys, n, bw_is_float(dtype), flip);
}

static void sort_by_network(bw_dtype type, void *keys, int lines, int length) {
  if (type == BW_INT32)
    sort_by_network_int32(keys, lines, length);
  else
    sort_by_network_int64(keys, lines, length);
}
