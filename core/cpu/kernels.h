/* The inner loops, one table for each instruction set. They work on contiguous runs.
 *
 * loops/ holds plain C that each instruction set's loops.c compiles for itself. Hand-written
 * kernels then replace some entries. Every table gives the same bits. */
#pragma once

#include "backend/backend.h"
#include "cpu/prefetch.h"

enum { BW_SUM_LANES = 16 };

/* Memory delivers several sequential streams at once faster than one, because the hardware
 * prefetches each on its own. So where order does not matter, a run is read as this many parts. */
enum { BW_PARTS = 4 };

/* A private table is up to this many copies, which points use in turn. Repeats of one cell then do
 * not wait for one another. */
enum { BW_LANES = 4 };

enum { BW_MOST_RUN_CELLS = UINT16_MAX - 1 }; /* without weights */

enum { BW_LONGEST_TURN = 2048 }; /* the most points that one call locates or counts */

/* Contiguous points, in their axes' type, and the private table that they go to. */
typedef struct {
  const bw_axis *axes;
  const void *x; /* a point's coordinates are adjacent */
  int64_t length;
  const void *weights; /* contiguous, or NULL */
  bw_dtype weight_type;
  uint32_t cells;
  void *table;      /* uint32, or float64 with weights */
  int64_t lane_gap; /* in entries; 0 for one lane */
  /* Unless `table_gap` is 0, this is BW_PARTS unweighted lines, each with a table, and of
   * a `length` of 8 or more. */
  int64_t line_gap, table_gap; /* in points, and in entries */
} bw_run;

/* Locates and adds in one loop. Returns how many of the first points it took, which is a multiple
 * of 8 and may be none; lines are taken whole. The weight of point i goes to lane i % BW_LANES. */
typedef int64_t bw_run_kernel(const bw_run *run);

typedef struct {
  const char *name;

  void (*convert)(bw_dtype to, void *out, bw_dtype from, const void *x, int64_t n);
  /* Copies elements of `size` bytes between strided runs. */
  void (*move)(int64_t size, void *out, int64_t out_stride, const void *x, int64_t x_stride,
               int64_t n);
  /* `type` is one that bw_loop_type returns. `out` may be `a`. */
  void (*map)(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int64_t n);
  void (*choose)(int64_t size, void *out, const uint8_t *mask, const void *a, const void *b,
                 int64_t n);
  /* Writes n edges from number `first`, as if none were the last. */
  void (*space)(bw_dtype dtype, void *out, const bw_spacing *spacing, int64_t first, int n);
  /* `dtype` is neither bool nor a 16-bit float. */
  bw_extremes (*extremes)(bw_dtype dtype, const void *x, int64_t n);
  /* Floats go to the lanes in turn; integers all go to the first. `type` is a loop type. */
  void (*sum)(bw_wide lanes[BW_SUM_LANES], bw_dtype type, const void *x, int64_t n);

  /* Values in the axis's type to slots. Only axes that can have flow, which are grids and regular
   * float64 ones, tell underflow from overflow. */
  void (*regular_slots)(const bw_axis *axis, const void *x, int n, uint32_t *slots);
  void (*grid_slots)(const bw_axis *axis, const void *x, int n, uint32_t *slots);
  void (*id_slots)(const bw_axis *axis, const void *x, int n, uint32_t *slots);

  /* These work on cells as count/stream.h numbers them. */
  void (*add_flow)(const bw_axis *axis, const void *x, int n, uint32_t *slots);
  uint32_t (*count_nans)(bw_dtype type, const void *x, int64_t n);
  void (*number_lines)(uint32_t *cells, int n, int64_t start, int32_t period, bool interleaved);
  void (*add_axis)(uint32_t *cells, uint32_t cell_count, const uint32_t *slots, int n,
                   uint32_t extent);
  void (*spread_outside)(uint32_t *cells, int n, uint32_t cell_count);
  bool (*any_outside)(const uint32_t *cells, int n, uint32_t cell_count);
  /* Packs the cells that are inside, and returns how many they are. */
  int (*drop_outside)(uint32_t *cells, int n, uint32_t cell_count);
  /* May be NULL. Adds cells to one uint32 lane without increments, where bw_sieves says so.
   * Meanwhile it prefetches the n points that are `next`. */
  void (*sieve)(uint32_t *table, uint32_t cell_count, const uint32_t *cells, int n,
                bw_lookahead next);
  /* Adds bytes to lanes of 256 counts. */
  void (*count_bytes)(uint32_t *counts, int64_t lane_gap, const uint8_t *bytes, int n);
  /* Adds `copies` tables of uint32 or uint8, `gap` entries apart, to `result`, and clears them. No
   * sum passes 2^32. */
  void (*merge)(int64_t *result, bw_dtype type, void *tables, int64_t copies, int64_t gap, int n);

  /* The fused kernel for these axes, or NULL. */
  bw_run_kernel *(*run_kernel)(const bw_axis *axes, int axis_count);
} bw_kernels;

enum { BW_SPARE_CELLS = 16 };

/* Adding these rounds to a whole number, and leaves that in the lowest bits. */
#define BW_FLOAT_ROUNDER 0x1.8p23f
#define BW_DOUBLE_ROUNDER 0x1p52

/* A sieve makes a pass over the points for each pile of cells, and has to set up and merge it. */
enum { BW_PILE_CELLS = 64, BW_MOST_PILES = 9, BW_POINTS_PER_PILE = 256 };

static inline bool bw_sieve_pays(uint32_t cell_count, int64_t points) {
  int64_t piles = bw_divide_up(cell_count, BW_PILE_CELLS);
  return piles <= BW_MOST_PILES && points >= BW_POINTS_PER_PILE * piles;
}

static inline bool bw_sieves(const bw_kernels *kernels, uint32_t cell_count, int64_t points) {
  return kernels->sieve && bw_sieve_pays(cell_count, points);
}

/* The dtype with loops of its own in which `dtype` is computed. */
static inline bw_dtype bw_loop_type(bw_dtype dtype) {
  switch (dtype) {
  case BW_INT8:
  case BW_UINT16:
  case BW_INT16: return BW_INT32;
  case BW_UINT32: return BW_INT64;
  case BW_FLOAT16:
  case BW_BFLOAT16: return BW_FLOAT32;
  default: return dtype;
  }
}

const bw_kernels *bw_cpu_kernels(void);

void bw_fill_portable_kernels(bw_kernels *kernels);
void bw_fill_avx2_kernels(bw_kernels *kernels);
/* Replaces some entries of an AVX2 table. */
void bw_add_avx512_kernels(bw_kernels *kernels);
