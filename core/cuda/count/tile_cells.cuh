/* Finding the cells of a tile of points. */
#pragma once

#include "cuda/count/points.cuh"

namespace binwise {

template <typename Value> struct any_slots {
  using value = Value;
  const bw_prepared_axis &axis;

  __device__ uint32_t operator()(int64_t x) const { return slot_by_any_method(axis, bw_wide{x}); }
  __device__ uint32_t operator()(double x) const { return slot_by_any_method(axis, wide_real(x)); }
};

struct tile_cells {
  uint32_t of[TILE];
  bool flow;

  /* Takes one more axis into account. */
  __device__ __forceinline__ void locate(const bw_prepared_axis &axis, bw_dtype dtype,
                                         const tile_bits &bits) {
    switch (locating_for(axis)) {
    case locating::IDS: return by<id_slots<int64_t>>(axis, dtype, bits);
    case locating::ON_FLOAT32_EDGES: return by<float32_slots<BW_FLOAT32>>(axis, dtype, bits);
    case locating::ON_FLOAT64_EDGES: return by<float32_slots<BW_FLOAT64>>(axis, dtype, bits);
    case locating::IN_FLOAT64: return by<float64_slots>(axis, dtype, bits);
    default:
      if (axis.type == BW_INT64) return by<any_slots<int64_t>>(axis, dtype, bits);
      return by<any_slots<double>>(axis, dtype, bits);
    }
  }

  template <typename Slots>
  __device__ __forceinline__ void by(const bw_prepared_axis &axis, bw_dtype dtype,
                                     const tile_bits &bits) {
    Slots slot_of{axis};
    typename Slots::value x[TILE];
    decode(x, dtype, bits);
    FOR_TILE(j) of[j] = next_cell(of[j], slot_of(x[j]), bw_extent(&axis, flow), flow);
  }
};

} // namespace binwise
