/* The inner loops and the tuning numbers, one table for each instruction set.
 *
 * loops/ holds plain C that each instruction set's kernels.c compiles for itself. Hand-written
 * kernels then replace some entries. All work on contiguous memory, and give the same bits. */
#pragma once

#include "backend/backend.h"
#include "cpu/prefetch.h"

enum { BW_SUM_LANES = 16, BW_FEW_KEYS = 16, BW_NETWORK_BYTES = 64 };

typedef struct {
  bw_wide values[BW_SUM_LANES];
  double errors[BW_SUM_LANES];
} bw_sum_lanes;

enum { BW_BLOCK = 1024 }; /* elements that stay in L1 together, in any dtype */

/* A block of bw_partial, with an array for each field. */
typedef struct {
  _Alignas(64) bw_wide values[BW_BLOCK];
  union {
    int64_t positions[BW_BLOCK];
    double errors[BW_BLOCK];
  };
} bw_partials;

/* Memory delivers several sequential streams at once faster than one, because the hardware
 * prefetches each on its own. So where order does not matter, input is read as this many parts. */
enum { BW_PARTS = 4 };

/* A private histogram is up to this many sub-histograms, which points use in rotation. Repeats of
 * one cell then do not wait for one another. */
enum { BW_SUBHISTOGRAMS = 4 };

enum { BW_LONGEST_BLOCK = 2048 }; /* the most points that one call locates or counts */

/* How a fused kernel adds. Weights are added only in the first two ways. */
typedef enum { BW_BY_INCREMENTS, BW_IN_ONE_STREAM, BW_BY_PAIRS, BW_BY_POPCOUNT } bw_adding;

/* The most cells that points are counted in, in each way. */
enum { BW_MOST_FUSED_CELLS = UINT16_MAX - 1, BW_MOST_PAIRED_CELLS = 50 };
enum { BW_PARTITION_CELLS = 64, BW_MOST_PARTITIONS = 9 };
enum { BW_MOST_POPCOUNT_CELLS = BW_MOST_PARTITIONS * BW_PARTITION_CELLS };

/* Contiguous points, in their axes' type, and the private histogram that they go to. */
typedef struct {
  const bw_prepared_axis *axes;
  const void *x; /* a point's coordinates are adjacent */
  int64_t length;
  const void *weights; /* contiguous, or NULL */
  bw_dtype weight_type;
  bw_adding adding;
  uint32_t cells;
  void *table;              /* uint32, or float64 with weights */
  int64_t subhistogram_gap; /* in entries; 0 if there is only one */
  /* Unless `table_gap` is 0, this is BW_PARTS unweighted lines, each with a table, and of
   * a `length` of 8 or more. They are counted by increments or by popcount. */
  int64_t line_gap, table_gap; /* in points, and in entries */
} bw_fused_job;

/* Locates and adds in one loop. Returns how many of the first points it took, which may be none.
 * Lines are taken whole. Weighted points are taken in multiples of 8, and the weight of point i
 * goes to sub-histogram i % BW_SUBHISTOGRAMS. */
typedef int64_t bw_fused_kernel(const bw_fused_job *job);

typedef struct {
  int64_t first, end;
} bw_interval;

/* The back end's `segment_sum`, for some of the columns of ids and some of the groups. */
typedef struct {
  double *sums; /* [columns of ids, group_count, columns of values] */
  int64_t group_count;
  const bw_tensor *values, *ids;
  bw_interval columns, groups;
} bw_segments;

/* When each strategy pays. count/choose.c reads these, and none of them can change a result. */
typedef struct {
  bw_tuning shared;
  int64_t most_cached_cells; /* in L2, as uint32 */
  int64_t most_cells_for_subhistograms;
  /* A private histogram costs as much to clear and merge as counting this many points does, and one
   * more for each `private_bytes_per_point` of it. */
  int64_t points_per_private_histogram, private_bytes_per_point;
  int64_t points_per_pattern, points_per_pair, points_per_partition;
  /* In bytes, weights included. Memory bounds wide points, so how they are read matters most. */
  int64_t widest_point_for_popcount, narrowest_point_for_one_stream;
  int64_t shortest_fused_line, longest_fused_line, most_cells_in_fused_lines;
  int64_t longest_network_line; /* sort/sort.c reads this one */
} bw_cpu_tuning;

