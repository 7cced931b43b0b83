/* Equally spaced edges, as NumPy computes them. Compiled by C and by CUDA. */
#pragma once

#include <math.h>

#include "base/inline.h"

/* `lo` and `step` are halved, and `factor` is 2, where hi - lo overflows. */
typedef struct {
  int64_t bins;
  double lo, step, factor, hi;
} bw_spacing;

static inline bw_spacing bw_space(double lo, double hi, int64_t bins) {
  double factor = isinf(hi - lo) ? 2 : 1;
  bw_spacing spacing = {bins, lo / factor, (hi / factor - lo / factor) / (double)bins, factor, hi};
  return spacing;
}

/* Every edge but the last, which is `hi`. The build forbids fusing this multiply and add. */
BW_INLINE double bw_inner_edge(const bw_spacing *spacing, double i) {
  return spacing->factor * (spacing->lo + i * spacing->step);
}

BW_INLINE double bw_edge(const bw_spacing *spacing, int64_t i) {
  return i == spacing->bins ? spacing->hi : bw_inner_edge(spacing, (double)i);
}
