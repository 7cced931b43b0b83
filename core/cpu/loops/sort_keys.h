/* What sorting and selecting do to whole blocks of keys. */
#pragma once

#include "cpu/kernels.h"
#include "tensor/sort_key.h"

/* bw_load_key for the floats of up to 32 bits, of which a vector then takes twice as many. */
BW_INLINE int32_t load_narrow_key(bw_dtype dtype, const void *x, int64_t i) {
  int32_t bits = (int32_t)bw_load_integer(bw_signed_bits_dtype(dtype), x, i);
  int32_t magnitude = bits & (int32_t)bw_magnitude_mask(dtype), sign = bits >> 31;
  return magnitude > (int32_t)bw_infinity_key(dtype) ? (int32_t)bw_nan_key(dtype)
                                                     : (magnitude ^ sign) - sign;
}

BW_INLINE void load_keys_of(bw_dtype dtype, int64_t *restrict keys, const void *x, int64_t n,
                            int64_t flip) {
  bool is_narrow_float = bw_is_float(dtype) && dtype != BW_FLOAT64;
#pragma omp simd
  for (int64_t i = 0; i < n; i++)
    keys[i] = is_narrow_float ? load_narrow_key(dtype, x, i) ^ (int32_t)flip
                              : bw_load_key(dtype, x, i) ^ flip;
}

static void load_keys(bw_dtype dtype, int64_t *keys, const void *x, int64_t n, int64_t flip) {
  switch (dtype) {
  case BW_BOOL: load_keys_of(BW_BOOL, keys, x, n, flip); break;
  case BW_UINT8: load_keys_of(BW_UINT8, keys, x, n, flip); break;
  case BW_INT8: load_keys_of(BW_INT8, keys, x, n, flip); break;
  case BW_UINT16: load_keys_of(BW_UINT16, keys, x, n, flip); break;
  case BW_INT16: load_keys_of(BW_INT16, keys, x, n, flip); break;
  case BW_UINT32: load_keys_of(BW_UINT32, keys, x, n, flip); break;
  case BW_INT32: load_keys_of(BW_INT32, keys, x, n, flip); break;
  case BW_INT64: load_keys_of(BW_INT64, keys, x, n, flip); break;
  case BW_FLOAT16: load_keys_of(BW_FLOAT16, keys, x, n, flip); break;
  case BW_BFLOAT16: load_keys_of(BW_BFLOAT16, keys, x, n, flip); break;
  case BW_FLOAT32: load_keys_of(BW_FLOAT32, keys, x, n, flip); break;
  case BW_FLOAT64: load_keys_of(BW_FLOAT64, keys, x, n, flip); break;
  }
}

/* A few lanes at a time, so that their minima stay in registers. */
static void lane_minima(int64_t *minima, int64_t lanes, const int64_t *keys, int64_t rows) {
  for (int64_t first = 0; first < lanes; first += BW_FEW_KEYS) {
    int64_t least[BW_FEW_KEYS];
    for (int j = 0; j < BW_FEW_KEYS; j++) least[j] = keys[first + j];
    for (int64_t row = 1; row < rows; row++) {
#pragma omp simd
      for (int j = 0; j < BW_FEW_KEYS; j++)
        least[j] = bw_min(least[j], keys[row * lanes + first + j]);
    }
    for (int j = 0; j < BW_FEW_KEYS; j++) minima[first + j] = least[j];
  }
}

/* A key's rank is the count of lesser ones. Comparing all pairs leaves no branch to mispredict. */
static void argsort_few(int64_t *order, const int64_t keys[BW_FEW_KEYS], int n) {
  int64_t ranks[BW_FEW_KEYS] = {0};
  for (int i = 0; i < n; i++) {
#pragma omp simd
    for (int j = 0; j < BW_FEW_KEYS; j++) ranks[j] += keys[i] < keys[j];
  }
  uint8_t earlier_ties[BW_FEW_KEYS] = {0};
  for (int i = 0; i < n; i++) order[ranks[i] + earlier_ties[ranks[i]]++] = i;
}

static int keep_inside(double *kept, int64_t *below, const double *x, int n, double lo, double hi,
                       bw_lookahead next) {
  int count = 0, lesser = 0;
  for (int i = 0; i < n; i++) {
    kept[count] = x[i];
    lesser += x[i] < lo;
    count += !(x[i] < lo) & !(x[i] > hi);
  }
  *below += lesser;
  return count;
}
