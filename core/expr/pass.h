/* One pass over the rows of some expressions.
 *
 * The rows are cut into slices, which threads share, and a slice into batches, whose results stay
 * in the cache while ordinary calls on tensors use them. Neither cut depends on the threads, so a
 * caller that joins its slices in order gets the same bits on any number. */
#pragma once

#include "expr/compile.h"

enum { BW_MOST_PASS_SLICES = 64 };

typedef struct {
  bw_program program;
  bw_tensor outline;
  int64_t rows, batch_length, slice_length, slices;
  int workers;
} bw_pass;

static inline void bw_free_pass(bw_pass *pass) { bw_free_program(&pass->program); }

#define BW_LOCAL_PASS(name)                                                                        \
  __attribute__((cleanup(bw_free_pass))) bw_pass name;                                             \
  (name).program = (bw_program) { 0 }

/* Checks that `where`, unless it is NULL, suits points with this outline. */
bw_status bw_check_where(const bw_expr *where, const bw_tensor *outline);
bw_status bw_plan_pass(bw_pass *pass, const bw_tensor *outline, bw_output *outputs, int count);
/* Makes batches and slices at least so long, for work that costs as much for each whatever its
 * length. */
void bw_lengthen(bw_pass *pass, int64_t batch_length, int64_t slice_length);

/* The batches of one slice. */
typedef struct {
  const bw_pass *pass;
  int64_t next_row, end;
  bw_batch batch;
} bw_batches;

bw_batches bw_batches_of(const bw_pass *pass, int64_t slice);
void bw_free_batches(bw_batches *batches);

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them */
#define BW_LOCAL_BATCHES(name, pass, slice)                                                        \
  __attribute__((cleanup(bw_free_batches))) bw_batches name = bw_batches_of(pass, slice)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool bw_has_next_batch(const bw_batches *batches) {
  return batches->next_row < batches->end;
}

bw_status bw_next_batch(bw_batches *batches);

/* It gets the batches of a slice in order, but those of other slices at the same time. */
typedef bw_status bw_batch_taker(void *context, int64_t slice, const bw_tensor *columns);

/* `take` is NULL for a pass that only stores. */
bw_status bw_for_each_batch(const bw_pass *pass, bw_batch_taker *take, void *context);

/* For a back end that has no `evaluate`. The rows are at most those from `start` up to
 * `end`, which is lowered to where they stop. */
bw_status bw_evaluate_by_operations(bw_batch *batch, const bw_pass *pass, int64_t start,
                                    int64_t *end);

/* The extremes of e where `where` is true, and how many values those are. */
bw_status bw_extremes_where(bw_extremes *found, int64_t *count, const bw_tensor *outline,
                            const bw_expr *e, const bw_expr *where);
/* bw_collect, for columns that broadcast to the outline. */
bw_status bw_collect_as(bw_tensor *out, const bw_tensor *outline, const bw_expr *const *columns,
                        int count, const bw_expr *where);
