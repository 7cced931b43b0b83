/* The stand-in for float16. */
#pragma once

#include "tensor/half.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's own names */
struct __half {
  uint16_t bits;
};

inline __half __ushort_as_half(uint16_t bits) { return {bits}; }
/* NOLINTEND(bugprone-reserved-identifier) */

inline __half operator+(__half a, __half b) {
  return {bw_to_float16((double)bw_from_float16(a.bits) + bw_from_float16(b.bits))};
}
