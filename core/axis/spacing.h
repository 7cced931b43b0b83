/* Equally spaced edges that a formula gives. Compiled by C and by CUDA. */
#pragma once

#include <math.h>

#include "tensor/element.h"

/* Edge i is (start + i * step) / divisor, rounded to `dtype`. NumPy's edges have no divisor.
 * Decimal edges have whole numbers for all three, so that only the division rounds. */
typedef struct {
  double start, step;
  double reciprocal, reciprocal_rest; /* whose sum is 1 / divisor to 105 bits */
  bool divides;
  bw_dtype dtype;
} bw_edge_formula;

/* A quotient of whole numbers misses every tie by at least 1 / (2 * divisor) of its last place.
 * Below this divisor, multiplying by both parts of the reciprocal errs by less than that. */
#define BW_DIVISOR_LIMIT 0x1p50

static inline bw_edge_formula bw_linear_formula(double start, double step, bw_dtype dtype) {
  bw_edge_formula formula = {start, step, 1, 0, false, dtype};
  return formula;
}

static inline bw_edge_formula bw_quotient_formula(double start, double step, double divisor,
                                                  bw_dtype dtype) {
  double reciprocal = 1 / divisor, rest = fma(-reciprocal, divisor, 1) * reciprocal;
  bw_edge_formula formula = {start, step, reciprocal, rest, divisor != 1, dtype};
  return formula;
}

/* This gives the bits that a division would, and a GPU does it many times as fast. */
BW_INLINE double bw_over_divisor(const bw_edge_formula *formula, double dividend) {
  if (!formula->divides) return dividend;
  return fma(dividend, formula->reciprocal, dividend * formula->reciprocal_rest);
}

/* The build forbids fusing this multiply and add. */
BW_INLINE double bw_formula_edge(const bw_edge_formula *formula, double i) {
  return bw_round_to(formula->dtype, bw_over_divisor(formula, formula->start + i * formula->step));
}

/* The formula gives every edge but the last, which is `hi`. */
typedef struct {
  bw_edge_formula formula;
  int64_t bins;
  double hi;
} bw_spacing;

/* Where hi - lo overflows, the edges are twice those between the halves of lo and hi. */
static inline bw_spacing bw_numpy_spacing(double lo, double hi, int64_t bins, bw_dtype dtype) {
  bw_spacing spacing = {
      isinf(hi - lo) ? bw_quotient_formula(lo / 2, (hi / 2 - lo / 2) / (double)bins, 0.5, dtype)
                     : bw_linear_formula(lo, (hi - lo) / (double)bins, dtype),
      bins, bw_round_to(dtype, hi)};
  return spacing;
}

BW_INLINE double bw_edge(const bw_spacing *spacing, int64_t i) {
  return i == spacing->bins ? spacing->hi : bw_formula_edge(&spacing->formula, (double)i);
}
