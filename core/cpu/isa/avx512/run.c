/* Runs, as turns of locating and of adding. Input is read as one stream, which Zen 5 delivers
 * faster than parts. */
#include "cpu/isa/avx2/avx2.h"
#include "cpu/isa/avx512/avx512.h"
#include "cpu/loops/increments.h"

enum { SHORT_TURN = 128 };

typedef struct {
  void (*locate)(const bw_axis *axes, const void *x, int n, uint32_t *cells);
  int axis_count;
  int64_t point_bytes;
} reader;

/* The last turn is left at least a swath. */
static void sieve_line(const bw_run *run, reader from, const char *x, uint32_t *table) {
  _Alignas(64) uint32_t cells[BW_LONGEST_TURN];
  for (int64_t left = run->length, n; left > 0; left -= n) {
    n = left <= BW_LONGEST_TURN ? left : bw_min(BW_LONGEST_TURN, left - BW_SWATH);
    from.locate(run->axes, x, (int)n, cells);
    x += n * from.point_bytes;
    bw_lookahead next = {(uintptr_t)x + BW_LEAD_BYTES, (uintptr_t)from.point_bytes};
    bw_avx512_sieve(table, run->cells, cells, (int)n, next);
  }
}

static int64_t sieve_lines(const bw_run *run, reader from) {
  for (int64_t line = 0; line < (run->table_gap ? BW_PARTS : 1); line++)
    sieve_line(run, from, (const char *)run->x + line * run->line_gap * from.point_bytes,
               (uint32_t *)run->table + line * run->table_gap);
  return run->length;
}

BW_INLINE void count_turn(void *const lanes[BW_LANES], const uint32_t *cells) {
  if (bw_is_one_cell(cells, SHORT_TURN)) {
    ((uint32_t *)lanes[0])[cells[0]] += SHORT_TURN;
    return;
  }
#pragma GCC unroll 2
  for (int i = 0; i < SHORT_TURN; i += 8) bw_count_eight(lanes, cells + i);
}

BW_INLINE void sum_turn(void *const lanes[BW_LANES], const uint32_t *cells, bw_dtype type,
                        const char *weights, int64_t first) {
  weights += first * bw_size_of(type);
  for (int i = 0; i < SHORT_TURN; i += 8, weights += 8 * bw_size_of(type)) {
    bw_prefetch_byte(weights, BW_LEAD_BYTES);
#pragma GCC unroll 4
    for (int j = 0; j < 8; j += 2) bw_sum_two(lanes, cells + i, type, weights, j);
  }
}

static void add_turn(const bw_run *run, const uint32_t *cells, int64_t first) {
  void *lanes[BW_LANES];
  bw_find_lanes(lanes, run);
  if (!run->weights)
    count_turn(lanes, cells);
  else if (run->weight_type == BW_FLOAT32)
    sum_turn(lanes, cells, BW_FLOAT32, run->weights, first);
  else
    sum_turn(lanes, cells, BW_FLOAT64, run->weights, first);
}

/* Adding lags a turn behind locating, so that it waits for none of the vector work in progress. */
static int64_t add_in_turns(const bw_run *run, reader from) {
  _Alignas(64) uint32_t cells[2][SHORT_TURN];
  const char *x = run->x;
  int64_t turns = run->length / SHORT_TURN;
  for (int64_t k = 0; k <= turns; k++) {
    if (k < turns)
      from.locate(run->axes, x + k * SHORT_TURN * from.point_bytes, SHORT_TURN, cells[k % 2]);
    if (k > 0) add_turn(run, cells[(k - 1) % 2], (k - 1) * SHORT_TURN);
  }
  return turns * SHORT_TURN;
}

/* Increments bound narrow points, and AVX2's one loop overlaps those better. Memory bounds the
 * others, unless they need a grid. */
static int64_t add_run(const bw_run *run, reader from) {
  if (!run->weights && bw_sieve_pays(run->cells, run->length)) return sieve_lines(run, from);
  bool memory_bound = (run->weights || from.point_bytes >= 8) && run->axes->kind != BW_AXIS_GRID;
  if (memory_bound && !run->table_gap) return add_in_turns(run, from);
  return bw_avx2_run_kernel(run->axes, from.axis_count)(run);
}

int64_t bw_avx512_run(const bw_run *run) {
  reader from = {bw_avx512_grid_slots, 1, bw_size_of(run->axes->type)};
  if (run->axes->kind == BW_AXIS_REGULAR) from.locate = bw_avx512_regular_slots;
  if (run->axes->kind == BW_AXIS_IDS) from.locate = bw_avx512_id_slots;
  return add_run(run, from);
}

int64_t bw_avx512_plane_run(const bw_run *run) {
  return add_run(run, (reader){bw_avx512_plane_cells, 2, 2 * bw_size_of(run->axes->type)});
}
