/* The fused kernels, which locate and add in one loop, so that vector work, increments and waiting
 * for memory overlap. The file for each method includes this, and gets write_cells and add_fused
 * compiled for its own locator. tiles.h has the loop itself. */
#pragma once

#include "cpu/isa/avx2/pairs.h"
#include "cpu/isa/avx2/tiles.h"

enum { LEAST_ITERATIONS_APART = 64 };

/* Writes the points' cell numbers, and returns how many it wrote, which is all but fewer than
 * eight. */
BW_INLINE int write_cells(bw_dtype type, const bw_prepared_axis *axis, const void *x, int n,
                          uint32_t *cells) {
  locator on = make_locator(type, axis);
  cursor at = {.x = x, .iterations = n / TILE, .written = cells};
  take_tiles(&on, type, WRITING, &at);
  locate(&on, type, at.x, n % TILE / 8 * 8, at.written);
  return n / 8 * 8;
}

BW_INLINE cursor cursor_at(bw_dtype type, const bw_fused_job *job, int64_t first) {
  cursor at = {.x = (const char *)job->x + first * point_bytes(type)};
  bw_find_subhistograms(at.subhistograms, job);
  return at;
}

BW_INLINE void count_iterations(const locator *on, bw_dtype type, purpose why, cursor at,
                                int64_t iterations) {
  /* Each iteration counts the cells that the one before it found. The first has none before it, so
   * it counts points in cell 0, which are taken back later. */
  _Alignas(CACHE_LINE) uint16_t kept[ITERATION];
#pragma GCC unroll 8 /* otherwise the loop becomes a string instruction, which is slow to start */
  for (int i = 0; i < ITERATION; i += 16)
    _mm256_store_si256((__m256i *)(kept + i), _mm256_setzero_si256());
  at.kept = at.all_kept = kept;
  at.iterations = iterations;
  take_tiles(on, type, why, &at);
#pragma GCC unroll 1
  for (int k = 0; k < BW_PARTS; k++, next_tile(type, why, &at)) {
    count_cells(at.subhistograms, at.kept, kept_per_tile(why), NULL, 0);
    *(uint32_t *)at.subhistograms[0] -= (uint32_t)kept_per_tile(why);
  }
}

/* Counts the points in parts that are read side by side. The few points that this leaves over are
 * cut into parts again. */
BW_INLINE int64_t count_in_parts(const locator *on, bw_dtype type, const bw_fused_job *job) {
  int64_t done = 0;
  for (int64_t iterations; (iterations = (job->length - done) / ITERATION) > 0;
       done += iterations * ITERATION) {
    cursor at = cursor_at(type, job, done);
    if (iterations >= LEAST_ITERATIONS_APART)
      iterations -= (iterations - 5) % 8; /* so the parts fall in different cache sets */
    at.gap = iterations * TILE * point_bytes(type);
    if (job->adding != BW_BY_PAIRS || done > 0) {
      count_iterations(on, type, COUNTING, at, iterations);
      continue;
    }
    bw_pairs pairs;
    bw_clear_pairs(&pairs, job->cells);
    at.pair_width = (uint16_t)pairs.width;
    for (int k = 0; k < BW_SUBHISTOGRAMS; k++)
      at.subhistograms[k] = bw_pair_subhistogram(&pairs, k);
    count_iterations(on, type, COUNTING_PAIRS, at, iterations);
    bw_fold_pairs(job->table, &pairs);
  }
  return done;
}

/* Counts several lines side by side, each as one part with a table of its own. */
BW_INLINE int64_t count_lines(const locator *on, bw_dtype type, const bw_fused_job *job) {
  cursor at = cursor_at(type, job, 0);
  at.gap = job->line_gap * point_bytes(type);
  at.table_gap = job->table_gap;
  count_iterations(on, type, COUNTING_LINES, at, job->length / TILE);

  /* The end of a line is located together with enough earlier points to make a multiple of 8. */
  int left = (int)(job->length % TILE), located = (left + 7) / 8 * 8;
  for (int64_t line = 0; line < BW_PARTS && left > 0; line++) {
    uint32_t cells[TILE], *table = (uint32_t *)job->table + line * job->table_gap;
    locate(on, type, at.x + line * at.gap + (job->length - located) * point_bytes(type), located,
           cells);
    for (int i = located - left; i < located; i++) table[cells[i]]++;
  }
  return job->length;
}

/* Adds weights in the order of their points, since their sums round. */
BW_INLINE int64_t sum_in_order(const locator *on, bw_dtype type, const bw_fused_job *job) {
  cursor at = cursor_at(type, job, 0);
  at.weights = job->weights;
  at.weight_type = job->weight_type;
  at.iterations = job->length / TILE;
  take_tiles(on, type, SUMMING, &at);
  return job->length / TILE * TILE;
}

BW_INLINE int64_t add_fused(bw_dtype type, const bw_fused_job *job) {
  locator on = make_locator(type, job->axes);
  if (job->weights) return sum_in_order(&on, type, job);
  return job->table_gap ? count_lines(&on, type, job) : count_in_parts(&on, type, job);
}
