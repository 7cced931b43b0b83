/* The GPU's counting entry: it describes a plan's points, and chooses a way to count them. Nothing
 * here waits for the device. */
#include "cuda/count/points.cuh"

extern "C" {
#include "cell/moments.h"
}

namespace binwise {
namespace {

/* A tensor's dimensions in three parts: the lines' outer and inner ones, and those along a line. */
struct split {
  int first_inner, line_dims;
};

/* False if the elements of some part are not evenly spaced. */
bool find_strides(operand *out, const bw_tensor *t, split dims) {
  bw_tensor outer, inner, line;
  bw_merge_dims(&outer, t, 0, dims.first_inner);
  bw_merge_dims(&inner, t, dims.first_inner, dims.line_dims);
  bw_merge_dims(&line, t, dims.line_dims, t->ndim);
  *out = {t->data, line.strides[0], inner.strides[0], outer.strides[0], t->dtype};
  return outer.ndim == 1 && inner.ndim == 1 && line.ndim == 1;
}

split choose_split(const bw_plan *plan) {
  operand unused;
  for (int first_inner = 0; first_inner < plan->line_dims; first_inner++)
    if (find_strides(&unused, plan->x, {first_inner, plan->line_dims}))
      return {first_inner, plan->line_dims};
  return {0, plan->line_dims};
}

/* A view that three strides cannot describe is copied. */
bw_status describe(operand *out, scratch *owner, const bw_tensor *t, split dims) {
  if (find_strides(out, t, dims)) return BW_OK;
  bw_tensor copy = *t;
  char *bytes = nullptr;
  BW_TRY(owner->allocate(&bytes, t->device, bw_numel(t) * bw_size_of(t->dtype)));
  copy.data = bytes;
  bw_set_row_major(&copy, t->ndim, t->shape);
  find_strides(out, &copy, dims);
  return convert(&copy, t);
}

struct described_plan {
  points all = {};
  scratch copies[BW_MAX_DIMS], lookups[BW_MAX_DIMS], weights_copy, samples_copy;

  bw_status make(const bw_plan *plan) {
    split dims = choose_split(plan);
    all.lines = {1, 1};
    for (int d = 0; d < plan->line_dims; d++) {
      all.lines.count *= (uint32_t)plan->x->shape[d];
      if (d >= dims.first_inner) all.lines.inner_count *= (uint32_t)plan->x->shape[d];
    }
    all.length = bw_numel(plan->x) / all.lines.count;
    all.cells = (uint32_t)(bw_numel(&plan->table->first) / all.lines.count);
    all.flow = plan->flow;
    all.axis_count = plan->axis_count;
    for (int k = 0; k < plan->axis_count; k++) {
      all.axes[k].axis = plan->axes[k];
      BW_TRY(upload_lookup(&all.axes[k].axis, &lookups[k], plan->x->device));
      BW_TRY(describe(&all.axes[k].x, &copies[k], &plan->x[k], dims));
    }
    if (plan->weights) BW_TRY(describe(&all.weights, &weights_copy, plan->weights, dims));
    return plan->samples ? describe(&all.samples, &samples_copy, plan->samples, dims) : BW_OK;
  }
};

} // namespace

bw_status count(const bw_plan *plan) {
  const bw_table *table = plan->table;
  const bw_cell_kind *cell = table->cell;
  BW_REQUIRE(cell == &bw_count_cell || cell == &bw_sum_cell || cell == &bw_weighted_cell ||
                 bw_is_moments(cell),
             "%s cells can be filled only on the CPU", cell->name);
  described_plan described;
  BW_TRY(described.make(plan));
  const points &all = described.all;
  if (plan->samples) return add_moments(table, all);
  if (plan->weights) return add_weights(table, plan->overwrite, all);

  bool counted = false;
  if (all.axis_count == 1) BW_TRY(count_vectors(&counted, table, plan->overwrite, all));
  return counted ? BW_OK : count_tiles(table, plan->overwrite, all);
}

} // namespace binwise
