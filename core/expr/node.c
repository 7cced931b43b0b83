/* Making expressions. Dtypes and shapes are settled here, by the rules of the same calls on
 * tensors, and each conversion of an operand becomes a node of its own. */
#include "expr/node.h"

#include "base/memory.h"

/* The depth leaves room for a conversion before each of 10,000 operations. */
enum { MOST_DEPTH = 20002, MOST_NESTED_FILTERS = 200 };

const bw_expr *bw_expr_share(const bw_expr *e) {
  __atomic_add_fetch(&((bw_expr *)e)->references, 1, __ATOMIC_RELAXED);
  return e;
}

static void drop_reference(const bw_expr *e, bw_expr **to_free) {
  bw_expr *node = (bw_expr *)e;
  if (!node || __atomic_sub_fetch(&node->references, 1, __ATOMIC_ACQ_REL) > 0) return;
  node->next_to_free = *to_free;
  *to_free = node;
}

/* A list takes the place of recursion, for which a long expression would be too deep. */
void bw_expr_release(const bw_expr *e) {
  bw_expr *to_free = NULL;
  drop_reference(e, &to_free);
  while (to_free) {
    bw_expr *node = to_free;
    to_free = node->next_to_free;
    for (int k = 0; k < node->step.operand_count; k++) drop_reference(node->operands[k], &to_free);
    bw_release(&node->tensor);
    bw_free(node);
  }
}

const bw_tensor *bw_expr_outline(const bw_expr *e) { return &e->outline; }

static bw_status inherit_from_operands(bw_expr *node) {
  bw_tensor outlines[BW_MOST_OPERANDS];
  int device = BW_CPU;
  for (int k = 0; k < node->step.operand_count; k++) {
    const bw_expr *operand = node->operands[k];
    outlines[k] = operand->outline;
    if (operand->has_device && node->has_device)
      BW_TRY(bw_check_device("each operand", &operand->outline, device));
    if (operand->has_device) device = operand->outline.device;
    node->has_device |= operand->has_device;
    node->can_fail |= operand->can_fail;
    node->depth = (int)bw_max(node->depth, operand->depth + 1);
  }
  BW_REQUIRE(node->depth <= MOST_DEPTH,
             "an expression must not have more than 10,000 operations one inside another");
  BW_TRY(bw_broadcast(outlines, node->step.operand_count));
  node->outline = outlines[0];
  node->outline.device = device;
  return BW_OK;
}

/* Makes a node from a draft, which borrows its operands and its step's tensor. */
static bw_status make(const bw_expr **out, bw_expr draft) {
  draft.references = 1;
  draft.can_fail = draft.step.can_fail;
  if (draft.step.operand_count > 0) BW_TRY(inherit_from_operands(&draft));
  draft.outline.dtype = draft.step.dtype;
  draft.outline.data = NULL;
  draft.outline.storage = NULL;
  memset(draft.outline.strides, 0, sizeof draft.outline.strides);

  bw_expr *node;
  BW_TRY(bw_allocate((void **)&node, sizeof *node, false));
  *node = draft;
  for (int k = 0; k < draft.step.operand_count; k++) bw_expr_share(draft.operands[k]);
  if (draft.step.tensor) {
    bw_share(&node->tensor, draft.step.tensor);
    node->step.tensor = &node->tensor;
  }
  *out = node;
  return BW_OK;
}

/* ---- Nodes without operands ---- */

static bw_status make_source(const bw_expr **out, bw_step step, const bw_tensor *outline) {
  return make(out, (bw_expr){.step = step, .outline = *outline, .has_device = true});
}

bw_status bw_lazy(const bw_expr **out, const bw_tensor *t) {
  return make_source(out, (bw_step){BW_LOAD, t->dtype, .tensor = t}, t);
}

bw_status bw_positions(const bw_expr **out, const bw_tensor *outline) {
  return make_source(out, (bw_step){.kind = BW_POSITIONS, .dtype = BW_FLOAT64}, outline);
}

static bw_status make_constant(const bw_expr **out, bw_step step) {
  return make(out, (bw_expr){.step = step, .outline = {.device = BW_CPU}});
}

bw_status bw_expr_number(const bw_expr **out, const bw_scalar *value, bw_dtype dtype) {
  BW_TRY(bw_check_dtype(dtype));
  bw_step step = {.kind = BW_CONSTANT, .dtype = dtype};
  BW_TRY(bw_store_scalar(&step.constant, dtype, value));
  return make_constant(out, step);
}

/* ---- Operations ---- */

