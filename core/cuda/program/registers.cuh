/* The registers of a program, each of which holds a value for every row of a tile. */
#pragma once

#include "cuda/program/program.cuh"

namespace binwise {

/* A bit for each row of a tile. */
using tile_mask = uint32_t;

union alignas(16) tile_register {
  float float32[TILE];
  double float64[TILE];
  int64_t int64[TILE];
  tile_mask chosen; /* by a filter */

  template <typename T> __device__ auto &as() {
    if constexpr (std::is_same_v<T, float>) return float32;
    if constexpr (std::is_same_v<T, double>) return float64;
    if constexpr (std::is_same_v<T, int64_t>) return int64;
  }

  /* These two serve the steps that are too rare for code of their own for each type. */
  __device__ bw_wide get(bw_dtype dtype, int j) const {
    return held_as(dtype) == BW_FLOAT32 ? wide_real(float32[j]) : bw_wide{int64[j]};
  }
  __device__ void set(bw_dtype dtype, int j, bw_wide value) {
    if (held_as(dtype) == BW_FLOAT32)
      float32[j] = (float)value.real;
    else
      int64[j] = value.integer;
  }

  /* As `load` gives the elements of held_as(dtype). */
  __device__ __forceinline__ tile_bits bits(bw_dtype dtype) const {
    tile_bits found;
    if (held_as(dtype) == BW_FLOAT32)
      FOR_TILE(j) found.of[j] = bw_float_bits(float32[j]);
    else
      FOR_TILE(j) found.of[j] = (uint64_t)int64[j];
    return found;
  }
};

/* Calls visit with a value of the type in which registers hold the dtype. */
template <typename Visit>
__device__ __forceinline__ void with_held_type(bw_dtype dtype, const Visit &visit) {
  if (held_as(dtype) == BW_FLOAT32)
    visit(float{});
  else if (dtype == BW_FLOAT64)
    visit(double{});
  else
    visit(int64_t{});
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the variable */
#define ONE_BY_ONE(j, count) _Pragma("unroll 1") for (int j = 0; j < (count); j++)

} // namespace binwise
