/* A plan as the counting kernels get it, and the ways to count it. */
#pragma once

#include "cuda/count/slots.cuh"
#include "cuda/tile.cuh"

namespace binwise {

struct line_grid {
  uint32_t count, inner_count;

  __device__ line_place operator[](uint32_t line) const {
    return {line / inner_count, line % inner_count};
  }
};

struct axis_values {
  operand x;
  bw_prepared_axis axis;
};

/* The cell of a point that is outside an axis. */
constexpr uint32_t NO_CELL = UINT32_MAX;

/* A point's cell among the axes so far, with its slot on one more. */
__device__ inline uint32_t next_cell(uint32_t cell, uint32_t slot, uint32_t extent, bool flow) {
  uint32_t position = slot - !flow;
  return cell != NO_CELL && position < extent ? cell * extent + position : NO_CELL;
}

struct points {
  int64_t length; /* of a line */
  line_grid lines;
  uint32_t cells; /* for each line */
  bool flow;
  int axis_count;
  operand weights, samples; /* with no data if there are none */
  axis_values axes[BW_MAX_DIMS];

  /* Too short to keep a warp busy, so that a block should take several. */
  bool has_short_lines() const { return lines.count > 1 && length < 2 * int64_t{WARP}; }

  /* These take points one at a time, numbered through all the lines. */
  __device__ int64_t offset_of(const operand &values, int64_t point) const {
    return values.start_of(lines[(uint32_t)(point / length)]) + point % length * values.stride;
  }
  __device__ double real_at(const operand &values, int64_t point) const {
    return bw_load_real(values.dtype, values.data, offset_of(values, point));
  }
  /* Outside, it is the one after the last line's last. */
  __device__ uint32_t cell_of(int64_t point) const {
    auto cell = (uint32_t)(point / length);
    for (int k = 0; k < axis_count; k++) {
      const auto &[x, axis] = axes[k];
      uint32_t slot = slot_at(axis, x.dtype, x.data, offset_of(x, point));
      cell = next_cell(cell, slot, bw_extent(&axis, flow), flow);
    }
    return cell == NO_CELL ? lines.count * cells : cell;
  }
};

/* These add to the table, or with `overwrite` do as bw_plan says. */
/* One axis and no weights. `counted` says whether it has a kernel for the points' dtype and layout.
 */
bw_status count_vectors(bool *counted, const bw_table *table, bool overwrite, const points &all);
/* These two take any points. */
bw_status count_tiles(const bw_table *table, bool overwrite, const points &all);
bw_status add_weights(const bw_table *table, bool overwrite, const points &all);
/* One line, for a profile. */
bw_status add_moments(const bw_table *table, const points &all);

} // namespace binwise
