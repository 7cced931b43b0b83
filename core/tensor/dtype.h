/* Facts about the twelve dtypes. */
#pragma once

#include "base/inline.h"
#include "binwise.h"

BW_INLINE bool bw_is_float(bw_dtype dtype) { return dtype >= BW_FLOAT16; }
BW_INLINE bool bw_is_integer(bw_dtype dtype) { return dtype != BW_BOOL && !bw_is_float(dtype); }

/* The 64-bit dtype that holds every value of `dtype`. */
BW_INLINE bw_dtype bw_widest(bw_dtype dtype) { return bw_is_float(dtype) ? BW_FLOAT64 : BW_INT64; }

BW_INLINE int64_t bw_size_of(bw_dtype dtype) {
  switch (dtype) {
  case BW_BOOL:
  case BW_UINT8:
  case BW_INT8: return 1;
  case BW_UINT16:
  case BW_INT16:
  case BW_FLOAT16:
  case BW_BFLOAT16: return 2;
  case BW_UINT32:
  case BW_INT32:
  case BW_FLOAT32: return 4;
  default: return 8;
  }
}

/* No value of an integer dtype, or bool, is larger than this in size. */
BW_INLINE double bw_size_limit(bw_dtype dtype) {
  int64_t bytes = bw_size_of(dtype);
  return bytes == 8 ? 0x1p63 : (double)((int64_t)1 << 8 * bytes);
}

/* The integer dtype of the same size, for moving elements without looking at them. */
BW_INLINE bw_dtype bw_bits_dtype(bw_dtype dtype) {
  int64_t size = bw_size_of(dtype);
  return size == 1 ? BW_UINT8 : size == 2 ? BW_UINT16 : size == 4 ? BW_UINT32 : BW_INT64;
}

bw_status bw_check_dtype(bw_dtype dtype);
const char *bw_dtype_name(bw_dtype dtype);
/* Whether every value of `from` can be cast to `to`. Float dtypes and bool take anything. */
bool bw_always_fits(bw_dtype from, bw_dtype to);
/* Whether `value`, truncated, can be cast to `dtype`. */
bool bw_fits(const bw_scalar *value, bw_dtype dtype);
