/* Running a program. Each instruction works on one block before the next does, so that choosing an
 * operation is paid for once in 1,024 rows, and the registers stay in the cache. */
#include "base/memory.h"
#include "cpu/cpu.h"

/* What an instruction has given for the present block. */
typedef struct {
  const void *values;
  int chosen_rows; /* by a filter */
} result;

typedef struct {
  const bw_program *program;
  const bw_kernels *kernels;
  bw_tensor *columns;
  bw_block *registers;
  result *results;
  int64_t start; /* of the block */
  int length;
  bw_prefetch_queue *queue;
} machine;

static int rows_under(const machine *own, int filter) {
  return filter == BW_NONE ? own->length : own->results[filter].chosen_rows;
}

static bw_status convert(const machine *own, const bw_step *step, void *out, bw_dtype from,
                         const void *x, int n) {
  if (step->can_fail) {
    bw_tensor view = bw_host_view((void *)x, from, n);
    bw_extremes found = bw_extremes_of_span(&view, 0, n);
    BW_TRY(bw_check_extremes_fit(&found, from, step->dtype));
  }
  if (from == step->dtype)
    memcpy(out, x, (size_t)(n * bw_size_of(from)));
  else
    own->kernels->convert(step->dtype, out, from, x, n);
  return BW_OK;
}

/* A dtype that has no loops of its own goes through one that has. */
static bw_status map(const machine *own, const bw_operation *operation, void *out, const void *a,
                     const void *b, int n) {
  bw_dtype type = bw_loop_type(operation->type);
  if (type == operation->type) return bw_map_block(operation, out, a, b, n, own->queue);
  bw_block left, right, wide;
  own->kernels->convert(type, &left, operation->type, a, n);
  own->kernels->convert(type, &right, operation->type, b, n);
  BW_TRY(bw_map_block(operation, &wide, &left, &right, n, own->queue));
  own->kernels->convert(operation->result, out, bw_loop_type(operation->result), &wide, n);
  return BW_OK;
}

static bw_status take(const machine *own, const bw_tensor *table, void *out, const int64_t *offsets,
                      int n) {
  bw_extremes found = own->kernels->extremes(BW_INT64, offsets, n);
  BW_TRY(bw_check_offsets_fit("index", &found, table->shape[0]));
  bw_dtype bits = bw_bits_dtype(table->dtype);
  for (int i = 0; i < n; i++)
    bw_store_integer(bits, out, i, bw_load_integer(bits, table->data, offsets[i]));
  return BW_OK;
}

/* Puts n values, one or more, at `out`, or else changes `given` to where they already are. */
static bw_status compute(const machine *own, const bw_instruction *instruction, result *given,
                         void *out, int n) {
  const bw_step *step = &instruction->step;
  const bw_instruction *all = own->program->instructions;
  const int *operands = instruction->operands;
  const void *x[BW_MOST_OPERANDS];
  for (int k = 0; k < BW_MOST_OPERANDS; k++) x[k] = own->results[operands[k]].values;
  int64_t size = bw_size_of(step->dtype);

  switch (step->kind) {
  case BW_LOAD:
    given->values = bw_read(step->tensor, own->start, n, step->dtype, out);
    if (instruction->column != BW_NONE && given->values != out)
      memcpy(out, given->values, (size_t)(n * size));
    break;
  case BW_CONSTANT: own->kernels->move(size, out, 1, &step->constant, 0, n); break;
  case BW_POSITIONS:
    for (int i = 0; i < n; i++) ((double *)out)[i] = (double)own->start + i;
    break;
  case BW_CONVERT: return convert(own, step, out, all[operands[0]].step.dtype, x[0], n);
  case BW_MAP: return map(own, &step->operation, out, x[0], x[step->operand_count - 1], n);
  case BW_CHOOSE: own->kernels->choose(size, out, x[0], x[1], x[2], n); break;
  case BW_TAKE: return take(own, step->tensor, out, x[0], n);
  case BW_FILTER: given->chosen_rows = own->kernels->mask_bits(out, x[0], n); break;
  case BW_PACK:
    own->kernels->pack(size, out, x[0], x[1], rows_under(own, all[operands[1]].filter), own->queue);
    break;
  case BW_STORE: bw_write(step->tensor, own->start, n, step->dtype, x[0]); break;
  }
  return BW_OK;
}

static void *destination(const machine *own, const bw_instruction *instruction, int n) {
  if (instruction->column == BW_NONE) return &own->registers[instruction->register_number];
  bw_tensor *column = &own->columns[instruction->column];
  column->shape[0] += n;
  return bw_address(column, column->shape[0] - n);
}

