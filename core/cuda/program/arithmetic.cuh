/* Operations and conversions on registers. Each gives the rows that have no result. */
#pragma once

#include "cuda/functions.cuh"
#include "cuda/program/registers.cuh"

namespace binwise {

struct checked {
  bw_wide value;
  bool has_failed;
};

__device__ inline bw_operation operation_of(const instruction &step, bw_op op) {
  return {op, (bw_dtype)step.checked_type, (bw_dtype)step.dtype, step.can_fail};
}

static __device__ __noinline__ checked apply_any(bw_operation operation, bw_dtype type, bw_wide a,
                                                 bw_wide b) {
  bw_op op = operation.op;
  if (bw_is_predicate(op)) return {{bw_test(op, type, a, b)}, false};
  if (bw_calls_function(op, type)) return {wide_real(apply_function(op, a.real, b.real)), false};
  bw_wide result = bw_apply(op, type, a, b);
  return {result,
          operation.can_fail && bw_has_no_result(&operation, a.integer, b.integer, result.integer)};
}

template <bw_op OP, typename T>
__device__ __forceinline__ tile_mask map_tile(tile_register &out, const instruction &step,
                                              const T (&a)[TILE], const T (&b)[TILE]) {
  constexpr bw_dtype TYPE = std::is_integral_v<T> ? BW_INT64 : BW_FLOAT64;
  tile_mask failed = 0;
  if (bw_is_predicate(OP)) {
    FOR_TILE(j) out.int64[j] = bw_test(OP, TYPE, widened(a[j]), widened(b[j]));
  } else if constexpr (std::is_same_v<T, float>) {
    FOR_TILE(j) out.float32[j] = bw_apply_float32(OP, a[j], b[j]);
  } else if constexpr (std::is_same_v<T, double>) {
    FOR_TILE(j) out.float64[j] = bw_apply_real(OP, a[j], b[j]);
  } else {
    bw_operation operation = operation_of(step, OP);
    int64_t results[TILE];
    FOR_TILE(j) out.int64[j] = results[j] = bw_apply_integer(OP, a[j], b[j]);
    if (OP == BW_ADD || OP == BW_SUBTRACT || OP == BW_MULTIPLY)
      FOR_TILE(j)
        failed |= (step.can_fail && bw_has_no_result(&operation, a[j], b[j], results[j])) << j;
  }
  return failed;
}

/* The commonest operations have code for a whole tile. It is false for the others. */
template <typename T>
__device__ __forceinline__ bool map_common(tile_mask *failed, tile_register &out,
                                           const instruction &step, tile_register &left,
                                           tile_register &right) {
  T a[TILE], b[TILE];
  FOR_TILE(j) a[j] = left.as<T>()[j], b[j] = right.as<T>()[j];
#define BW_CASE(OP)                                                                                \
  case OP: *failed = map_tile<OP>(out, step, a, b); return true
  switch (step.op) {
    BW_CASE(BW_ADD);
    BW_CASE(BW_SUBTRACT);
    BW_CASE(BW_MULTIPLY);
    BW_CASE(BW_DIVIDE);
    BW_CASE(BW_SQRT);
    BW_CASE(BW_MINIMUM);
    BW_CASE(BW_MAXIMUM);
    BW_CASE(BW_EQUAL);
    BW_CASE(BW_NOT_EQUAL);
    BW_CASE(BW_LESS);
    BW_CASE(BW_LESS_EQUAL);
    BW_CASE(BW_AND);
    BW_CASE(BW_OR);
    BW_CASE(BW_NOT);
  default: return false;
  }
#undef BW_CASE
}

__device__ __forceinline__ tile_mask map_registers(tile_register &out, const instruction &step,
                                                   tile_register &a, tile_register &b) {
  auto type = (bw_dtype)step.type, dtype = (bw_dtype)step.dtype;
  tile_mask failed = 0;
  bool is_done = false;
  with_held_type(
      type, [&](auto held) { is_done = map_common<decltype(held)>(&failed, out, step, a, b); });
  ONE_BY_ONE(j, is_done ? 0 : TILE) {
    checked result =
        apply_any(operation_of(step, (bw_op)step.op), type, a.get(type, j), b.get(type, j));
    out.set(dtype, j, result.value);
    failed |= result.has_failed << j;
  }
  if (is_half(dtype))
    ONE_BY_ONE(j, TILE) out.float32[j] = (float)bw_round_to(dtype, out.float32[j]);
  return failed;
}

/* A value fits an integer dtype if it comes back from it, but for a fraction. */
static __device__ __noinline__ checked convert_any(bw_dtype to, bw_dtype from, bw_wide x) {
  bw_wide element;
  bw_store(to, &element, 0, from, x);
  bw_wide kept = bw_load(to, &element, 0);
  bool fits = bw_is_float(from) ? (double)kept.integer == trunc(x.real) && x.real < 0x1p63
                                : kept.integer == x.integer;
  return {kept, bw_is_integer(to) && !fits};
}

__device__ __forceinline__ tile_mask convert_register(tile_register &out, const instruction &step,
                                                      tile_register &x) {
  auto from = (bw_dtype)step.type, to = (bw_dtype)step.dtype;
  tile_mask failed = 0;
  if (step.can_fail || to == BW_BOOL || is_half(to)) {
    ONE_BY_ONE(j, TILE) {
      checked result = convert_any(to, from, x.get(from, j));
      out.set(to, j, result.value);
      failed |= result.has_failed << j;
    }
    return failed;
  }
  with_held_type(from, [&](auto old) {
    decltype(old) values[TILE];
    FOR_TILE(j) values[j] = x.as<decltype(old)>()[j];
    with_held_type(to, [&](auto held) {
      FOR_TILE(j) out.as<decltype(held)>()[j] = (decltype(held))values[j];
    });
  });
  return 0;
}

} // namespace binwise