typedef struct {
  const char *name;
  bw_cpu_tuning tuning;

  void (*convert)(bw_dtype to, void *out, bw_dtype from, const void *x, int64_t n);
  /* Copies elements of `size` bytes between strided arrays. */
  void (*move)(int64_t size, void *out, int64_t out_stride, const void *x, int64_t x_stride,
               int64_t n);
  /* For arithmetic. `type` is one that bw_loop_type returns. `out` may be `a`. A kernel that is
   * given a queue prefetches from it as it works. The queue may be empty. */
  void (*map)(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int n,
              bw_prefetch_queue *queue);
  /* For the other operations, on float32 or float64. `out` is neither operand. */
  void (*apply_function)(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int n,
                         bw_prefetch_queue *queue);
  void (*choose)(int64_t size, void *out, const uint8_t *mask, const void *a, const void *b,
                 int64_t n);
  /* Turns a mask into a bit for each element, from the lowest, and returns how many are set. */
  int (*mask_bits)(uint8_t *bits, const uint8_t *mask, int n);
  /* Copies those of n elements whose bits are set. `out` has room for n. */
  void (*pack)(int64_t size, void *out, const void *x, const uint8_t *bits, int n,
               bw_prefetch_queue *queue);
  /* Writes n edges from number `first`, as if none were the last. */
  void (*space)(bw_dtype dtype, void *out, const bw_spacing *spacing, int64_t first, int n);
  /* `dtype` is neither bool nor a 16-bit float. */
  bw_extremes (*extremes)(bw_dtype dtype, const void *x, int64_t n);
  /* Floats go to the lanes in turn; integers all go to the first. `type` is a loop type. */
  void (*sum)(bw_sum_lanes *lanes, bw_dtype type, const void *x, int64_t n);
  /* Reduces each of some lines of `length` that follow one another. The reduction is a sum, an
   * extreme or the position of one, and `type` is a loop type of 32 or 64 bits. */
  void (*reduce_lines)(bw_partial *found, bw_reduction reduction, bw_dtype type, const void *x,
                       int lines, int length);
  /* Takes one more element, which has that position, into each of n such reductions. */
  void (*reduce_across)(bw_partials *found, bw_reduction reduction, bw_dtype type, const void *x,
                        int n, int64_t position);
  /* Joins the survey of these values to `found`, and meanwhile prefetches the `next`. */
  void (*survey)(bw_survey *found, const double *x, int n, double zero, bw_lookahead next);
  /* For up to a block of float32 or float64. The first writes e^(x - greatest) times some constant,
   * and returns the sum of those. The second takes whole lines of `length`. */
  double (*exponentials)(bw_dtype type, void *out, const void *x, int n, double greatest);
  void (*softmax)(bw_dtype type, void *out, const void *x, int n, int length);
  /* Softmax of each of up to a block of columns, in matrices whose rows are `gap` apart. */
  void (*softmax_across)(bw_dtype type, void *out, const void *x, int64_t rows, int columns,
                         int64_t gap);

  /* The sort keys of x, each XORed with `flip`. */
  void (*load_keys)(bw_dtype dtype, int64_t *keys, const void *x, int64_t n, int64_t flip);
  /* The same for a dtype of 32 or 64 bits, but each key is as wide as its element. It says whether
   * any element was -0. */
  bool (*encode_keys)(bw_dtype dtype, void *keys, const void *x, int64_t n, int64_t flip);
  /* Turns such keys back into elements, in place. */
  void (*decode_keys)(bw_dtype dtype, void *keys, int64_t n, int64_t flip);
  /* Sorts each of some lines of int32 or int64 that follow one another. They are up to a block
   * long, and no more than fill a BW_NETWORK_BYTES with one key from each. */
  void (*sort_by_network)(bw_dtype type, void *keys, int lines, int length);
  /* The least of each column of a matrix, whose width is a multiple of BW_FEW_KEYS. */
  void (*lane_minima)(int64_t *minima, int64_t lanes, const int64_t *keys, int64_t rows);
  /* A stable argsort of the first n keys. */
  void (*argsort_few)(int64_t *order, const int64_t keys[BW_FEW_KEYS], int n);
  /* Copies the values from lo to hi, and any NaN, and returns how many they are. It adds the count
   * of lesser ones to `below`, and meanwhile prefetches the `next`. `kept` has room for n. */
  int (*keep_inside)(double *kept, int64_t *below, const double *x, int n, double lo, double hi,
                     bw_lookahead next);

  /* Values in the axis's type to slots, by each method. */
  void (*regular_slots)(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);
  void (*lookup_slots)(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);
  void (*id_slots)(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);

  /* These work on cells as count/stream.h numbers them. */
  void (*add_flow)(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots);
  uint32_t (*count_nans)(bw_dtype type, const void *x, int64_t n);
  void (*number_lines)(uint32_t *cells, int n, int64_t start, int32_t period, bool interleaved);
  void (*add_axis)(uint32_t *cells, uint32_t cell_count, const uint32_t *slots, int n,
                   uint32_t extent);
  void (*spread_outside)(uint32_t *cells, int n, uint32_t cell_count);
  bool (*any_outside)(const uint32_t *cells, int n, uint32_t cell_count);
  /* Packs the cells that are inside, and returns how many they are. */
  int (*drop_outside)(uint32_t *cells, int n, uint32_t cell_count);
  /* May be NULL. Adds cells to one uint32 histogram by a positional popcount. Meanwhile it
   * prefetches the n points that are `next`. */
  void (*popcount)(uint32_t *table, uint32_t cell_count, const uint32_t *cells, int n,
                   bw_lookahead next);
  /* These count 8- and 16-bit patterns, in sub-histograms that have an entry for each. */
  void (*count_bytes)(uint32_t *counts, int64_t subhistogram_gap, const uint8_t *bytes, int n);
  void (*count_halfwords)(uint32_t *counts, int64_t subhistogram_gap, const uint16_t *halfwords,
                          int n);
  /* Adds to a table of bw_private_moments, and meanwhile prefetches as many later points. */
  void (*add_samples)(bw_wide *table, const uint32_t *cells, const double *samples, int n,
                      bw_lookahead next_x, bw_lookahead next_samples);
  /* As the back end's `count_with_many_weights`, where each point has `width` of them. */
  void (*add_many_weights)(double *table, const uint32_t *cells, const double *weights, int n,
                           int width);
  /* Adds the n rows with these offsets. */
  void (*add_segments)(const bw_segments *part, const int64_t *rows, int n);
  /* Adds `copies` tables of uint32 or uint8, `gap` entries apart, to `result`, and clears them. No
   * sum passes 2^32. */
  void (*merge)(int64_t *result, bw_dtype type, void *tables, int64_t copies, int64_t gap, int n);

  /* The fused kernel for these axes, or NULL. */
  bw_fused_kernel *(*fused_kernel)(const bw_prepared_axis *axes, int axis_count);
  bool fuses_in_one_stream; /* whether it knows BW_IN_ONE_STREAM */
} bw_kernels;

enum { BW_SPARE_CELLS = 16 };

/* Adding these rounds to a whole number, and leaves that in the lowest bits. */
#define BW_FLOAT_ROUNDER 0x1.8p23f
#define BW_DOUBLE_ROUNDER 0x1p52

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

/* What `apply_function` does, slowly and for element i alone. */
void bw_apply_by_libm(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int i);
void bw_portable_apply_function(bw_op op, bw_dtype type, void *out, const void *a, const void *b,
                                int n, bw_prefetch_queue *queue);

extern const bw_cpu_tuning bw_portable_tuning;

void bw_fill_portable_kernels(bw_kernels *kernels);
void bw_fill_avx2_kernels(bw_kernels *kernels);
/* Replaces some entries of an AVX2 table. */
void bw_add_avx512_kernels(bw_kernels *kernels);
