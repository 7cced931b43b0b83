/* Running a program inside a kernel. A thread takes a tile of neighbouring rows through each
 * instruction together, so that choosing what to do is paid for once for them all. Its registers
 * are in local memory, which stays in the multiprocessor's cache. */
#pragma once

#include "cuda/program/arithmetic.cuh"

namespace binwise {

inline int64_t tiles_in(const program &code) { return bw_divide_up(code.rows, TILE); }

class interpreter {
public:
  __device__ __forceinline__ interpreter(const program &given, tile_register *memory,
                                         int64_t number)
      : first_row(number * TILE), registers(memory), code(given),
        count((int)bw_min(TILE, given.rows - first_row)) {}

  /* Goes on until it comes to the instruction with that number. */
  __device__ __forceinline__ void run_up_to(int end) {
#pragma unroll 1
    for (; next < end; next++) {
      const instruction &step = code.code[next];
      tile_mask failed = run(step, registers[step.result]);
      if (failed && failed & chosen_by(step.filter)) atomicOr(code.has_failed, 1u);
    }
  }

  __device__ tile_mask chosen_by(uint8_t filter) const {
    return filter == NO_FILTER ? (1u << count) - 1 : registers[filter].chosen;
  }

  const int64_t first_row;
  tile_register *const registers;

private:
  const program &code;
  const int count; /* the rows past it have values too, which nothing uses */
  int next = 0;

  __device__ __forceinline__ tile_mask run(const instruction &step, tile_register &out) const {
    auto operand = [&](int k) -> tile_register & { return registers[step.operands[k]]; };
    switch (step.kind) {
    case BW_LOAD: load_register(out, step); return 0;
    case BW_MAP: return map_registers(out, step, operand(0), operand(1));
    case BW_STORE: store_register(step, operand(0)); return 0;
    case BW_CONVERT: return convert_register(out, step, operand(0));
    case BW_TAKE: return take(out, step, operand(0));
    case BW_POSITIONS:
      ONE_BY_ONE(j, TILE) out.float64[j] = (double)(first_row + j);
      return 0;
    case BW_CONSTANT:
      FOR_TILE(j) out.set((bw_dtype)step.dtype, j, step.constant);
      return 0;
    case BW_CHOOSE: choose(out, step, operand(0), operand(1), operand(2)); return 0;
    default: out.chosen = chosen_by(step.filter) & truths_in(operand(0)); return 0;
    }
  }

  __device__ __forceinline__ static tile_mask truths_in(const tile_register &mask) {
    tile_mask truths = 0;
    FOR_TILE(j) truths |= (mask.int64[j] != 0) << j;
    return truths;
  }

  __device__ __forceinline__ static void choose(tile_register &out, const instruction &step,
                                                const tile_register &mask, const tile_register &a,
                                                const tile_register &b) {
    tile_mask truths = truths_in(mask);
    if (held_as((bw_dtype)step.dtype) == BW_FLOAT32)
      FOR_TILE(j) out.float32[j] = (truths >> j & 1 ? a : b).float32[j];
    else
      FOR_TILE(j) out.int64[j] = (truths >> j & 1 ? a : b).int64[j];
  }

  __device__ __forceinline__ static tile_mask take(tile_register &out, const instruction &step,
                                                   const tile_register &offsets) {
    auto dtype = (bw_dtype)step.dtype;
    tile_mask failed = 0;
    ONE_BY_ONE(j, TILE) {
      uint64_t entry = (uint64_t)offsets.int64[j] - step.least_offset;
      bool is_inside = entry < (uint64_t)step.stride;
      out.set(dtype, j, is_inside ? bw_load(dtype, step.data, (int64_t)entry) : bw_wide{0});
      failed |= !is_inside << j;
    }
    return failed;
  }

  /* ---- Memory ---- */

