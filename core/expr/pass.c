#include "expr/pass.h"

#include "base/memory.h"
#include "base/tasks.h"

/* Changing these changes the last bits of sums. A batch on the CPU is to stay in L2. */
enum { CPU_BATCH_BYTES = 128 << 10, SHORTEST_BATCH = 1 << 12, LONGEST_BATCH = 1 << 15 };
enum { GPU_BATCH_BYTES = 512 << 20, SHORTEST_SLICE = 1 << 16 };

bw_status bw_check_where(const bw_expr *where, const bw_tensor *outline) {
  if (!where) return BW_OK;
  bw_tensor view = where->outline;
  BW_REQUIRE(view.dtype == BW_BOOL, "where must be of the dtype bool, got %s",
             bw_dtype_name(view.dtype));
  if (where->has_device) BW_TRY(bw_check_device("where", &view, outline->device));
  return bw_broadcast_to(&view, "where", outline->ndim, outline->shape);
}

static int64_t batch_length_for(const bw_program *program, int device) {
  int64_t bytes = 1;
  for (int k = 0; k < program->length; k++)
    if (program->instructions[k].column != BW_NONE)
      bytes += bw_size_of(program->instructions[k].step.dtype);
  if (device != BW_CPU)
    return GPU_BATCH_BYTES / (bytes + program->register_count * (int64_t)sizeof(bw_wide));
  int64_t length = LONGEST_BATCH;
  while (length > SHORTEST_BATCH && length * (bytes - 1) > CPU_BATCH_BYTES) length /= 2;
  return length;
}

void bw_lengthen(bw_pass *pass, int64_t batch_length, int64_t slice_length) {
  pass->batch_length = bw_max(pass->batch_length, batch_length);
  slice_length = bw_max(pass->slice_length, slice_length);
  pass->slice_length = bw_divide_up(slice_length, pass->batch_length) * pass->batch_length;
  pass->slices = bw_divide_up(pass->rows, pass->slice_length);
  pass->workers = (int)bw_clamp(pass->slices, 1, bw_threads());
}

bw_status bw_plan_pass(bw_pass *pass, const bw_tensor *outline, bw_output *outputs, int count) {
  for (int k = 0; k < count; k++) BW_TRY(bw_check_where(outputs[k].where, outline));
  BW_TRY(bw_compile(&pass->program, outline, outputs, count));
  pass->outline = *outline;
  pass->rows = bw_numel(outline);
  pass->batch_length = batch_length_for(&pass->program, outline->device);
  pass->slice_length = SHORTEST_SLICE;
  bw_lengthen(pass, 1,
              bw_divide_up(pass->rows, outline->device == BW_CPU ? BW_MOST_PASS_SLICES : 1));
  return BW_OK;
}

/* ---- Batches ---- */

bw_batches bw_batches_of(const bw_pass *pass, int64_t slice) {
  int64_t start = slice * pass->slice_length;
  return (bw_batches){pass, start, bw_min(start + pass->slice_length, pass->rows), {NULL, NULL}};
}

void bw_free_batches(bw_batches *batches) {
  for (int k = 0; batches->batch.columns && k < batches->pass->program.column_count; k++)
    bw_release(&batches->batch.columns[k]);
  bw_free(batches->batch.columns);
  bw_free(batches->batch.scratch);
}

bw_status bw_next_batch(bw_batches *batches) {
  const bw_pass *pass = batches->pass;
  bw_batch *batch = &batches->batch;
  size_t bytes = (size_t)pass->program.column_count * sizeof(bw_tensor);
  if (!batch->columns) BW_TRY(bw_allocate((void **)&batch->columns, bytes, true));
  int64_t start = batches->next_row;
  batches->next_row = bw_min(start + pass->batch_length, batches->end);
  const bw_backend *backend = bw_backend_of(&pass->outline);
  if (backend->evaluate) return backend->evaluate(batch, &pass->program, start, batches->next_row);
  return bw_evaluate_by_operations(batch, pass, start, &batches->next_row);
}

typedef struct {
  const bw_pass *pass;
  bw_batch_taker *take;
  void *context;
} job;

static bw_status take_slice(const void *context, int64_t slice) {
  const job *work = context;
  BW_LOCAL_BATCHES(batches, work->pass, slice);
  while (bw_has_next_batch(&batches)) {
    BW_TRY(bw_next_batch(&batches));
    if (work->take) BW_TRY(work->take(work->context, slice, batches.batch.columns));
  }
  return BW_OK;
}

bw_status bw_for_each_batch(const bw_pass *pass, bw_batch_taker *take, void *context) {
  const bw_backend *backend = bw_backend_of(&pass->outline);
  bool is_done = false;
  if (!take && backend->store_program && pass->rows > 0)
    BW_TRY(backend->store_program(&is_done, &pass->program, &pass->outline));
  if (is_done) return BW_OK;
  return bw_try_tasks(pass->workers, pass->slices, 1, take_slice, &(job){pass, take, context});
}
