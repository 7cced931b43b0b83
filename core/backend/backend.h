/* What the core asks of a device. The arguments are already checked, broadcast and on that device,
 * any strides are allowed unless an entry says otherwise, and no input is empty. */
#pragma once

#include "axis/axis.h"
#include "axis/spacing.h"
#include "backend/program.h"
#include "backend/survey.h"
#include "cell/cell.h"
#include "device/device.h"
#include "tensor/arithmetic.h"

/* Collects the ids that fell outside an id axis, so that a table can be sized by a guess and grown
 * afterwards. Only the CPU takes one. */
typedef struct {
  int64_t *ids;
  int64_t capacity;
  int64_t count; /* above `capacity` if some were not kept */
} bw_spill;

/* One counting job, as a bw_hist hands it over. */
typedef struct {
  int axis_count;
  const bw_prepared_axis *axes;
  const bw_tensor *x;       /* one for each axis, all of one shape */
  const bw_tensor *weights; /* of x's shape if the cells take weights, and otherwise NULL */
  const bw_tensor *samples; /* of x's shape if the cells take samples, and otherwise NULL */
  /* Either 0, or the number of x's dimensions but the last, in which case each line is counted on
   * its own. That needs one axis, no flow and no samples. */
  int line_dims;
  bool flow;
  bool overwrite;        /* `table` is one field that comes uncleared, for the back end to clear */
  const bw_table *table; /* contiguous [lines..., cells...] */
  bw_spill *spill;       /* or NULL */
} bw_plan;

/* The numbers by which the layers above suit their work to a back end. */
typedef struct {
  bw_axis_tuning axes;
  /* From this many ids, bincount guesses its length from a sample, and spills the ids beyond it. */
  int64_t ids_for_a_guess, sampled_ids, ids_per_spilled_id, most_spilled_ids;
  /* Whether the back end can overwrite a table of any size, which may then be int32 for counts or
   * float32 for weights. */
  bool writes_any_result;
} bw_tuning;

enum { BW_WEIGHTS_AT_ONCE = 4, BW_MOST_WEIGHTS = 4 * BW_WEIGHTS_AT_ONCE };

/* ---- What a back end can do with the columns of a program, in place of making them ---- */

enum { BW_MOST_TERMS = 2 };

/* A column of a program to reduce in `type`, which is int64 or float64. The reduction is never
 * BW_MEAN. */
typedef struct {
  int column;
  bw_reduction reduction;
  bw_dtype type;
} bw_term;

typedef struct {
  bw_partial terms[BW_MOST_TERMS]; /* a position is the number of a row */
  int64_t count;                   /* how many rows were chosen */
  int64_t nans;                    /* how many NaNs BW_MIN and BW_MAX have left out */
} bw_totals;

typedef struct {
  int column;
  const bw_tensor *slots; /* NULL, or what to count in place of each code, from -1 */
  bw_prepared_axis prepared;
} bw_program_axis;

/* One histogram for a program to fill. The arrays of its cells' fields lie one after the other.
 * With no samples there is one field, or two if the squares of weights are kept. */
typedef struct {
  int axis_count;
  const bw_program_axis *axes;
  bool flow;
  int weights, samples; /* columns, or BW_NONE */
  int fields;
  int64_t first_cell, cells;
} bw_program_fill;