  /* Whether the tile's elements are `stride` apart, as they are unless it can span two lines. */
  __device__ bool is_evenly_spaced(const instruction &step) const {
    if (step.view == NO_VIEW) return true;
    const bw_tensor &view = code.views[step.view];
    return (uint64_t)view.shape[view.ndim - 1] % TILE == 0;
  }

  __device__ int64_t offset_of(const instruction &step, int j) const {
    return step.view == NO_VIEW ? (first_row + j) * step.stride
                                : bw_offset_at(&code.views[step.view], first_row + j);
  }

  template <typename T>
  __device__ __forceinline__ void load_quads(T (&out)[TILE], const instruction &step) const {
    const T *first = static_cast<const T *>(step.data) + offset_of(step, 0);
    quad<T> quads[] = {load_quad(first), load_quad(first + QUAD)};
    FOR_TILE(j) out[j] = quads[j / QUAD].of[j % QUAD];
  }

  __device__ __forceinline__ void load_register(tile_register &out, const instruction &step) const {
    auto dtype = (bw_dtype)step.dtype;
    if (!is_evenly_spaced(step)) {
      ONE_BY_ONE(j, TILE)
        out.set(dtype, j, j < count ? bw_load(dtype, step.data, offset_of(step, j)) : bw_wide{0});
      return;
    }
    bool in_quads = step.in_quads && count == TILE;
    if (in_quads && dtype == BW_FLOAT32) return load_quads(out.float32, step);
    if (in_quads && (dtype == BW_FLOAT64 || dtype == BW_INT64)) return load_quads(out.int64, step);
    operand values = {step.data, step.stride, offset_of(step, 0), 0, dtype};
    tile_bits bits = load(values, {{0, 1}, 0, in_quads ? QUAD : 1u, count, in_quads});
    with_held_type(dtype, [&](auto held) {
      if constexpr (std::is_same_v<decltype(held), double>)
        FOR_TILE(j) out.int64[j] = (int64_t)bits.of[j];
      else
        decode(out.as<decltype(held)>(), dtype, bits);
    });
  }

  template <typename Element, typename T>
  __device__ __forceinline__ void store_quads(const instruction &step,
                                              const T (&values)[TILE]) const {
    quad<Element> quads[TILE / QUAD];
    FOR_TILE(j) quads[j / QUAD].of[j % QUAD] = (Element)values[j];
    auto *to =
        reinterpret_cast<quad<Element> *>(static_cast<Element *>(step.data) + offset_of(step, 0));
    to[0] = quads[0], to[1] = quads[1];
  }

  __device__ __forceinline__ void store_halves(const instruction &step,
                                               const float (&values)[TILE]) const {
    uint16_t halves[TILE];
    if (step.dtype == BW_FLOAT16)
      FOR_TILE(j) halves[j] = bw_to_float16(values[j]);
    else
      FOR_TILE(j) halves[j] = bw_to_bfloat16(values[j]);
    store_quads<uint16_t>(step, halves);
  }

  __device__ __forceinline__ void store_register(const instruction &step,
                                                 const tile_register &x) const {
    auto from = (bw_dtype)step.type, to = (bw_dtype)step.dtype;
    if (!step.in_quads || count < TILE || !is_evenly_spaced(step) || held_as(from) != held_as(to)) {
      ONE_BY_ONE(j, count) bw_store(to, step.data, offset_of(step, j), from, x.get(from, j));
      return;
    }
    switch (to) {
    case BW_FLOAT32: return store_quads<float>(step, x.float32);
    case BW_FLOAT16:
    case BW_BFLOAT16: return store_halves(step, x.float32);
    case BW_BOOL: return store_quads<bool>(step, x.int64);
    case BW_UINT8:
    case BW_INT8: return store_quads<uint8_t>(step, x.int64);
    case BW_UINT16:
    case BW_INT16: return store_quads<uint16_t>(step, x.int64);
    case BW_UINT32:
    case BW_INT32: return store_quads<uint32_t>(step, x.int64);
    default: return store_quads<int64_t>(step, x.int64);
    }
  }
};

} // namespace binwise