static bw_status run_block(const machine *own, bool is_first) {
  for (int k = 0; k < own->program->length; k++) {
    const bw_instruction *instruction = &own->program->instructions[k];
    if (instruction->keeps_register && !is_first) continue;
    int n = rows_under(own, instruction->filter);
    void *out = destination(own, instruction, n);
    own->results[k] = (result){out, 0};
    if (n > 0) BW_TRY(compute(own, instruction, &own->results[k], out, n));
  }
  return BW_OK;
}

/* ---- What lasts from one batch to the next ---- */

enum { MOST_PREFETCHED_TENSORS = 16 };

static bool loads_directly(const bw_step *step) {
  return step->kind == BW_LOAD && bw_is_direct(step->tensor, step->dtype);
}

/* Lists the lines of the first block of the contiguous tensors, each tensor in its turn. */
static int list_lines(bw_lookahead *lines, const bw_program *program) {
  const bw_tensor *loaded[MOST_PREFETCHED_TENSORS];
  int tensors = 0, count = 0;
  for (int k = 0; k < program->length && tensors < MOST_PREFETCHED_TENSORS; k++) {
    const bw_step *step = &program->instructions[k].step;
    if (loads_directly(step)) loaded[tensors++] = step->tensor;
  }
  for (int64_t row = 0; row < BW_BLOCK; row += BW_CACHE_LINE / sizeof(bw_wide))
    for (int k = 0; k < tensors; k++) {
      int64_t size = bw_size_of(loaded[k]->dtype);
      if (row * size % BW_CACHE_LINE != 0) continue;
      lines[count++] = (bw_lookahead){(uintptr_t)bw_address(loaded[k], 0) + (uintptr_t)(row * size),
                                      (uintptr_t)size};
    }
  return count;
}

typedef struct {
  bw_lookahead lines[MOST_PREFETCHED_TENSORS * sizeof(bw_block) / BW_CACHE_LINE];
  int line_count;
  bw_prefetch_queue queue;
  bw_block registers[]; /* and then a result for each instruction */
} workspace;

/* No later batch has more rows than the first. */
static bw_status allocate(bw_batch *batch, const bw_program *program, int64_t rows) {
  for (int k = 0; k < program->length; k++) {
    const bw_instruction *instruction = &program->instructions[k];
    if (instruction->column == BW_NONE || loads_directly(&instruction->step)) continue;
    BW_TRY(
        bw_empty(&batch->columns[instruction->column], 1, &rows, instruction->step.dtype, BW_CPU));
  }
  size_t registers = (size_t)program->register_count * sizeof(bw_block);
  size_t results = (size_t)program->length * sizeof(result);
  BW_TRY(bw_allocate(&batch->scratch, sizeof(workspace) + registers + results, false));
  workspace *space = batch->scratch;
  space->line_count = rows > BW_BLOCK ? list_lines(space->lines, program) : 0;
  space->queue.turns_taken = 0;
  return BW_OK;
}

/* A column that would be a copy of a contiguous tensor is a view of that instead. */
static void empty_columns(bw_batch *batch, const bw_program *program, int64_t start) {
  for (int k = 0; k < program->length; k++) {
    const bw_step *step = &program->instructions[k].step;
    if (program->instructions[k].column == BW_NONE) continue;
    bw_tensor *column = &batch->columns[program->instructions[k].column];
    if (loads_directly(step))
      *column = bw_host_view(bw_address(step->tensor, start), step->dtype, 0);
    column->shape[0] = 0;
  }
}

/* The lines are spread over as many turns as the last block took. */
static void queue_next_block(workspace *space, int64_t start) {
  int turns = space->queue.turns_taken;
  space->queue =
      (bw_prefetch_queue){space->lines, space->lines + space->line_count, start + BW_BLOCK,
                          turns > 0 ? (space->line_count + turns - 1) / turns : 0, 0};
}

bw_status bw_cpu_evaluate(bw_batch *batch, const bw_program *program, int64_t start, int64_t end) {
  if (!batch->scratch) BW_TRY(allocate(batch, program, end - start));
  empty_columns(batch, program, start);
  workspace *space = batch->scratch;
  result *results = (result *)(space->registers + program->register_count);
  machine own = {program, bw_cpu_kernels(),      batch->columns, space->registers, results,
                 start,   .queue = &space->queue};
  for (; own.start < end; own.start += BW_BLOCK) {
    own.length = bw_block_length(own.start, end);
    queue_next_block(space, own.start);
    BW_TRY(run_block(&own, own.start == start));
  }
  return BW_OK;
}
