/* The counting kernel, in which locating and adding are fused. A Reader has add_to(table, share),
 * which reads one thread's share of a line and adds its points to the block's private table, and
 * THREADS, the most that a block may have. */
#pragma once

#include "cuda/count/private_histogram.cuh"
#include "cuda/count/private_table.cuh"

namespace binwise {

/* The thread is number `rank` of `team` that serve the line, in all blocks together. */
struct share {
  uint32_t line, rank, team;
};

template <typename Table, typename Reader>
__global__ void __launch_bounds__(Reader::THREADS, 1)
    count_kernel(const __grid_constant__ count_layout layout,
                 const __grid_constant__ typename Table::result result,
                 const __grid_constant__ Reader reader) {
  uint32_t per_line = blockDim.x / layout.lines_per_block;
  uint32_t first_line = blockIdx.x % layout.line_groups * layout.lines_per_block;
  share own = {first_line + threadIdx.x % layout.lines_per_block,
               blockIdx.x / layout.line_groups * per_line + threadIdx.x / layout.lines_per_block,
               layout.pieces * per_line};
  Table table(layout, result, first_line);
  __syncthreads();
  if (own.line < layout.lines) reader.add_to(table, own);
  __syncthreads();
  table.merge();
}

template <typename Table, typename Reader>
bw_status launch_count(const device_scope &scope, const count_layout &layout,
                       const typename Table::result &result, const Reader &reader) {
  grid size = {(int64_t)layout.line_groups * layout.pieces, layout.threads, layout.shared_bytes};
  return launch(scope, count_kernel<Table, Reader>, size, layout, result, reader);
}

/* For a layout that is whole. With `overwrite`, it does as bw_plan says. */
template <typename Reader>
bw_status count_whole(const device_scope &scope, const bw_table *table, bool overwrite,
                      const count_layout &layout, const Reader &reader) {
  private_histogram::result result = {table->first.data, overwrite && layout.pieces == 1,
                                      table->first.dtype};
  if (result.is_stored) return launch_count<private_histogram>(scope, layout, result, reader);
  wide_table wide;
  BW_TRY(wide.start(table, overwrite));
  result.table = wide.table.first.data;
  BW_TRY(launch_count<private_histogram>(scope, layout, result, reader));
  return wide.finish();
}

/* Through a private_table. */
template <typename Cells, typename Reader>
bw_status add_to_cells(int device, const Cells &cells, count_needs needs, const Reader &reader) {
  device_scope scope(device);
  BW_TRY(scope.status);
  needs.entry_bytes = Cells::WORDS * sizeof(unsigned);
  return launch_count<private_table<Cells>>(scope, choose_layout(needs, scope.facts), cells,
                                            reader);
}

} // namespace binwise
