/* One position along a dimension of an expression: the same steps, on views of its tensors. */
#include "base/memory.h"
#include "expr/values.h"

typedef struct {
  bw_values values;
  const bw_expr **nodes; /* one for each value */
} copy;

static void free_copy(copy *own) {
  for (int k = 0; own->nodes && k < own->values.count; k++) bw_expr_release(own->nodes[k]);
  bw_free(own->nodes);
  bw_free_values(&own->values);
}

static bw_status load_selected(const bw_expr **out, const bw_tensor *t, const bw_tensor *outline,
                               int dim, int64_t position) {
  bw_tensor view = *t;
  BW_TRY(bw_broadcast_to(&view, "an operand", outline->ndim, outline->shape));
  BW_LOCAL(selected);
  BW_TRY(bw_select(&selected, &view, dim, position));
  return bw_lazy(out, &selected);
}

bw_status bw_expr_select(const bw_expr **out, const bw_expr *e, int dim, int64_t position) {
  BW_TRY(bw_check_dim(&e->outline, dim));
  __attribute__((cleanup(free_copy))) copy own = {0};
  int root;
  BW_TRY(bw_number_value(&root, &own.values, e, BW_NONE));
  BW_TRY(
      bw_allocate((void **)&own.nodes, (size_t)own.values.count * sizeof(const bw_expr *), true));
  for (int k = 0; k < own.values.count; k++) {
    const bw_distinct_value *value = &own.values.values[k];
    const bw_expr *operands[BW_MOST_OPERANDS] = {0};
    for (int j = 0; j < value->step.operand_count; j++) operands[j] = own.nodes[value->operands[j]];
    BW_TRY(value->step.kind == BW_LOAD
               ? load_selected(&own.nodes[k], value->step.tensor, &e->outline, dim, position)
               : bw_repeat_step(&own.nodes[k], value->step, operands));
  }
  *out = bw_expr_share(own.nodes[root]);
  return BW_OK;
}
