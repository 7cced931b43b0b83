/* The values of expressions, as tensors. */
#include "base/memory.h"
#include "expr/pass.h"

/* Slices of whole huge pages keep threads from clearing the same fresh page at once. */
static void align_slices(bw_pass *pass, bw_dtype dtype) {
  int64_t page = BW_HUGE_PAGE / bw_size_of(dtype);
  if (pass->rows >= 2 * page * pass->workers)
    bw_lengthen(pass, 1, bw_divide_up(pass->slice_length, page) * page);
}

static bw_status eval_on(bw_tensor *out, const bw_expr *e, int device) {
  BW_LOCAL(result);
  BW_LOCAL_PASS(pass);
  BW_TRY(bw_empty(&result, e->outline.ndim, e->outline.shape, e->outline.dtype, device));
  BW_TRY(bw_plan_pass(&pass, &result, &(bw_output){e, .destination = &result}, 1));
  align_slices(&pass, result.dtype);
  BW_TRY(bw_for_each_batch(&pass, NULL, NULL));
  return bw_give(out, &result);
}

bw_status bw_eval(bw_tensor *out, const bw_expr *e) { return eval_on(out, e, e->outline.device); }

/* ---- Into a tensor ---- */

/* Whether a row's store could change what another row has yet to load. */
static bool overwrites_loads(const bw_program *program) {
  const bw_tensor *stored = program->instructions[program->length - 1].step.tensor;
  for (int k = 0; k < program->length; k++) {
    const bw_step *step = &program->instructions[k].step;
    if (step->kind == BW_LOAD && bw_may_overlap(step->tensor, stored) &&
        !bw_is_same_view(step->tensor, stored))
      return true;
  }
  return false;
}

static bw_status find_errors(const bw_tensor *outline, const bw_expr *e) {
  BW_LOCAL_PASS(pass);
  BW_TRY(bw_plan_pass(&pass, outline, &(bw_output){.e = e}, 1));
  return bw_for_each_batch(&pass, NULL, NULL);
}

bw_status bw_copy_expr(const bw_tensor *t, const bw_expr *source) {
  BW_TRY(bw_check_writable(t));
  bw_tensor outline = source->outline;
  if (source->has_device) BW_TRY(bw_check_device("src", &outline, t->device));
  BW_TRY(bw_broadcast_to(&outline, "src", t->ndim, t->shape));
  BW_LOCAL_BUILDER(builder);
  const bw_expr *converted = bw_build_cast(&builder, source, t->dtype);
  BW_TRY(builder.status);

  BW_LOCAL_PASS(pass);
  BW_TRY(bw_plan_pass(&pass, t, &(bw_output){converted, .destination = t}, 1));
  if (overwrites_loads(&pass.program)) {
    BW_LOCAL(values);
    BW_TRY(eval_on(&values, converted, t->device));
    return bw_copy(t, &values);
  }
  if (converted->can_fail) BW_TRY(find_errors(t, converted)); /* so that t is left alone */
  return bw_for_each_batch(&pass, NULL, NULL);
}

/* ---- The chosen values ---- */

typedef struct {
  bw_output *outputs;
  bw_tensor *results;
  int count;
  int64_t starts[BW_MOST_PASS_SLICES + 1]; /* of each slice in the results */
  int64_t written[BW_MOST_PASS_SLICES];
} collection;

static void free_collection(collection *all) {
  for (int k = 0; all->results && k < all->count; k++) bw_release(&all->results[k]);
  bw_free(all->results);
  bw_free(all->outputs);
}

static bw_status count_batch(void *context, int64_t slice, const bw_tensor *columns) {
  ((collection *)context)->starts[slice + 1] += columns->shape[0];
  return BW_OK;
}

static bw_status find_starts(collection *all, const bw_pass *pass, const bw_expr *where) {
  if (where) {
    BW_LOCAL_PASS(counting);
    BW_TRY(bw_plan_pass(&counting, &pass->outline, &(bw_output){where, .where = where}, 1));
    counting.slice_length = pass->slice_length;
    counting.slices = pass->slices;
    BW_TRY(bw_for_each_batch(&counting, count_batch, all));
  }
  for (int64_t k = 0; k < pass->slices; k++)
    all->starts[k + 1] = where ? all->starts[k] + all->starts[k + 1]
                               : bw_min((k + 1) * pass->slice_length, pass->rows);
  return BW_OK;
}

static bw_status copy_batch(void *context, int64_t slice, const bw_tensor *columns) {
  collection *all = context;
  int64_t start = all->starts[slice] + all->written[slice], length = columns->shape[0];
  BW_REQUIRE(start + length <= all->starts[slice + 1], "a tensor changed while it was being read");
  for (int k = 0; k < all->count; k++) {
    bw_tensor part = all->results[k];
    bw_narrow(&part, 0, start, length);
    BW_TRY(bw_copy(&part, &columns[all->outputs[k].column]));
  }
  all->written[slice] += length;
  return BW_OK;
}

bw_status bw_collect_as(bw_tensor *out, const bw_tensor *outline, const bw_expr *const *columns,
                        int count, const bw_expr *where) {
  __attribute__((cleanup(free_collection))) collection all = {.count = count};
  BW_TRY(bw_allocate((void **)&all.outputs, (size_t)count * sizeof *all.outputs, false));
  BW_TRY(bw_allocate((void **)&all.results, (size_t)count * sizeof *all.results, true));
  for (int k = 0; k < count; k++) all.outputs[k] = (bw_output){columns[k], .where = where};
  BW_LOCAL_PASS(pass);
  BW_TRY(bw_plan_pass(&pass, outline, all.outputs, count));
  BW_TRY(find_starts(&all, &pass, where));
  for (int k = 0; k < count; k++)
    BW_TRY(bw_empty(&all.results[k], 1, &all.starts[pass.slices], columns[k]->outline.dtype,
                    outline->device));
  BW_TRY(bw_for_each_batch(&pass, copy_batch, &all));
  for (int k = 0; k < count; k++) bw_give(&out[k], &all.results[k]);
  return BW_OK;
}

bw_status bw_collect(bw_tensor *out, const bw_expr *const *columns, int count,
                     const bw_expr *where) {
  BW_REQUIRE(count >= 1, "there must be at least one column, got %d", count);
  for (int k = 1; k < count; k++)
    BW_TRY(bw_check_same_points(&columns[k]->outline, &columns[0]->outline));
  return bw_collect_as(out, &columns[0]->outline, columns, count, where);
}
