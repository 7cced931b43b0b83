/* The second half of compiling: an instruction for each value, others that pack results to the rows
 * of a filter, and registers for them all. */
#include "expr/compile.h"

#include "base/memory.h"
#include "expr/values.h"

/* Further constants are written again for each block, so that they take few registers. */
enum { MOST_KEPT_CONSTANTS = 16 };

typedef struct {
  bw_program *program;
  const bw_tensor *outline;
  bw_values values;
  bw_numbers instructions; /* by value and filter */
  int tensor_count;
} compiler;

static void free_compiler(compiler *own) {
  bw_free_values(&own->values);
  bw_free(own->instructions.entries);
}

void bw_free_program(bw_program *program) {
  bw_free(program->instructions);
  bw_free(program->tensors);
}

/* ---- Instructions ---- */

static bw_number_key key_of(int value, int filter) {
  return (bw_number_key){{(uint64_t)value, (uint64_t)filter}};
}

static int instruction_of(const compiler *own, int value) {
  if (value == BW_NONE) return BW_NONE;
  return bw_find_number(&own->instructions, key_of(value, own->values.values[value].filter));
}

/* Appends the instruction that gives a value for the rows of a filter. */
static bw_status append(compiler *own, bw_instruction instruction, int value, int filter) {
  bw_program *program = own->program;
  instruction.filter = instruction_of(own, filter);
  instruction.column = instruction.register_number = BW_NONE;
  BW_TRY(bw_make_room(&program->instructions, program->length, sizeof instruction));
  program->instructions[program->length] = instruction;
  return bw_give_number(&own->instructions, key_of(value, filter), program->length++);
}

/* Finds the instruction that gives a value for the rows of a filter, or packs it for them. */
static bw_status find_or_pack(int *found, compiler *own, int value, int filter) {
  const bw_distinct_value *values = own->values.values;
  if (values[value].step.kind == BW_CONSTANT) filter = BW_NONE; /* it suits any rows */
  *found = bw_find_number(&own->instructions, key_of(value, filter));
  if (*found != BW_NONE) return BW_OK;
  bw_instruction pack = {.step = {BW_PACK, values[value].step.dtype, .operand_count = 2}};
  BW_TRY(find_or_pack(&pack.operands[0], own, value, values[filter].filter));
  pack.operands[1] = instruction_of(own, filter);
  *found = own->program->length;
  return append(own, pack, value, filter);
}

/* The CPU reads a tensor fastest when its dimensions are merged. A GPU's pieces need them all. */
static bw_status broadcast(compiler *own, const bw_tensor **t) {
  bw_tensor view = **t, *kept = &own->program->tensors[own->tensor_count++];
  BW_TRY(bw_broadcast_to(&view, "an operand", own->outline->ndim, own->outline->shape));
  *kept = view.device == BW_CPU ? bw_merged(&view) : view;
  *t = kept;
  return BW_OK;
}

static bw_status append_value(compiler *own, int number) {
  const bw_distinct_value *value = &own->values.values[number];
  bw_instruction instruction = {.step = value->step};
  for (int k = 0; k < value->step.operand_count; k++)
    BW_TRY(find_or_pack(&instruction.operands[k], own, value->operands[k], value->filter));
  if (value->step.kind == BW_LOAD || value->step.kind == BW_STORE)
    BW_TRY(broadcast(own, &instruction.step.tensor));
  return append(own, instruction, number, value->filter);
}

/* ---- Outputs ---- */

typedef struct {
  int value, filter;
} numbered_output;

static bw_status number_output(numbered_output *out, bw_values *values, const bw_output *output) {
  BW_TRY(bw_number_filter(&out->filter, values, output->where));
  BW_TRY(bw_number_value(&out->value, values, output->e, out->filter));
  /* A constant is not made for each row, so its column takes a copy. */
  if (!output->destination && output->e->step.kind != BW_CONSTANT) return BW_OK;
  bw_step last = {output->destination ? BW_STORE : BW_CONVERT, output->e->step.dtype, 1,
                  .tensor = output->destination};
  return bw_number_step(&out->value, values, last, out->value, out->filter);
}

static bw_status give_column(compiler *own, bw_output *output, numbered_output numbered) {
  int found;
  BW_TRY(find_or_pack(&found, own, numbered.value, numbered.filter));
  bw_instruction *instruction = &own->program->instructions[found];
  if (instruction->column == BW_NONE) instruction->column = own->program->column_count++;
  output->column = instruction->column;
  return BW_OK;
}

/* ---- Registers ---- */

static void keep_first_constants(bw_program *program) {
  for (int k = 0; k < program->length && program->register_count < MOST_KEPT_CONSTANTS; k++) {
    bw_instruction *instruction = &program->instructions[k];
    instruction->keeps_register = instruction->step.kind == BW_CONSTANT;
    if (instruction->keeps_register) instruction->register_number = program->register_count++;
  }
}

/* Going backwards, a result needs a register from its last use until it is made. */
static bw_status give_registers(bw_program *program) {
  keep_first_constants(program);
  BW_SCRATCH(memory);
  BW_TRY(bw_allocate(&memory, (size_t)program->length * sizeof(int), false));
  int *unused = memory, unused_count = 0;
  bw_instruction *all = program->instructions;
  for (int k = program->length - 1; k >= 0; k--) {
    for (int j = -1; j < all[k].step.operand_count; j++) {
      bw_instruction *used = j < 0 ? &all[k] : &all[all[k].operands[j]];
      if (used->column == BW_NONE && used->register_number == BW_NONE)
        used->register_number =
            unused_count > 0 ? unused[--unused_count] : program->register_count++;
    }
    if (all[k].column == BW_NONE && !all[k].keeps_register)
      unused[unused_count++] = all[k].register_number;
  }
  return BW_OK;
}

bw_status bw_compile(bw_program *program, const bw_tensor *outline, bw_output *outputs, int count) {
  *program = (bw_program){0};
  __attribute__((cleanup(free_compiler))) compiler own = {.program = program, .outline = outline};
  BW_SCRATCH(memory);
  BW_TRY(bw_allocate(&memory, (size_t)count * sizeof(numbered_output), false));
  numbered_output *numbered = memory;
  size_t tensors = 0;
  for (int k = 0; k < count; k++) {
    BW_TRY(number_output(&numbered[k], &own.values, &outputs[k]));
    tensors += outputs[k].destination != NULL;
  }
  bw_settle_filters(&own.values);

  tensors += (size_t)own.values.load_count;
  BW_TRY(bw_allocate((void **)&program->tensors, tensors * sizeof(bw_tensor), false));
  for (int number = 0; number < own.values.count; number++) BW_TRY(append_value(&own, number));
  for (int k = 0; k < count; k++)
    if (!outputs[k].destination) BW_TRY(give_column(&own, &outputs[k], numbered[k]));
  return give_registers(program);
}
