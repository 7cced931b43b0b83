#include "expr/values.h"

#include "base/memory.h"

void bw_free_values(bw_values *all) {
  bw_free(all->values);
  bw_free(all->by_node.entries);
  bw_free(all->by_step.entries);
  bw_free(all->by_address.entries);
}

/* A filter comes after the one whose rows it chooses from. */
static int common_filter(const bw_values *all, int a, int b) {
  while (a != b)
    if (a > b)
      a = all->values[a].filter;
    else
      b = all->values[b].filter;
  return a;
}

static void use_under(bw_values *all, int number, int filter) {
  all->values[number].filter = common_filter(all, all->values[number].filter, filter);
}

void bw_settle_filters(bw_values *all) {
  for (const bw_distinct_value *value = all->values + all->count; value-- > all->values;)
    for (int k = 0; k < value->step.operand_count; k++)
      use_under(all, value->operands[k], value->filter);
}

/* ---- Equal steps ---- */

static uint64_t pair(int a, int b) { return (uint64_t)(uint32_t)a << 32 | (uint32_t)b; }

/* `owner` is the filter that the value must not share with others, if there is one. */
static bw_status number_once(int *number, bw_values *all, bw_distinct_value value, int owner) {
  const bw_step *step = &value.step;
  bw_number_key key = {
      {pair((int)step->kind << 8 | (int)step->dtype, (int)step->operation.op << 1 | step->can_fail),
       pair(value.operands[0], value.operands[1]), pair(value.operands[2], owner),
       step->tensor ? (uintptr_t)step->tensor : (uint64_t)step->constant.integer}};
  *number = bw_find_number(&all->by_step, key);
  if (*number != BW_NONE) return BW_OK;
  BW_TRY(bw_make_room(&all->values, all->count, sizeof value));
  *number = all->count;
  all->values[all->count++] = value;
  all->load_count += step->kind == BW_LOAD;
  return bw_give_number(&all->by_step, key, *number);
}

/* Replaces the tensor that is about to be loaded with an earlier value's, if that is the same view.
 * A pass can have thousands of columns, so the search starts at the first load of its address. */
static bw_status share_view(const bw_tensor **t, bw_values *all) {
  bw_number_key address = {{(uintptr_t)(*t)->data}};
  int first = bw_find_number(&all->by_address, address);
  if (first == BW_NONE) return bw_give_number(&all->by_address, address, all->count);
  for (const bw_distinct_value *value = &all->values[first]; value < all->values + all->count;
       value++)
    if (value->step.kind == BW_LOAD && bw_is_same_view(value->step.tensor, *t)) {
      *t = value->step.tensor;
      break;
    }
  return BW_OK;
}

bw_status bw_number_step(int *number, bw_values *all, bw_step step, int operand, int filter) {
  return number_once(number, all, (bw_distinct_value){step, {operand}, filter}, filter);
}

/* ---- Nodes ---- */

/* What can fail is not shared among filters, or it would be computed for rows that none chose. */
static int owner_of(const bw_expr *node, int filter) { return node->can_fail ? filter : BW_NONE; }

static bw_number_key key_of(const bw_expr *node, int filter) {
  return (bw_number_key){{(uintptr_t)node, (uint64_t)owner_of(node, filter)}};
}

static int number_of(const bw_values *all, const bw_expr *node, int filter) {
  return bw_find_number(&all->by_node, key_of(node, filter));
}

static bw_status number_node(bw_values *all, const bw_expr *node, int filter) {
  bw_distinct_value value = {node->step, .filter = node->step.operand_count > 0 ? filter : BW_NONE};
  for (int k = 0; k < node->step.operand_count; k++)
    value.operands[k] = number_of(all, node->operands[k], filter);
  if (node->step.kind == BW_LOAD) BW_TRY(share_view(&value.step.tensor, all));
  int number;
  BW_TRY(number_once(&number, all, value, owner_of(node, filter)));
  return bw_give_number(&all->by_node, key_of(node, filter), number);
}

/* Taking the deepest first keeps few results waiting in registers. */
static const bw_expr *next_operand(const bw_values *all, const bw_expr *node, int filter) {
  const bw_expr *deepest = NULL;
  for (int k = 0; k < node->step.operand_count; k++) {
    const bw_expr *operand = node->operands[k];
    if (number_of(all, operand, filter) == BW_NONE && (!deepest || operand->depth > deepest->depth))
      deepest = operand;
  }
  return deepest;
}

/* A path takes the place of recursion, for which a long expression would be too deep. */
bw_status bw_number_value(int *number, bw_values *all, const bw_expr *e, int filter) {
  BW_SCRATCH(memory);
  BW_TRY(bw_allocate(&memory, ((size_t)e->depth + 1) * sizeof(const bw_expr *), false));
  const bw_expr **path = memory;
  path[0] = e;
  for (int length = number_of(all, e, filter) == BW_NONE; length > 0;) {
    const bw_expr *operand = next_operand(all, path[length - 1], filter);
    if (operand)
      path[length++] = operand;
    else
      BW_TRY(number_node(all, path[--length], filter));
  }
  *number = number_of(all, e, filter);
  use_under(all, *number, filter);
  return BW_OK;
}

bw_status bw_number_filter(int *filter, bw_values *all, const bw_expr *where) {
  *filter = BW_NONE;
  if (!where) return BW_OK;
  if (where->nested_filters > 0) {
    BW_TRY(bw_number_filter(filter, all, where->operands[0]));
    where = where->operands[1];
  }
  int mask;
  BW_TRY(bw_number_value(&mask, all, where, *filter));
  return bw_number_step(filter, all, (bw_step){BW_FILTER, BW_BOOL, .operand_count = 1}, mask,
                        *filter);
}
