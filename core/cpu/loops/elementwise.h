/* Elementwise operations. The cheap ones get a vector loop for each loop type. */
#pragma once

#include "cpu/kernels.h"

BW_INLINE void map_run(bw_op op, bw_dtype type, void *out, const void *a, const void *b,
                       int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    bw_wide left = bw_load(type, a, i), right = bw_load(type, b, i);
    if (bw_is_predicate(op))
      ((uint8_t *)out)[i] = bw_test(op, type, left, right);
    else
      bw_store(type, out, i, type, bw_apply(op, type, left, right));
  }
}

BW_INLINE void map_typed(bw_op op, bw_dtype type, void *out, const void *a, const void *b,
                         int64_t n) {
  switch (op) {
  case BW_ADD: map_run(BW_ADD, type, out, a, b, n); break;
  case BW_SUBTRACT: map_run(BW_SUBTRACT, type, out, a, b, n); break;
  case BW_MULTIPLY: map_run(BW_MULTIPLY, type, out, a, b, n); break;
  case BW_DIVIDE: map_run(BW_DIVIDE, type, out, a, b, n); break;
  case BW_FLOOR_DIVIDE: map_run(BW_FLOOR_DIVIDE, type, out, a, b, n); break;
  case BW_MINIMUM: map_run(BW_MINIMUM, type, out, a, b, n); break;
  case BW_MAXIMUM: map_run(BW_MAXIMUM, type, out, a, b, n); break;
  case BW_EQUAL: map_run(BW_EQUAL, type, out, a, b, n); break;
  case BW_NOT_EQUAL: map_run(BW_NOT_EQUAL, type, out, a, b, n); break;
  case BW_LESS: map_run(BW_LESS, type, out, a, b, n); break;
  case BW_LESS_EQUAL: map_run(BW_LESS_EQUAL, type, out, a, b, n); break;
  case BW_AND: map_run(BW_AND, type, out, a, b, n); break;
  case BW_OR: map_run(BW_OR, type, out, a, b, n); break;
  case BW_NOT: map_run(BW_NOT, type, out, a, a, n); break;
  case BW_IS_NAN: map_run(BW_IS_NAN, type, out, a, a, n); break;
  case BW_NEGATE: map_run(BW_NEGATE, type, out, a, a, n); break;
  case BW_ABS: map_run(BW_ABS, type, out, a, a, n); break;
  case BW_FLOOR: map_run(BW_FLOOR, type, out, a, a, n); break;
  case BW_CEIL: map_run(BW_CEIL, type, out, a, a, n); break;
  case BW_ROUND: map_run(BW_ROUND, type, out, a, a, n); break;
  case BW_IS_FINITE: map_run(BW_IS_FINITE, type, out, a, a, n); break;
  case BW_SQRT: map_run(BW_SQRT, type, out, a, a, n); break;
  default: map_run(op, type, out, a, b, n);
  }
}

static void map(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int64_t n) {
  switch (type) {
  case BW_BOOL: map_typed(op, BW_BOOL, out, a, b, n); break;
  case BW_UINT8: map_typed(op, BW_UINT8, out, a, b, n); break;
  case BW_INT32: map_typed(op, BW_INT32, out, a, b, n); break;
  case BW_INT64: map_typed(op, BW_INT64, out, a, b, n); break;
  case BW_FLOAT32: map_typed(op, BW_FLOAT32, out, a, b, n); break;
  default: map_typed(op, BW_FLOAT64, out, a, b, n);
  }
}

BW_INLINE void choose_bits(bw_dtype bits, void *restrict out, const uint8_t *mask, const void *a,
                           const void *b, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    int64_t if_true = bw_load_integer(bits, a, i), if_false = bw_load_integer(bits, b, i);
    bw_store_integer(bits, out, i, mask[i] ? if_true : if_false);
  }
}

static void choose(int64_t size, void *out, const uint8_t *mask, const void *a, const void *b,
                   int64_t n) {
  switch (size) {
  case 1: choose_bits(BW_UINT8, out, mask, a, b, n); break;
  case 2: choose_bits(BW_UINT16, out, mask, a, b, n); break;
  case 4: choose_bits(BW_UINT32, out, mask, a, b, n); break;
  default: choose_bits(BW_INT64, out, mask, a, b, n);
  }
}

static void space(bw_dtype dtype, void *out, const bw_spacing *spacing, int64_t first, int n) {
  bw_edge_formula formula = spacing->formula;
  formula.dtype = BW_FLOAT64; /* the store rounds */
  if (dtype == BW_FLOAT32)
    for (int i = 0; i < n; i++)
      ((float *)out)[i] = (float)bw_formula_edge(&formula, (double)first + i);
  else
    for (int i = 0; i < n; i++) ((double *)out)[i] = bw_formula_edge(&formula, (double)first + i);
}
