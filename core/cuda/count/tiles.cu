/* Counting any points: with weights, on several axes, of any dtypes and at any stride.
 *
 * A thread takes a tile of points through each step together: load, convert, locate, add. So the
 * choice of dtype and method is made once for a tile, and one kernel serves them all. */
#include "cuda/count/kernel.cuh"

namespace binwise {
namespace {

constexpr int TILE = 8, QUAD = 4;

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

template <typename Bits>
__device__ __forceinline__ void load_quad(uint64_t *out, const Bits *quad) {
  using vector = std::conditional_t<sizeof(Bits) == 1, unsigned,
                                    std::conditional_t<sizeof(Bits) == 2, uint2, uint4>>;
  constexpr int VECTORS = QUAD * sizeof(Bits) / sizeof(vector);
  vector vectors[VECTORS];
  Bits elements[QUAD];
#pragma unroll
  for (int k = 0; k < VECTORS; k++) vectors[k] = __ldg(reinterpret_cast<const vector *>(quad) + k);
  memcpy(elements, vectors, sizeof elements);
#pragma unroll
  for (int j = 0; j < QUAD; j++) out[j] = elements[j];
}

template <typename Bits>
__device__ __forceinline__ tile_bits load_as(const operand &values, const tile &where) {
  const Bits *element = static_cast<const Bits *>(values.data) + values.start_of(where.line) +
                        where.first * values.stride;
  tile_bits bits;
  if (where.in_quads) {
#pragma unroll
    for (int j = 0; j < TILE; j += QUAD, element += where.step) load_quad(&bits.of[j], element);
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

/* ---- From values to cells ---- */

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
  __device__ __forceinline__ void locate(const axis_values &values, const tile_bits &bits) {
    switch (locating_for(values.axis)) {
    case locating::IDS: return by<id_slots<int64_t>>(values, bits);
    case locating::ON_FLOAT32_EDGES: return by<float32_slots<BW_FLOAT32>>(values, bits);
    case locating::ON_FLOAT64_EDGES: return by<float32_slots<BW_FLOAT64>>(values, bits);
    case locating::IN_FLOAT64: return by<float64_slots>(values, bits);
    default:
      if (values.axis.type == BW_INT64) return by<any_slots<int64_t>>(values, bits);
      return by<any_slots<double>>(values, bits);
    }
  }

  template <typename Slots>
  __device__ __forceinline__ void by(const axis_values &values, const tile_bits &bits) {
    Slots slot_of{values.axis};
    typename Slots::value x[TILE];
    decode(x, values.x.dtype, bits);
    FOR_TILE(j) of[j] = next_cell(of[j], slot_of(x[j]), bw_extent(&values.axis, flow), flow);
  }
};

struct tile_reader : points {
  static constexpr int THREADS = 896; /* which leaves each 72 registers; with 64 it would spill */
  bool has_quads;

  /* The team takes the next TILE points for each of its threads, or those that are left. */
  __device__ tile tile_at(line_place line, int64_t start, const share &own) const {
    if (start + int64_t{TILE} * own.team > length) {
      auto after_first = (uint32_t)(length - 1 - start - own.rank);
      return {line, start + own.rank, own.team, 1 + (int)(after_first / own.team), false};
    }
    uint32_t width = has_quads ? QUAD : 1;
    return {line, start + int64_t{own.rank} * width, own.team * width, TILE, has_quads};
  }

  template <typename Histogram>
  __device__ void add_to(const Histogram &histogram, const count_layout &, const share &own) const {
    line_place line = lines[own.line];
    for (int64_t start = 0; start + own.rank < length; start += int64_t{TILE} * own.team) {
      tile where = tile_at(line, start, own);
      tile_cells found = {{}, flow};
      FOR_TILE(j) found.of[j] = j < where.count ? 0 : NO_CELL;
#pragma unroll 1
      for (int k = 0; k < axis_count; k++) found.locate(axes[k], load(axes[k].x, where));
      if constexpr (Histogram::WEIGHTED) {
        double amounts[TILE];
        decode(amounts, weights.dtype, load(weights, where));
        FOR_TILE(j) histogram.add(found.of[j], amounts[j]);
      } else {
        FOR_TILE(j) histogram.add(found.of[j], 1);
      }
    }
  }
};

bool allows_quads(const operand &values, const line_grid &lines) {
  int64_t alignment = bw_min(QUAD * bw_size_of(values.dtype), sizeof(uint4));
  return values.stride == 1 && reinterpret_cast<uintptr_t>(values.data) % alignment == 0 &&
         (lines.inner_count == 1 || values.inner_stride % QUAD == 0) &&
         (lines.inner_count == lines.count || values.outer_stride % QUAD == 0);
}

template <typename Amount> auto kernel_for(const count_layout &layout) {
  return layout.is_whole ? count_kernel<whole_histogram<Amount>, tile_reader>
                         : count_kernel<cached_histogram<Amount>, tile_reader>;
}

} // namespace

bw_status count_tiles(const bw_table *table, bool overwrite, const points &all) {
  device_scope scope(table->first.device);
  BW_TRY(scope.status);
  const operand &x = all.axes->x;
  /* Neighbouring threads should read neighbouring memory. */
  bool are_interleaved = all.lines.inner_count > 1 && llabs(x.inner_stride) < llabs(x.stride);
  count_needs needs = {all.lines.count, all.length, tile_reader::THREADS};
  needs.rows = all.cells + 1; /* the last is for what is outside */
  needs.shares_lines = are_interleaved || all.has_short_lines();
  count_layout layout = choose_layout(table, overwrite, needs, scope.facts);

  tile_reader reader = {all, !all.weights.data || allows_quads(all.weights, all.lines)};
  for (int k = 0; k < all.axis_count; k++)
    reader.has_quads &= allows_quads(all.axes[k].x, all.lines);
  auto kernel = all.weights.data ? kernel_for<double>(layout) : kernel_for<unsigned>(layout);
  return launch_count(scope, kernel, table, overwrite, layout, reader);
}

} // namespace binwise
