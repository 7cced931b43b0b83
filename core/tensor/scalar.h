/* Making and reading a bw_scalar. */
#pragma once

#include <math.h>

#include "tensor/element.h"

static inline bw_scalar bw_integer(int64_t value) {
  return (bw_scalar){.integer = value, .is_integer = true};
}

/* LuaJIT keeps its type tags in the payloads of NaNs, so no other payload may be handed out. */
static inline bw_scalar bw_real(double value) {
  return (bw_scalar){.real = isnan(value) ? NAN : value};
}

static inline bw_scalar bw_scalar_of(bw_dtype dtype, bw_wide value) {
  return bw_is_float(dtype) ? bw_real(value.real) : bw_integer(value.integer);
}

static inline double bw_nearest_real(const bw_scalar *value) {
  return value->is_integer ? (double)value->integer : value->real;
}
