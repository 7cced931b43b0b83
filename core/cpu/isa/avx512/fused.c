/* The fused kernels of AVX-512. They read the input as one stream, and alternate between locating a
 * short block and adding it, by a positional popcount or by increments. */
#include "cpu/isa/avx2/avx2.h"
#include "cpu/isa/avx512/avx512.h"
#include "cpu/loops/increments.h"

enum { SHORT_BLOCK = 128 };

typedef struct {
  void (*locate)(const bw_prepared_axis *axes, const void *x, int n, uint32_t *cells);
  int axis_count;
  int64_t point_bytes;
} reader;

/* The last block is left at least a tile. */
static void popcount_line(const bw_fused_job *job, reader from, const char *x, uint32_t *table) {
  _Alignas(64) uint32_t cells[BW_LONGEST_BLOCK];
  for (int64_t left = job->length, n; left > 0; left -= n) {
    n = left <= BW_LONGEST_BLOCK ? left : bw_min(BW_LONGEST_BLOCK, left - BW_AVX512_TILE);
    from.locate(job->axes, x, (int)n, cells);
    x += n * from.point_bytes;
    bw_lookahead next = {(uintptr_t)x + BW_LEAD_BYTES, (uintptr_t)from.point_bytes};
    bw_avx512_popcount(table, job->cells, cells, (int)n, next);
  }
}

static int64_t popcount_lines(const bw_fused_job *job, reader from) {
  for (int64_t line = 0; line < (job->table_gap ? BW_PARTS : 1); line++)
    popcount_line(job, from, (const char *)job->x + line * job->line_gap * from.point_bytes,
                  (uint32_t *)job->table + line * job->table_gap);
  return job->length;
}

BW_INLINE void count_block(void *const subhistograms[BW_SUBHISTOGRAMS], const uint32_t *cells) {
  if (bw_is_one_cell(cells, SHORT_BLOCK)) {
    ((uint32_t *)subhistograms[0])[cells[0]] += SHORT_BLOCK;
    return;
  }
#pragma GCC unroll 2
  for (int i = 0; i < SHORT_BLOCK; i += 8) bw_count_eight(subhistograms, cells + i);
}

BW_INLINE void sum_block(void *const subhistograms[BW_SUBHISTOGRAMS], const uint32_t *cells,
                         bw_dtype type, const char *weights, int64_t first) {
  weights += first * bw_size_of(type);
  for (int i = 0; i < SHORT_BLOCK; i += 8, weights += 8 * bw_size_of(type)) {
    bw_prefetch_byte(weights, BW_LEAD_BYTES);
#pragma GCC unroll 4
    for (int j = 0; j < 8; j += 2) bw_sum_two(subhistograms, cells + i, type, weights, j);
  }
}

static void add_block(const bw_fused_job *job, const uint32_t *cells, int64_t first) {
  void *subhistograms[BW_SUBHISTOGRAMS];
  bw_find_subhistograms(subhistograms, job);
  if (!job->weights)
    count_block(subhistograms, cells);
  else if (job->weight_type == BW_FLOAT32)
    sum_block(subhistograms, cells, BW_FLOAT32, job->weights, first);
  else
    sum_block(subhistograms, cells, BW_FLOAT64, job->weights, first);
}

/* Adding lags a block behind locating, so that it waits for none of the vector work in progress. */
static int64_t add_in_blocks(const bw_fused_job *job, reader from) {
  _Alignas(64) uint32_t cells[2][SHORT_BLOCK];
  const char *x = job->x;
  int64_t blocks = job->length / SHORT_BLOCK;
  for (int64_t k = 0; k <= blocks; k++) {
    if (k < blocks)
      from.locate(job->axes, x + k * SHORT_BLOCK * from.point_bytes, SHORT_BLOCK, cells[k % 2]);
    if (k > 0) add_block(job, cells[(k - 1) % 2], (k - 1) * SHORT_BLOCK);
  }
  return blocks * SHORT_BLOCK;
}

static int64_t add_fused(const bw_fused_job *job, reader from) {
  if (job->adding == BW_BY_POPCOUNT)
    return job->length < BW_AVX512_TILE ? 0 : popcount_lines(job, from);
  if (job->adding == BW_IN_ONE_STREAM) return add_in_blocks(job, from);
  return bw_avx2_fused_kernel(job->axes, from.axis_count)(job);
}

int64_t bw_avx512_fused(const bw_fused_job *job) {
  reader from = {bw_avx512_lookup_slots, 1, bw_size_of(job->axes->type)};
  if (job->axes->method == BW_METHOD_REGULAR) from.locate = bw_avx512_regular_slots;
  if (job->axes->method == BW_METHOD_IDS) from.locate = bw_avx512_id_slots;
  return add_fused(job, from);
}

int64_t bw_avx512_fused_two_axes(const bw_fused_job *job) {
  return add_fused(job, (reader){bw_avx512_two_axes_cells, 2, 2 * bw_size_of(job->axes->type)});
}
