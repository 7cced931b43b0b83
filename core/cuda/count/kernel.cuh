/* The counting kernel, in which locating and adding are fused. A Reader has add_to(histogram,
 * layout, share), which reads one thread's share of a line and adds its points, and THREADS, the
 * most that a block may have. */
#pragma once

#include "cuda/count/points.cuh"
#include "cuda/count/private_histogram.cuh"

namespace binwise {

/* The thread is number `rank` of `team` that serve the line, in all blocks together. */
struct share {
  uint32_t line, rank, team;
};

template <typename Histogram, typename Reader>
__global__ void __launch_bounds__(Reader::THREADS, 1)
    count_kernel(const __grid_constant__ count_layout layout,
                 const __grid_constant__ Reader reader) {
  uint32_t per_line = blockDim.x / layout.lines_per_block;
  uint32_t first_line = blockIdx.x % layout.line_groups * layout.lines_per_block;
  share own = {first_line + threadIdx.x % layout.lines_per_block,
               blockIdx.x / layout.line_groups * per_line + threadIdx.x / layout.lines_per_block,
               layout.pieces * per_line};
  Histogram histogram(layout, first_line);
  __syncthreads();
  if (own.line < layout.lines) reader.add_to(histogram, layout, own);
  __syncthreads();
  histogram.merge();
}

template <typename Reader>
bw_status launch_count(const device_scope &scope, void (*kernel)(count_layout, Reader),
                       const bw_table *table, bool overwrite, count_layout layout,
                       const Reader &reader) {
  grid size = {(int64_t)layout.line_groups * layout.pieces, layout.threads, layout.shared_bytes};
  if (layout.writes_result) return launch(scope, kernel, size, layout, reader);
  wide_table wide;
  BW_TRY(wide.start(table, overwrite));
  layout.table = wide.table.first.data;
  BW_TRY(launch(scope, kernel, size, layout, reader));
  return wide.finish();
}

} // namespace binwise
