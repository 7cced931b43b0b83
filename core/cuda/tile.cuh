/* Loading values of any dtype. A thread takes a tile of them through each step together, so the
 * choice of a dtype or a method is made once for a tile, and one kernel serves them all. */
#pragma once

#include <type_traits>

#include "cuda/launch.cuh"

namespace binwise {

/* Lines lie in a grid, which is enough for any dimension of a contiguous tensor. */
struct line_place {
  uint32_t outer, inner;
};

/* Values along lines. Strides are in elements. */
struct operand {
  const void *data;
  int64_t stride, inner_stride, outer_stride;
  bw_dtype dtype;

  __device__ int64_t start_of(line_place line) const {
    return line.outer * outer_stride + line.inner * inner_stride;
  }
};

constexpr int QUAD = 4, TILE = 2 * QUAD;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the variable */
#define FOR_TILE(j) _Pragma("unroll") for (int j = 0; j < TILE; j++)

/* A thread's points: `count` of them, from position `first` and `step` apart. Where every operand
 * allows vector loads, it is instead quads of neighbours that start so. */
struct tile {
  line_place line;
  int64_t first;
  uint32_t step;
  int count;
  bool in_quads;
};

/* Each element's bits, with zeros above them. */
struct tile_bits {
  uint64_t of[TILE];
};

/* Neighbouring elements, which one or two instructions move. */
template <typename T> struct alignas(sizeof(T) < 4 ? QUAD * sizeof(T) : sizeof(uint4)) quad {
  T of[QUAD];
};

template <typename T> __device__ __forceinline__ quad<T> load_quad(const T *first) {
  using vector = std::conditional_t<sizeof(T) == 1, unsigned,
                                    std::conditional_t<sizeof(T) == 2, uint2, uint4>>;
  constexpr int VECTORS = sizeof(quad<T>) / sizeof(vector);
  vector vectors[VECTORS];
#pragma unroll
  for (int k = 0; k < VECTORS; k++) vectors[k] = __ldg(reinterpret_cast<const vector *>(first) + k);
  quad<T> loaded;
  memcpy(&loaded, vectors, sizeof loaded);
  return loaded;
}

template <typename Bits>
__device__ __forceinline__ tile_bits load_as(const operand &values, const tile &where) {
  const Bits *element = static_cast<const Bits *>(values.data) + values.start_of(where.line) +
                        where.first * values.stride;
  tile_bits bits;
  if (where.in_quads) {
    quad<Bits> quads[] = {load_quad(element), load_quad(element + where.step)};
    FOR_TILE(j) bits.of[j] = quads[j / QUAD].of[j % QUAD];
  } else {
    FOR_TILE(j) {
      bits.of[j] = j < where.count ? __ldg(element) : 0;
      element += where.step * values.stride;
    }
  }
  return bits;
}

__device__ __forceinline__ tile_bits load(const operand &values, const tile &where) {
  switch (bw_size_of(values.dtype)) {
  case 1: return load_as<unsigned char>(values, where);
  case 2: return load_as<unsigned short>(values, where);
  case 4: return load_as<unsigned>(values, where);
  default: return load_as<unsigned long long>(values, where);
  }
}

/* ---- From bits to values, for the dtypes that each type can hold ---- */

__device__ __forceinline__ void decode(int64_t (&out)[TILE], bw_dtype dtype,
                                       const tile_bits &bits) {
  bool extends_sign = dtype == BW_INT8 || dtype == BW_INT16 || dtype == BW_INT32;
  uint64_t sign = extends_sign ? uint64_t{1} << (8 * bw_size_of(dtype) - 1) : 0;
  if (dtype == BW_BOOL)
    FOR_TILE(j) out[j] = bits.of[j] != 0;
  else
    FOR_TILE(j) out[j] = (int64_t)((bits.of[j] ^ sign) - sign);
}

__device__ __forceinline__ void decode(float (&out)[TILE], bw_dtype dtype, const tile_bits &bits) {
  int shift = dtype == BW_BFLOAT16 ? 16 : 0;
  if (dtype == BW_FLOAT16)
    FOR_TILE(j) out[j] = bw_from_float16((uint16_t)bits.of[j]);
  else
    FOR_TILE(j) out[j] = bw_float_from_bits((uint32_t)bits.of[j] << shift);
}

template <typename Narrower>
__device__ __forceinline__ void widen(double (&out)[TILE], bw_dtype dtype, const tile_bits &bits) {
  Narrower values[TILE];
  decode(values, dtype, bits);
  FOR_TILE(j) out[j] = (double)values[j];
}

__device__ __forceinline__ void decode(double (&out)[TILE], bw_dtype dtype, const tile_bits &bits) {
  if (dtype == BW_FLOAT64)
    FOR_TILE(j) out[j] = bw_wide{(int64_t)bits.of[j]}.real;
  else if (bw_is_float(dtype))
    widen<float>(out, dtype, bits);
  else
    widen<int64_t>(out, dtype, bits);
}

inline bool is_aligned_for_quads(const void *data, bw_dtype dtype) {
  return reinterpret_cast<uintptr_t>(data) % bw_min(QUAD * bw_size_of(dtype), sizeof(uint4)) == 0;
}

} // namespace binwise
