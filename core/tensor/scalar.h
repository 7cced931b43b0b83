/* Making and reading a bw_scalar. */
#pragma once

#include <math.h>

#include "tensor/arithmetic.h"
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

/* The nearest float64 that is not above the value, or with `upwards` not below it. An int64 may
 * equal no float64, and rounded the right way it still compares with every edge as it should. */
static inline double bw_round_to_real(bw_dtype type, bw_wide value, bool upwards) {
  if (type != BW_INT64) return value.real;
  double nearest = (double)value.integer;
  int direction = upwards ? 1 : -1;
  bool has_rounded_wrongly = bw_compare_mixed(value.integer, nearest) == direction;
  return has_rounded_wrongly ? nextafter(nearest, direction * HUGE_VAL) : nearest;
}

static inline double bw_nearest_real(const bw_scalar *value) {
  return value->is_integer ? (double)value->integer : value->real;
}

/* These two undo bw_scalar_of. */
static inline bw_dtype bw_type_of(const bw_scalar *value) {
  return value->is_integer ? BW_INT64 : BW_FLOAT64;
}

static inline bw_wide bw_wide_of(const bw_scalar *value) {
  return value->is_integer ? (bw_wide){.integer = value->integer} : (bw_wide){.real = value->real};
}
