/* Sums, extremes and counts of NaN. */
#pragma once

#include "cpu/kernels.h"

#define NAME extremes_uint8
#define TYPE uint8_t
#define DTYPE BW_UINT8
#include "cpu/loops/extremes_of.h"

#define NAME extremes_int8
#define TYPE int8_t
#define DTYPE BW_INT8
#include "cpu/loops/extremes_of.h"

#define NAME extremes_uint16
#define TYPE uint16_t
#define DTYPE BW_UINT16
#include "cpu/loops/extremes_of.h"

#define NAME extremes_int16
#define TYPE int16_t
#define DTYPE BW_INT16
#include "cpu/loops/extremes_of.h"

#define NAME extremes_uint32
#define TYPE uint32_t
#define DTYPE BW_UINT32
#include "cpu/loops/extremes_of.h"

#define NAME extremes_int32
#define TYPE int32_t
#define DTYPE BW_INT32
#include "cpu/loops/extremes_of.h"

#define NAME extremes_int64
#define TYPE int64_t
#define DTYPE BW_INT64
#include "cpu/loops/extremes_of.h"

#define NAME extremes_float32
#define TYPE float
#define DTYPE BW_FLOAT32
#include "cpu/loops/extremes_of.h"

#define NAME extremes_float64
#define TYPE double
#define DTYPE BW_FLOAT64
#include "cpu/loops/extremes_of.h"

static bw_extremes extremes(bw_dtype dtype, const void *x, int64_t n) {
  switch (dtype) {
  case BW_UINT8: return extremes_uint8(x, n);
  case BW_INT8: return extremes_int8(x, n);
  case BW_UINT16: return extremes_uint16(x, n);
  case BW_INT16: return extremes_int16(x, n);
  case BW_UINT32: return extremes_uint32(x, n);
  case BW_INT32: return extremes_int32(x, n);
  case BW_INT64: return extremes_int64(x, n);
  case BW_FLOAT32: return extremes_float32(x, n);
  default: return extremes_float64(x, n);
  }
}

BW_INLINE void add_term(double *value, double *error, double term) {
  bw_sum sum = bw_add_term((bw_sum){*value, *error}, term);
  *value = sum.value;
  *error = sum.error;
}

/* A float32 term leaves 29 bits to spare, so those need no compensation. */
BW_INLINE void add_real(double *value, double *error, bw_dtype type, const void *x, int64_t i) {
  if (type == BW_FLOAT32)
    *value += bw_load_real(type, x, i);
  else
    add_term(value, error, bw_load_real(type, x, i));
}

BW_INLINE void sum_reals(bw_sum_lanes *lanes, bw_dtype type, const void *x, int64_t n) {
  double values[BW_SUM_LANES], errors[BW_SUM_LANES];
  memcpy(values, lanes->values, sizeof values);
  memcpy(errors, lanes->errors, sizeof errors);
  int64_t i = 0;
  for (; i + BW_SUM_LANES <= n; i += BW_SUM_LANES) {
#pragma omp simd
    for (int j = 0; j < BW_SUM_LANES; j++) add_real(&values[j], &errors[j], type, x, i + j);
  }
  memcpy(lanes->values, values, sizeof values);
  memcpy(lanes->errors, errors, sizeof errors);
  for (int j = 0; i + j < n; j++)
    add_real(&lanes->values[j].real, &lanes->errors[j], type, x, i + j);
}

BW_INLINE void sum_integers(bw_wide *total, bw_dtype type, const void *x, int64_t n) {
  uint64_t sum = (uint64_t)total->integer;
  int64_t part = n / BW_PARTS;
  for (int64_t i = 0; i < part; i++)
    for (int64_t k = 0; k < BW_PARTS; k++) sum += (uint64_t)bw_load_integer(type, x, k * part + i);
  for (int64_t i = part * BW_PARTS; i < n; i++) sum += (uint64_t)bw_load_integer(type, x, i);
  total->integer = (int64_t)sum;
}

/* Each lane counts in one byte, for as long as that cannot overflow. */
static void count_truths(bw_wide *total, const uint8_t *x, int64_t n) {
  enum { LANES = 64, RUN = LANES * 252 };
  int64_t start = 0;
  for (int64_t part; (part = bw_min(RUN, n - start) / BW_PARTS / LANES * LANES) > 0;
       start += BW_PARTS * part) {
    uint8_t counts[LANES] = {0};
    for (const uint8_t *next = x + start; next < x + start + part; next += LANES) {
#pragma omp simd
      for (int j = 0; j < LANES; j++)
        for (int k = 0; k < BW_PARTS; k++) counts[j] += next[k * part + j] != 0;
    }
    sum_integers(total, BW_UINT8, counts, LANES);
  }
  sum_integers(total, BW_BOOL, x + start, n - start);
}

static void sum(bw_sum_lanes *lanes, bw_dtype type, const void *x, int64_t n) {
  switch (type) {
  case BW_BOOL: count_truths(lanes->values, x, n); break;
  case BW_UINT8: sum_integers(lanes->values, BW_UINT8, x, n); break;
  case BW_INT32: sum_integers(lanes->values, BW_INT32, x, n); break;
  case BW_INT64: sum_integers(lanes->values, BW_INT64, x, n); break;
  case BW_FLOAT32: sum_reals(lanes, BW_FLOAT32, x, n); break;
  default: sum_reals(lanes, BW_FLOAT64, x, n);
  }
}

/* The extremes tell this too, but slowly for float32. Here one comparison tests two values, and
 * each flag is as wide as its values, which vectorises best. */
BW_INLINE bool has_nan_among(bw_dtype type, const void *x, int64_t n) {
  const float *floats = x;
  const double *doubles = x;
  int64_t half = n / 2, in_doubles = 0;
  int32_t in_floats = 0;
  if (type == BW_FLOAT32)
    for (int64_t i = half; i < n; i++) in_floats -= isunordered(floats[i - half], floats[i]);
  else if (type == BW_FLOAT64)
    for (int64_t i = half; i < n; i++) in_doubles -= isunordered(doubles[i - half], doubles[i]);
  return in_floats || in_doubles;
}

static uint32_t count_nans(bw_dtype type, const void *x, int64_t n) {
  if (!has_nan_among(type, x, n)) return 0;
  uint32_t count = 0;
  if (type == BW_FLOAT32)
    for (int64_t i = 0; i < n; i++) count += isnan(((const float *)x)[i]) != 0;
  else
    for (int64_t i = 0; i < n; i++) count += isnan(((const double *)x)[i]) != 0;
  return count;
}
