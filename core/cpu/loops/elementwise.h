/* Elementwise arithmetic, with a vector loop for each operation and loop type. */
#pragma once

#include "cpu/kernels.h"

enum { BYTES_PER_TURN = 256 };

BW_INLINE void map_span(bw_op op, bw_dtype type, void *out, const void *a, const void *b,
                        int64_t start, int64_t end) {
#pragma omp simd
  for (int64_t i = start; i < end; i++) {
    bw_wide left = bw_load(type, a, i), right = bw_load(type, b, i);
    if (bw_is_predicate(op))
      ((uint8_t *)out)[i] = bw_test(op, type, left, right);
    else if (type == BW_FLOAT32)
      ((float *)out)[i] = bw_apply_float32(op, ((const float *)a)[i], ((const float *)b)[i]);
    else
      bw_store(type, out, i, type, bw_apply(op, type, left, right));
  }
}

BW_INLINE void map_run(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int n,
                       bw_prefetch_queue *queue) {
  if (bw_is_bitwise(op) && bw_is_float(type)) return; /* it has been refused, and needs no loop */
  const int64_t span = BYTES_PER_TURN / bw_size_of(type);
  int64_t i = 0;
  for (; i + span <= n; i += span) {
    bw_take_prefetch_turns(queue, 1);
    map_span(op, type, out, a, b, i, i + span);
  }
  map_span(op, type, out, a, b, i, n);
}

BW_INLINE void map_typed(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int n,
                         bw_prefetch_queue *queue) {
#define MAP_CASE(op, name, operand_count, rule)                                                    \
  case op: map_run(op, type, out, a, (operand_count) == 1 ? a : b, n, queue); break;
  switch (op) {
    BW_ARITHMETIC(MAP_CASE)
  default: map_run(BW_POWER, type, out, a, b, n, queue);
  }
}

static void map(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int n,
                bw_prefetch_queue *queue) {
  bw_prefetch_queue own = *queue; /* which no store can alias, and so stays in registers */
  switch (type) {
  case BW_BOOL: map_typed(op, BW_BOOL, out, a, b, n, &own); break;
  case BW_UINT8: map_typed(op, BW_UINT8, out, a, b, n, &own); break;
  case BW_INT32: map_typed(op, BW_INT32, out, a, b, n, &own); break;
  case BW_INT64: map_typed(op, BW_INT64, out, a, b, n, &own); break;
  case BW_FLOAT32: map_typed(op, BW_FLOAT32, out, a, b, n, &own); break;
  default: map_typed(op, BW_FLOAT64, out, a, b, n, &own);
  }
  *queue = own;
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
