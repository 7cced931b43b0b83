/* Counting points that have several weights each. A point is located once, and its cell keeps all
 * the sums side by side, so that one vector instruction adds four of them. */
#include "cpu/count/stream.h"

bw_status bw_cpu_count_with_many_weights(const bw_plan *plan) {
  bw_stream stream;
  bw_open_stream(&stream, plan, bw_cpu_kernels());
  const double *weights = plan->weights->data;
  int64_t width = plan->weights->shape[1];
  bw_cell_block block;
  for (int64_t start = 0; start < stream.length; start += BW_BLOCK) {
    int n = bw_block_length(start, stream.length);
    bw_locate(&stream, start, n, block.cells, NULL);
    stream.kernels->add_many_weights(plan->table->first.data, block.cells, weights + start * width,
                                     n, (int)width);
  }
  return BW_OK;
}
