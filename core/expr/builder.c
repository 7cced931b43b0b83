/* Composing several nodes, with one check at the end. */
#include "expr/node.h"

void bw_release_built(bw_builder *builder) {
  for (int k = 0; k < builder->count; k++) bw_expr_release(builder->built[k]);
}

static const bw_expr **next_place(bw_builder *builder) { return &builder->built[builder->count]; }

static const bw_expr *keep(bw_builder *builder, bw_status status) {
  builder->status = status;
  return status == BW_OK ? builder->built[builder->count++] : NULL;
}

#define BUILD(builder, call, ...)                                                                  \
  ((builder)->status == BW_OK ? keep(builder, call(next_place(builder), __VA_ARGS__)) : NULL)

const bw_expr *bw_build_lazy(bw_builder *builder, const bw_tensor *t) {
  return BUILD(builder, bw_lazy, t);
}

const bw_expr *bw_build_number(bw_builder *builder, bw_scalar value) {
  return BUILD(builder, bw_expr_number, &value, bw_type_of(&value));
}

const bw_expr *bw_build_cast(bw_builder *builder, const bw_expr *e, bw_dtype dtype) {
  return BUILD(builder, bw_expr_cast, e, dtype);
}

const bw_expr *bw_build(bw_builder *builder, bw_op op, const bw_expr *a, const bw_expr *b) {
  return b ? BUILD(builder, bw_expr_binary, op, a, b) : BUILD(builder, bw_expr_unary, op, a);
}

const bw_expr *bw_build_where(bw_builder *builder, const bw_expr *mask, const bw_expr *a,
                              const bw_expr *b) {
  return BUILD(builder, bw_expr_where, mask, a, b);
}

const bw_expr *bw_build_positions(bw_builder *builder, const bw_tensor *outline) {
  return BUILD(builder, bw_positions, outline);
}
