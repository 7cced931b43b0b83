/* The nodes of expressions. One never changes, so expressions and threads can share it. */
#pragma once

#include "backend/program.h"
#include "ops/ops.h"

struct bw_expr {
  int64_t references;
  bw_step step;
  const bw_expr *operands[BW_MOST_OPERANDS];
  /* A view with the shape, dtype and device of the result, which checks can take for it. It has no
   * elements to read. */
  bw_tensor outline;
  bw_tensor tensor; /* the step's own */
  int depth;
  bool has_device; /* an expression of constants goes with any */
  bool can_fail;   /* here or in an operand */
  /* Above 0, it is that many uses of bw_expr_and_then along its first operands. */
  int nested_filters;
  bw_expr *next_to_free;
};

/* The numbers of the elements of a tensor with this outline, in row-major order, as float64. */
bw_status bw_positions(const bw_expr **out, const bw_tensor *outline);

/* The step of another node, on operands that have the dtypes of that node's. */
bw_status bw_repeat_step(const bw_expr **out, bw_step step, const bw_expr *const *operands);

/* ---- Composing several nodes, with one check at the end ---- */

enum { BW_MOST_BUILT = 32 };

/* Holds what has been built. After a failure, each call gives NULL and the status stays. */
typedef struct {
  bw_status status;
  int count;
  const bw_expr *built[BW_MOST_BUILT];
} bw_builder;

void bw_release_built(bw_builder *builder);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration cannot have them */
#define BW_LOCAL_BUILDER(name) __attribute__((cleanup(bw_release_built))) bw_builder name = {0}

const bw_expr *bw_build_lazy(bw_builder *builder, const bw_tensor *t);
/* It is int64 or float64, as the value is. */
const bw_expr *bw_build_number(bw_builder *builder, bw_scalar value);
const bw_expr *bw_build_cast(bw_builder *builder, const bw_expr *e, bw_dtype dtype);
/* b is NULL for a unary operation. */
const bw_expr *bw_build(bw_builder *builder, bw_op op, const bw_expr *a, const bw_expr *b);
const bw_expr *bw_build_where(bw_builder *builder, const bw_expr *mask, const bw_expr *a,
                              const bw_expr *b);
const bw_expr *bw_build_positions(bw_builder *builder, const bw_tensor *outline);