bw_status bw_repeat_step(const bw_expr **out, bw_step step, const bw_expr *const *operands) {
  if (step.kind == BW_CONSTANT) return make_constant(out, step);
  return make(out, (bw_expr){.step = step, .operands = {operands[0], operands[1], operands[2]}});
}

bw_status bw_expr_cast(const bw_expr **out, const bw_expr *e, bw_dtype dtype) {
  BW_TRY(bw_check_dtype(dtype));
  bw_dtype from = e->step.dtype;
  if (from == dtype) {
    *out = bw_expr_share(e);
    return BW_OK;
  }
  bool can_fail = !bw_always_fits(from, dtype);
  if (e->step.kind != BW_CONSTANT || can_fail)
    return make(out,
                (bw_expr){.step = {BW_CONVERT, dtype, 1, .can_fail = can_fail}, .operands = {e}});
  bw_step step = {.kind = BW_CONSTANT, .dtype = dtype};
  bw_store(dtype, &step.constant, 0, from, bw_load(from, &e->step.constant, 0));
  return make_constant(out, step);
}

/* Makes a node once each operand has been cast to its entry of `dtypes`. */
static bw_status make_with_casts(const bw_expr **out, bw_expr draft, const bw_dtype *dtypes) {
  const bw_expr *converted[BW_MOST_OPERANDS] = {0};
  bw_status status = BW_OK;
  for (int k = 0; k < draft.step.operand_count && status == BW_OK; k++) {
    status = bw_expr_cast(&converted[k], draft.operands[k], dtypes[k]);
    draft.operands[k] = converted[k];
  }
  if (status == BW_OK) status = make(out, draft);
  for (int k = 0; k < BW_MOST_OPERANDS; k++) bw_expr_release(converted[k]);
  return status;
}

static bw_status map(const bw_expr **out, bw_op op, int operand_count, const bw_expr *a,
                     const bw_expr *b) {
  bw_operation operation;
  BW_TRY(bw_plan_operation(&operation, op, operand_count, a->step.dtype, b->step.dtype));
  bw_step step = {BW_MAP, operation.result, operand_count, operation.can_fail,
                  .operation = operation};
  return make_with_casts(out, (bw_expr){.step = step, .operands = {a, b}},
                         (bw_dtype[]){operation.type, operation.type});
}

bw_status bw_expr_unary(const bw_expr **out, bw_op op, const bw_expr *a) {
  return map(out, op, 1, a, a);
}

bw_status bw_expr_binary(const bw_expr **out, bw_op op, const bw_expr *a, const bw_expr *b) {
  return map(out, op, 2, a, b);
}

bw_status bw_expr_where(const bw_expr **out, const bw_expr *mask, const bw_expr *a,
                        const bw_expr *b) {
  bw_dtype dtype = bw_promote(a->step.dtype, b->step.dtype);
  bw_expr draft = {.step = {BW_CHOOSE, dtype, .operand_count = 3}, .operands = {mask, a, b}};
  return make_with_casts(out, draft, (bw_dtype[]){BW_BOOL, dtype, dtype});
}

bw_status bw_expr_take(const bw_expr **out, const bw_tensor *table, const bw_expr *index) {
  BW_REQUIRE(table->ndim == 1, "table must have one dimension, got shape %s",
             bw_show_shape(table->ndim, table->shape).text);
  BW_REQUIRE(bw_is_integer(index->step.dtype), "index must have an integer dtype, got %s",
             bw_dtype_name(index->step.dtype));
  BW_LOCAL(copy);
  BW_LOCAL(moved);
  BW_TRY(bw_convert(&copy, table, table->dtype));
  BW_TRY(bw_to_device(&moved, &copy, index->outline.device));
  bw_step step = {BW_TAKE, table->dtype, 1, .can_fail = true, .tensor = &moved};
  return make_with_casts(out, (bw_expr){.step = step, .operands = {index}}, (bw_dtype[]){BW_INT64});
}

bw_status bw_expr_and_then(const bw_expr **out, const bw_expr *first, const bw_expr *second) {
  BW_REQUIRE(first->step.dtype == BW_BOOL && second->step.dtype == BW_BOOL,
             "where must be of the dtype bool, got %s",
             bw_dtype_name((first->step.dtype == BW_BOOL ? second : first)->step.dtype));
  BW_REQUIRE(first->nested_filters < MOST_NESTED_FILTERS,
             "no more than %d filters can follow one another", MOST_NESTED_FILTERS);
  BW_TRY(bw_expr_binary(out, BW_AND, first, second));
  ((bw_expr *)*out)->nested_filters = first->nested_filters + 1; /* nobody else has it yet */
  return BW_OK;
}
