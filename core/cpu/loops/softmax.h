/* Softmax. Its exponential is written out, because the C library's does not vectorise. Every
 * instruction set fuses the same multiplications, and so gives the same bits. */
#pragma once

#include "cpu/blocks.h"

enum { HEADROOM = 60 };

static const double INVERSE_FACTORIALS[] = {
    1,          1,           1.0 / 2,      1.0 / 6,       1.0 / 24,       1.0 / 120,      1.0 / 720,
    1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600};

/* ln(2) comes in two parts, for twice the precision. */
#define NAME(step) step##_float32
#define TYPE float
#define BITS uint32_t
#define FMA fmaf
#define FRACTION_BITS 23
#define BIAS 127
#define ROUNDER BW_FLOAT_ROUNDER
#define DEGREE 6
#define UNDERFLOW (-104)
#define LN2_HIGH 0x1.62e4p-1f
#define LN2_LOW 0x1.7f7d1cp-20f
#include "cpu/loops/softmax_of.h"

#define NAME(step) step##_float64
#define TYPE double
#define BITS uint64_t
#define FMA fma
#define FRACTION_BITS 52
#define BIAS 1023
#define ROUNDER BW_DOUBLE_ROUNDER
#define DEGREE 12
#define UNDERFLOW (-746)
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33
#include "cpu/loops/softmax_of.h"

static double exponentials(bw_dtype type, void *out, const void *x, int n, double greatest) {
  return type == BW_FLOAT32 ? exponentials_float32(out, x, n, (float)greatest)
                            : exponentials_float64(out, x, n, greatest);
}

static void softmax(bw_dtype type, void *out, const void *x, int n, int length) {
  if (type == BW_FLOAT32)
    softmax_float32(out, x, n, length);
  else
    softmax_float64(out, x, n, length);
}

static void softmax_across(bw_dtype type, void *out, const void *x, int64_t rows, int columns,
                           int64_t gap) {
  if (type == BW_FLOAT32)
    softmax_across_float32(out, x, rows, columns, gap);
  else
    softmax_across_float64(out, x, rows, columns, gap);
}
