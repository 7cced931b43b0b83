/* The functions of tensor/operations.h, from SLEEF. Its "finz" forms fuse their multiply-adds in
 * the same way at every width of vector, and so give the same bits.
 *
 * The including file defines FLOATS and DOUBLES, which are SLEEF's types of vector, and
 * SLEEF_FLOAT(name, error) and SLEEF_DOUBLE(name, error), which are the names of its functions. */
#pragma once

#include <float.h>
#include <sleef.h>

#include "cpu/kernels.h"

/* The last vector is padded with zeros. */
#define VECTOR_LOOP(vector, call)                                                                  \
  for (size_t done = 0; done < bytes; done += sizeof(vector)) {                                    \
    vector x = {0}, y = {0};                                                                       \
    size_t length = bytes - done < sizeof(vector) ? bytes - done : sizeof(vector);                 \
    copy_vector(&x, (const char *)a + done, length, sizeof x);                                     \
    copy_vector(&y, (const char *)b + done, length, sizeof y);                                     \
    bw_take_prefetch_turns(queue, 2);                                                              \
    x = call;                                                                                      \
    copy_vector((char *)out + done, &x, length, sizeof x);                                         \
  }

/* A copy whose length is a constant is one instruction. */
BW_INLINE void copy_vector(void *to, const void *from, size_t length, size_t whole) {
  if (__builtin_expect(length == whole, 1))
    memcpy(to, from, whole);
  else
    memcpy(to, from, length);
}

#define DEFINE_LOOPS(op, name, operand_count, rule, error)                                         \
  static void name##_by_sleef(bw_dtype type, void *out, const void *a, const void *b,              \
                              size_t bytes, bw_prefetch_queue *queue) {                            \
    if (type == BW_FLOAT32)                                                                        \
      VECTOR_LOOP(FLOATS, SLEEF_FLOAT(name, error) BW_OPERANDS_##operand_count(x, y))              \
    else                                                                                           \
      VECTOR_LOOP(DOUBLES, SLEEF_DOUBLE(name, error) BW_OPERANDS_##operand_count(x, y))            \
  }
BW_FUNCTIONS(DEFINE_LOOPS)

static void by_sleef(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int n,
                     bw_prefetch_queue *queue) {
  size_t bytes = (size_t)(n * bw_size_of(type));
#define CALL_LOOP(op, name, ...)                                                                   \
  case op: name##_by_sleef(type, out, a, b, bytes, queue); break;
  switch (op) {
    BW_FUNCTIONS(CALL_LOOP)
  default: break;
  }
}

/* SLEEF overflows too early: its asinh from 1e154, and several others just short of the greatest
 * float. It also loses bits of subnormal operands. */
BW_INLINE bool is_beyond_sleef(bw_dtype type, const void *out, const void *a, int i) {
  if (type == BW_FLOAT32) {
    float size = fabsf(((const float *)a)[i]);
    return (size > 0) & ((size < FLT_MIN) | (fabsf(((const float *)out)[i]) > FLT_MAX));
  }
  double size = fabs(((const double *)a)[i]);
  return (size > 0) & ((size < DBL_MIN) | (fabs(((const double *)out)[i]) > DBL_MAX));
}

BW_INLINE void mend(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int n) {
  int found = 0;
  for (int i = 0; i < n; i++) found |= is_beyond_sleef(type, out, a, i);
  for (int i = 0; found && i < n; i++)
    if (is_beyond_sleef(type, out, a, i)) bw_apply_by_libm(op, type, out, a, b, i);
}

/* So near 0, an odd function whose slope there is 1 rounds to its operand. For three of them SLEEF
 * gives the next float, which is just past 1 ULP. */
BW_INLINE void keep_tiny_operands(bw_dtype type, void *out, const void *a, int n) {
  for (int i = 0; i < n; i++) {
    if (type == BW_FLOAT32) {
      float x = ((const float *)a)[i], result = ((float *)out)[i];
      ((float *)out)[i] = fabsf(x) < 0x1p-12f ? x : result;
    } else {
      double x = ((const double *)a)[i], result = ((double *)out)[i];
      ((double *)out)[i] = fabs(x) < 0x1p-27 ? x : result;
    }
  }
}

/* A square is computed as a product, which rounds correctly. A whole power of ten is the float that
 * a person would type, which SLEEF misses by a bit for 1e-5. */
BW_INLINE void power(bw_dtype type, void *out, const void *a, const void *b, int n,
                     bw_prefetch_queue *queue) {
  int squares = 0;
  for (int i = 0; i < n; i++) squares += bw_load_real(type, b, i) == 2;
  if (squares == n) {
    for (int i = 0; i < n; i++)
      bw_store_real(type, out, i, bw_load_real(type, a, i) * bw_load_real(type, a, i));
    return;
  }
  by_sleef(BW_POWER, type, out, a, b, n, queue);
  for (int i = 0; i < n; i++) {
    double base = bw_load_real(type, a, i), exponent = bw_load_real(type, b, i);
    if (exponent == 2 || (base == 10 && exponent == rint(exponent)) ||
        is_beyond_sleef(type, out, a, i))
      bw_apply_by_libm(BW_POWER, type, out, a, b, i);
  }
}

BW_INLINE void apply_typed(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int n,
                           bw_prefetch_queue *queue) {
  if (op == BW_POWER) {
    power(type, out, a, b, n, queue);
    return;
  }
  by_sleef(op, type, out, a, b, n, queue);
  if (op == BW_TANH || op == BW_ASINH || op == BW_ATANH) keep_tiny_operands(type, out, a, n);
  mend(op, type, out, a, b, n);
}

static void apply_function(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int n,
                           bw_prefetch_queue *queue) {
  if (type == BW_FLOAT32)
    apply_typed(op, BW_FLOAT32, out, a, b, n, queue);
  else
    apply_typed(op, BW_FLOAT64, out, a, b, n, queue);
}
