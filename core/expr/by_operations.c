/* Running a program with the ordinary operations, one for each instruction. A register is a tensor.
 */
#include "base/memory.h"
#include "expr/pass.h"

/* Some rows that are a view of any tensor: a range along `dim`, and all of the later dimensions. */
typedef struct {
  int64_t start, rows, length;
  int dim;
} piece;

static piece choose_piece(const bw_tensor *outline, int64_t start, int64_t most_rows) {
  if (outline->ndim == 0) return (piece){0, 1, 1, 0};
  int dim = outline->ndim - 1;
  int64_t inner = 1;
  for (; dim > 0 && inner * outline->shape[dim] <= most_rows; dim--) {
    if (start % (inner * outline->shape[dim]) != 0) break;
    inner *= outline->shape[dim];
  }
  int64_t left = outline->shape[dim] - start / inner % outline->shape[dim];
  int64_t length = bw_min(left, most_rows / inner);
  return (piece){start, length * inner, length, dim};
}

static bw_tensor view_of(const bw_tensor *t, piece part) {
  bw_tensor view = *t;
  view.data = bw_address(t, bw_offset_at(t, part.start));
  for (int d = 0; d < part.dim; d++) view.shape[d] = 1;
  view.shape[part.dim] = part.length;
  return view;
}

typedef struct {
  const bw_program *program;
  piece part;
  int device;
  bw_tensor *columns, *registers;
  int64_t *chosen_rows; /* by each instruction that is a filter */
} machine;

static void free_machine(machine *own) {
  for (int k = 0; own->registers && k < own->program->register_count; k++)
    bw_release(&own->registers[k]);
  bw_free(own->registers);
  bw_free(own->chosen_rows);
}

static bw_tensor *result_of(const machine *own, int number) {
  const bw_instruction *instruction = &own->program->instructions[number];
  return instruction->column == BW_NONE ? &own->registers[instruction->register_number]
                                        : &own->columns[instruction->column];
}

static bw_status positions(bw_tensor *out, const machine *own) {
  bw_spacing spacing = {bw_linear_formula((double)own->part.start, 1, BW_FLOAT64), INT64_MAX, 0};
  BW_TRY(bw_empty(out, 1, &own->part.rows, BW_FLOAT64, own->device));
  return bw_backend_of(out)->space(out, &spacing);
}

static bw_status map(bw_tensor *out, const bw_operation *operation, const bw_tensor *a,
                     const bw_tensor *b) {
  BW_TRY(bw_empty(out, 1, a->shape, operation->result, a->device));
  return a->shape[0] > 0 ? bw_backend_of(a)->map(out, *operation, a, b) : BW_OK;
}

/* A table whose offsets are all constants was made before its device was known. */
static bw_status take(bw_tensor *out, const bw_tensor *table, const bw_tensor *offsets) {
  BW_LOCAL(moved);
  BW_TRY(bw_to_device(&moved, table, offsets->device));
  return bw_take(out, &moved, offsets, 0);
}

static bw_status filter(bw_tensor *out, int64_t *chosen_rows, const bw_tensor *mask) {
  BW_TRY(bw_nonzero(out, mask));
  *chosen_rows = out->shape[0];
  return BW_OK;
}

/* A filter's offsets need no check. */
static bw_status pack(bw_tensor *out, const bw_tensor *x, const bw_tensor *offsets) {
  bw_tensor starts = bw_line_starts(x, offsets, 0);
  BW_TRY(bw_empty(out, 1, offsets->shape, x->dtype, x->device));
  return out->shape[0] > 0 ? bw_backend_of(x)->gather(out, &starts, x->strides[0], offsets) : BW_OK;
}

/* After a failure, `out` may still hold a tensor. */
static bw_status compute(bw_tensor *out, const machine *own, int number) {
  const bw_instruction *instruction = &own->program->instructions[number];
  const bw_step *step = &instruction->step;
  int64_t rows =
      instruction->filter == BW_NONE ? own->part.rows : own->chosen_rows[instruction->filter];
  bw_tensor x[BW_MOST_OPERANDS] = {0}, view = {0};
  for (int k = 0; k < step->operand_count; k++) {
    x[k] = *result_of(own, instruction->operands[k]);
    if (x[k].ndim == 0) BW_TRY(bw_broadcast_to(&x[k], "a constant", 1, &rows));
  }
  if (step->kind == BW_LOAD || step->kind == BW_STORE) view = view_of(step->tensor, own->part);

  switch (step->kind) {
  case BW_LOAD: return bw_reshape(out, &view, 1, &rows);
  case BW_CONSTANT:
    return bw_constant(out, bw_scalar_of(step->dtype, bw_load(step->dtype, &step->constant, 0)),
                       step->dtype, own->device);
  case BW_POSITIONS: return positions(out, own);
  case BW_CONVERT: return bw_cast(out, x, step->dtype);
  case BW_MAP: return map(out, &step->operation, x, &x[step->operand_count - 1]);
  case BW_CHOOSE: return bw_where(out, &x[0], &x[1], &x[2]);
  case BW_TAKE: return take(out, step->tensor, x);
  case BW_FILTER: return filter(out, &own->chosen_rows[number], x);
  case BW_PACK: return pack(out, &x[0], &x[1]);
  default: return bw_backend_of(&view)->convert(&view, x); /* BW_STORE */
  }
}

bw_status bw_evaluate_by_operations(bw_batch *batch, const bw_pass *pass, int64_t start,
                                    int64_t *end) {
  const bw_program *program = &pass->program;
  __attribute__((cleanup(free_machine)))
  machine own = {program, choose_piece(&pass->outline, start, *end - start), pass->outline.device,
                 .columns = batch->columns};
  size_t registers = (size_t)program->register_count, length = (size_t)program->length;
  BW_TRY(bw_allocate((void **)&own.registers, registers * sizeof(bw_tensor), true));
  BW_TRY(bw_allocate((void **)&own.chosen_rows, length * sizeof(int64_t), true));
  for (int number = 0; number < program->length; number++) {
    bw_tensor *result = result_of(&own, number);
    bw_release(result);
    BW_TRY(compute(result, &own, number));
  }
  *end = start + own.part.rows;
  return BW_OK;
}
