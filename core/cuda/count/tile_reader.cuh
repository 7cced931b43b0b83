/* Reading any points from tensors: on several axes, of any dtypes and at any stride. */
#pragma once

#include "cuda/count/kernel.cuh"
#include "cuda/count/terms.cuh"

namespace binwise {

inline bool allows_quads(const operand &values, const line_grid &lines) {
  return !values.data || (values.stride == 1 && is_aligned_for_quads(values.data, values.dtype) &&
                          (lines.inner_count == 1 || values.inner_stride % QUAD == 0) &&
                          (lines.inner_count == lines.count || values.outer_stride % QUAD == 0));
}

/* The source of terms. */
struct tile_in_tensors {
  static constexpr uint32_t first_cell = 0;
  uint32_t cells, fields;
  const points &all;
  const tile &where;

  __device__ __forceinline__ void read_weights(double (&out)[TILE]) const {
    if (all.weights.data) return decode(out, all.weights.dtype, load(all.weights, where));
    FOR_TILE(j) out[j] = 1;
  }
  __device__ __forceinline__ void read_samples(double (&out)[TILE]) const {
    decode(out, all.samples.dtype, load(all.samples, where));
  }
};

template <typename Terms> struct tile_reader : points {
  static constexpr int THREADS = Terms::THREADS;
  Terms terms;
  uint32_t fields;
  bool has_quads;

  tile_reader(const points &all, const Terms &given, uint32_t field_count)
      : points(all), terms(given), fields(field_count),
        has_quads(allows_quads(weights, lines) && allows_quads(samples, lines)) {
    for (int k = 0; k < axis_count; k++) has_quads &= allows_quads(axes[k].x, lines);
  }

  count_needs needs() const {
    const operand &x = axes->x;
    /* Neighbouring threads should read neighbouring memory. */
    bool are_interleaved = lines.inner_count > 1 && llabs(x.inner_stride) < llabs(x.stride);
    count_needs found = {lines.count, length, int64_t{fields} * cells, THREADS};
    found.shares_lines = are_interleaved || has_short_lines();
    return found;
  }

  /* The team takes the next TILE points for each of its threads, or those that are left. */
  __device__ tile tile_at(line_place line, int64_t start, const share &own) const {
    if (start + int64_t{TILE} * own.team > length) {
      auto after_first = (uint32_t)(length - 1 - start - own.rank);
      return {line, start + own.rank, own.team, 1 + (int)(after_first / own.team), false};
    }
    uint32_t width = has_quads ? QUAD : 1;
    return {line, start + int64_t{own.rank} * width, own.team * width, TILE, has_quads};
  }

  template <typename Table> __device__ void add_to(const Table &table, const share &own) const {
    line_place line = lines[own.line];
    for (int64_t start = 0; start + own.rank < length; start += int64_t{TILE} * own.team) {
      tile where = tile_at(line, start, own);
      tile_cells found = {{}, flow};
      FOR_TILE(j) found.of[j] = j < where.count ? 0 : NO_CELL;
#pragma unroll 1
      for (int k = 0; k < axis_count; k++)
        found.locate(axes[k].axis, axes[k].x.dtype, load(axes[k].x, where));
      terms.add(table, found, tile_in_tensors{cells, fields, *this, where});
    }
  }
};

} // namespace binwise
