/* Copying and casting. */
#pragma once

#include "cpu/kernels.h"

BW_INLINE void convert_between(bw_dtype to, void *out, bw_dtype from, const void *x, int64_t n) {
#pragma omp simd
  for (int64_t i = 0; i < n; i++) {
    if (bw_is_float(from))
      bw_store_real(to, out, i, bw_load_real(from, x, i));
    else if (to == BW_FLOAT32 && bw_size_of(from) < 4) /* there is no vector form from int64 */
      ((float *)out)[i] = (float)(int32_t)bw_load_integer(from, x, i);
    else if (to == BW_FLOAT64 && bw_size_of(from) < 4)
      ((double *)out)[i] = (int32_t)bw_load_integer(from, x, i);
    else
      bw_store_integer(to, out, i, bw_load_integer(from, x, i));
  }
}

BW_INLINE void convert_from(bw_dtype to, void *out, bw_dtype from, const void *x, int64_t n) {
  switch (to) {
  case BW_BOOL: convert_between(BW_BOOL, out, from, x, n); break;
  case BW_UINT8:
  case BW_INT8: convert_between(BW_UINT8, out, from, x, n); break;
  case BW_UINT16:
  case BW_INT16: convert_between(BW_UINT16, out, from, x, n); break;
  case BW_UINT32: convert_between(BW_UINT32, out, from, x, n); break;
  case BW_INT32: convert_between(BW_INT32, out, from, x, n); break;
  case BW_INT64: convert_between(BW_INT64, out, from, x, n); break;
  case BW_FLOAT16: convert_between(BW_FLOAT16, out, from, x, n); break;
  case BW_BFLOAT16: convert_between(BW_BFLOAT16, out, from, x, n); break;
  case BW_FLOAT32: convert_between(BW_FLOAT32, out, from, x, n); break;
  case BW_FLOAT64: convert_between(BW_FLOAT64, out, from, x, n); break;
  }
}

static void convert(bw_dtype to, void *out, bw_dtype from, const void *x, int64_t n) {
  switch (from) {
  case BW_BOOL: convert_from(to, out, BW_BOOL, x, n); break;
  case BW_UINT8: convert_from(to, out, BW_UINT8, x, n); break;
  case BW_INT8: convert_from(to, out, BW_INT8, x, n); break;
  case BW_UINT16: convert_from(to, out, BW_UINT16, x, n); break;
  case BW_INT16: convert_from(to, out, BW_INT16, x, n); break;
  case BW_UINT32: convert_from(to, out, BW_UINT32, x, n); break;
  case BW_INT32: convert_from(to, out, BW_INT32, x, n); break;
  case BW_INT64: convert_from(to, out, BW_INT64, x, n); break;
  case BW_FLOAT16: convert_from(to, out, BW_FLOAT16, x, n); break;
  case BW_BFLOAT16: convert_from(to, out, BW_BFLOAT16, x, n); break;
  case BW_FLOAT32: convert_from(to, out, BW_FLOAT32, x, n); break;
  case BW_FLOAT64: convert_from(to, out, BW_FLOAT64, x, n); break;
  }
}

/* `bits` is the integer dtype of the elements' size. */
BW_INLINE void move_strided(bw_dtype bits, void *restrict out, int64_t out_stride,
                            const void *restrict x, int64_t x_stride, int64_t n) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < n; i++)
    bw_store_integer(bits, out, i * out_stride, bw_load_integer(bits, x, i * x_stride));
}

/* Broadcast values and columns of pairs are common enough for vector loops of their own. */
BW_INLINE void move_bits(bw_dtype bits, void *out, int64_t out_stride, const void *x,
                         int64_t x_stride, int64_t n) {
  if (out_stride == 1 && x_stride == 1)
    memcpy(out, x, (size_t)(n * bw_size_of(bits)));
  else if (out_stride == 1 && x_stride == 0)
    move_strided(bits, out, 1, x, 0, n);
  else if (out_stride == 1 && x_stride == 2)
    move_strided(bits, out, 1, x, 2, n);
  else
    move_strided(bits, out, out_stride, x, x_stride, n);
}

static void move(int64_t size, void *out, int64_t out_stride, const void *x, int64_t x_stride,
                 int64_t n) {
  switch (size) {
  case 1: move_bits(BW_UINT8, out, out_stride, x, x_stride, n); break;
  case 2: move_bits(BW_UINT16, out, out_stride, x, x_stride, n); break;
  case 4: move_bits(BW_UINT32, out, out_stride, x, x_stride, n); break;
  default: move_bits(BW_INT64, out, out_stride, x, x_stride, n);
  }
}
