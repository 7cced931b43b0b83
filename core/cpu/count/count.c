/* The CPU's counting entry. Long 8- and 16-bit input has few distinct values, so it is counted by
 * bit pattern and then each pattern is located once. */
#include "base/memory.h"
#include "cpu/count/counter.h"

enum { POINTS_PER_PATTERN = 16, MOST_PATTERN_CELLS = 1 << 21 };

static void fold_patterns(const bw_plan *plan, const bw_tensor *patterns, const int64_t *counts,
                          int64_t lines) {
  bw_plan of_patterns = *plan;
  of_patterns.x = patterns;
  bw_stream stream;
  bw_open_stream(&stream, &of_patterns);
  int64_t *table = plan->table->data;
  if (plan->overwrite) bw_clear_table(plan->table);
  bw_cell_block block;
  for (int64_t start = 0; start < stream.length; start += BW_BLOCK) {
    int n = bw_block_length(start, stream.length);
    bw_locate(&stream, start, n, block.cells, NULL);
    for (int64_t line = 0; line < lines; line++)
      for (int i = 0; i < n; i++)
        if (block.cells[i] - 1 < stream.cells)
          table[line * stream.cells + block.cells[i] - 1] +=
              counts[line * stream.length + start + i];
  }
}

/* Returns false, having done nothing, if there is no memory for it. */
static bool count_by_pattern(const bw_plan *plan, int64_t lines, int64_t pattern_count) {
  int64_t cells = lines * pattern_count;
  BW_SCRATCH(scratch);
  scratch = bw_try_allocate(
      (size_t)cells * sizeof(int64_t) + (size_t)pattern_count * sizeof(uint16_t), true);
  if (!scratch) return false;
  bw_tensor counts = bw_host_view(scratch, BW_INT64, cells);
  bw_tensor patterns = bw_host_view((int64_t *)scratch + cells, plan->x->dtype, pattern_count);
  bw_tensor bits = *plan->x;
  bits.dtype = bw_bits_dtype(bits.dtype);
  for (int64_t i = 0; i < pattern_count; i++) bw_store_integer(bits.dtype, patterns.data, i, i);

  bw_axis axis = {.kind = BW_AXIS_IDS, .type = BW_INT32, .bins = (uint32_t)pattern_count};
  bw_count_lines(&(bw_plan){
      .axis_count = 1, .axes = &axis, .x = &bits, .line_dims = plan->line_dims, .table = &counts});
  fold_patterns(plan, &patterns, counts.data, lines);
  return true;
}

bw_status bw_cpu_count(const bw_plan *plan) {
  int64_t size = bw_size_of(plan->x->dtype);
  /* 16-bit ids are as cheap to locate as patterns are, and need a smaller table. */
  bool narrow = size == 1 || (size == 2 && plan->axes->kind != BW_AXIS_IDS);
  if (narrow && plan->axis_count == 1 && !plan->weights && !plan->spill) {
    int64_t patterns = (int64_t)1 << 8 * size, lines = bw_numel(plan->table) / bw_line_cells(plan);
    bool pays =
        lines * patterns <= bw_min(bw_numel(plan->x) / POINTS_PER_PATTERN, MOST_PATTERN_CELLS);
    if (pays && count_by_pattern(plan, lines, patterns)) return BW_OK;
  }
  bw_count_lines(plan);
  return BW_OK;
}