typedef struct {
  /* Casts x into `out`. Integers wrap; floats are known to fit. */
  bw_status (*convert)(const bw_tensor *out, const bw_tensor *x);
  /* Casts x into an integer dtype, and leaves `out` unfinished if a value does not fit. */
  bw_status (*convert_if_fits)(bool *fits, const bw_tensor *out, const bw_tensor *x);
  /* Applies an elementwise operation. One that is unary gets its operand twice. An operation that
   * can fail refuses the first operands that have no result. Only arithmetic that cannot fail may
   * write over an operand. */
  bw_status (*map)(const bw_tensor *out, bw_operation operation, const bw_tensor *a,
                   const bw_tensor *b);
  bw_status (*choose)(const bw_tensor *out, const bw_tensor *mask, const bw_tensor *a,
                      const bw_tensor *b);
  /* Writes the edges into a contiguous float32 or float64 tensor. */
  bw_status (*space)(const bw_tensor *out, const bw_spacing *spacing);
  bw_status (*extremes)(bw_extremes *found, const bw_tensor *x);
  /* Reduces the dimensions of x that follow those of the contiguous `out`, in int64 or float64 as
   * `type` says. It is a sum, a mean, an extreme or the position of one. */
  bw_status (*reduce)(const bw_tensor *out, bw_reduction reduction, bw_dtype type,
                      const bw_tensor *x);
  /* Sums a whole 1-D tensor as `reduce` does, and gives the host the total before it is rounded. */
  bw_status (*add_up)(bw_partial *total, bw_dtype type, const bw_tensor *x);
  /* Running sums or products along the last dimension, as `op` says. */
  bw_status (*scan)(const bw_tensor *out, bw_op op, const bw_tensor *x);
  /* Multiplies each of a batch of matrices. All three tensors have three dimensions and one dtype,
   * float32 or float64. `out` is contiguous, and bw_layout_for_blas accepts the others. */
  bw_status (*matmul)(const bw_tensor *out, const bw_tensor *a, const bw_tensor *b);
  /* Writes values at an index. `lines` has the index's shape and points to the start of each
   * element's line, along which the index steps by `stride`. `values` has the dtype of `lines`,
   * unless they are added. Floats are added only to float64. */
  bw_status (*scatter)(const bw_tensor *lines, int dim, int64_t length, int64_t stride,
                       const bw_tensor *index, const bw_tensor *values, bw_put put);
  bw_status (*gather)(const bw_tensor *out, const bw_tensor *lines, int64_t stride,
                      const bw_tensor *index);
  /* Copies the elements of x where the mask is true, or their offsets if x is NULL. `out` is
   * contiguous, and has room for exactly those. */
  bw_status (*compress)(const bw_tensor *out, const bw_tensor *x, const bw_tensor *mask);
  /* Finds where each x belongs in `sorted`, which is contiguous int64 or float64, and may be empty.
   * `out` is contiguous too. */
  bw_status (*search)(const bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x,
                      bool right);
  /* Adds into the plan's table, or fails and leaves it alone. It may refuse an axis or a cell. */
  bw_status (*count)(const bw_plan *plan);
  const bw_tuning *(*tuning)(void);
  /* Merges into each cell of `into` those along any further dimensions of `from`, as the kind's own
   * `merge` does. A GPU is given only moments whose counts cannot overflow. */
  bw_status (*merge_cells)(const bw_table *into, const bw_table *from);
  /* Reads one statistic of each of a profile's cells into `out`, which is contiguous float64. */
  bw_status (*read_statistic)(const bw_tensor *out, const bw_table *profile, bw_statistic statistic,
                              double ddof);
  /* For `survey` and `summarize`, x is float64. */
  bw_status (*survey)(bw_survey *found, const bw_tensor *x, double zero);
  bw_status (*summarize)(bw_summary *summary, const bw_tensor *x, const bw_tensor *weights);
  /* The next four take contiguous tensors, and work on each line along the last dimension. The
   * shape of a result tells k, or the number of groups. */
  bw_status (*sort)(const bw_tensor *out, const bw_tensor *x, bool descending, bool as_offsets);
  bw_status (*topk)(const bw_tensor *values, const bw_tensor *offsets, const bw_tensor *x,
                    bool largest);
  bw_status (*group)(const bw_tensor *order, const bw_tensor *offsets, const bw_tensor *ids);
  bw_status (*quantiles)(const bw_tensor *out, const bw_tensor *x, const bw_quantiles *wanted);
  /* The median of the float64 values in each bin of x, NaN left out, into float64. */
  bw_status (*medians)(const bw_tensor *out, const bw_prepared_axis *axis, const bw_tensor *x,
                       const bw_tensor *values);
  /* Softmax along the last dimension of x, which is float32 or float64. */
  bw_status (*softmax)(const bw_tensor *out, const bw_tensor *x);

  /* ---- These may be NULL, and the layers above then use the entries before them ---- */

  /* Runs a program on the rows from `start` up to `end`. The batch starts zeroed. */
  bw_status (*evaluate)(bw_batch *batch, const bw_program *program, int64_t start, int64_t end);
  /* Counts with several weights for each point. The plan has flow and no lines. Its weights are a
   * contiguous float64 matrix, with a row for each point and a multiple of BW_WEIGHTS_AT_ONCE
   * columns, up to BW_MOST_WEIGHTS. A cell of its table has their sums, and then their squares'. */
  bw_status (*count_with_many_weights)(const bw_plan *plan);
  /* Adds the rows of `values` [n, k] to the contiguous float64 `sums` [f, groups, k], by `ids`
   * [n, f]. The values are float32 or float64, and contiguous within a row. `rows` is NULL, or
   * names the rows to add. */
  bw_status (*segment_sum)(const bw_tensor *sums, const bw_tensor *values, const bw_tensor *ids,
                           const bw_tensor *rows);
  /* Softmax along the middle one of x's three dimensions. Both tensors are contiguous. */
  bw_status (*softmax_across)(const bw_tensor *out, const bw_tensor *x);
  /* The next four run a program on all the rows of `outline`, which gives their shape, and make no
   * columns. They leave `is_done` false if the program is too large for them, or if a row has no
   * result. The caller then runs it another way, which finds the error. */
  bw_status (*store_program)(bool *is_done, const bw_program *program, const bw_tensor *outline);
  /* All the terms' columns must be under the same filter. */
  bw_status (*reduce_program)(bool *is_done, bw_totals *found, const bw_program *program,
                              const bw_tensor *outline, const bw_term *terms, int count);
  /* Counts into `out`, which is contiguous and cleared, and has the cells of all the fills. It is
   * int64, or float64 if any fill has weights. */
  bw_status (*count_program)(bool *is_done, const bw_tensor *out, const bw_program *program,
                             const bw_tensor *outline, const bw_program_fill *fills, int count);
  /* Fills one profile, whose `first_cell` is 0. If a row fails, other rows may already have been
   * added to the table. */
  bw_status (*profile_program)(bool *is_done, const bw_table *table, const bw_program *program,
                               const bw_tensor *outline, const bw_program_fill *fill);
} bw_backend;

extern const bw_backend bw_cpu_backend, bw_cuda_backend;

static inline const bw_backend *bw_backend_of(const bw_tensor *t) {
  return t->device == BW_CPU ? &bw_cpu_backend : &bw_cuda_backend;
}

/* Whether values of the dtype `from`, with these extremes, can all be cast to the integer `to`. */
bool bw_extremes_fit(const bw_extremes *found, bw_dtype from, bw_dtype to);
/* Fails, and names a value that cannot be cast, unless bw_extremes_fit holds. */
bw_status bw_check_extremes_fit(const bw_extremes *found, bw_dtype from, bw_dtype to);
