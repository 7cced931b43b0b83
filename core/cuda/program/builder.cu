#include <utility>

#include "cuda/program/program.cuh"

namespace binwise {

program_builder::program_builder(const bw_tensor *outline, const bw_program *given)
    : fits(!given || given->length <= MOST_COMPILED), compiled(given), device(outline->device) {
  made.rows = bw_numel(outline);
}

int program_builder::append(instruction next, int operand_count, int filter) {
  fits = fits && made.length < MOST_INSTRUCTIONS;
  if (!fits) return 0;
  int number = made.length++;
  next.filter = filter == BW_NONE ? NO_FILTER : (uint8_t)filter;
  if (operand_count > 0) next.type = made.code[next.operands[operand_count - 1]].dtype;
  for (int k = 0; k < operand_count; k++) last_uses[next.operands[k]] = number;
  if (filter != BW_NONE) last_uses[filter] = number;
  made.code[number] = next;
  return number;
}

static instruction step_of(bw_step_kind kind, bw_dtype dtype, int a = 0, int b = 0, int c = 0) {
  instruction made = {};
  made.kind = kind, made.dtype = dtype;
  made.operands[0] = (uint8_t)a, made.operands[1] = (uint8_t)b, made.operands[2] = (uint8_t)c;
  return made;
}

/* ---- Steps ---- */

instruction program_builder::access(bw_step_kind kind, const bw_tensor *t) {
  bw_tensor view = bw_merged(t);
  instruction next = step_of(kind, t->dtype);
  next.data = view.data, next.stride = view.strides[view.ndim - 1];
  next.in_quads = next.stride == 1 && is_aligned_for_quads(view.data, view.dtype);
  for (int d = 0; d < view.ndim - 1; d++) next.in_quads &= view.strides[d] % QUAD == 0;
  next.view = view.ndim == 1 ? NO_VIEW : (uint8_t)view_count;
  fits = fits && (view.ndim == 1 || view_count < MOST_VIEWS);
  if (fits && view.ndim > 1) made.views[view_count++] = view;
  return next;
}

int program_builder::convert(int x, bw_dtype dtype, bool can_fail, int filter) {
  instruction next = step_of(BW_CONVERT, dtype, x);
  next.can_fail = can_fail;
  return append(next, 1, can_fail ? filter : BW_NONE);
}

int program_builder::load(const bw_tensor *t, bw_dtype as) {
  int loaded = append(access(BW_LOAD, t), 0);
  if (held_as(as) == held_as(t->dtype)) return loaded;
  return convert(loaded, as == BW_BOOL ? as : held_as(as));
}

static instruction step_of(const bw_operation &operation, int a, int b) {
  instruction next = step_of(BW_MAP, operation.result, a, b);
  next.op = operation.op, next.can_fail = operation.can_fail;
  next.checked_type = operation.type;
  return next;
}

int program_builder::map(bw_operation operation, int a, int b) {
  return append(step_of(operation, a, b), 2);
}

int program_builder::choose(int mask, int a, int b) {
  return append(step_of(BW_CHOOSE, (bw_dtype)made.code[b].dtype, mask, a, b), 3);
}

int program_builder::take(const bw_tensor *table, int offsets, int least, int filter) {
  fits = fits && table->device == device;
  instruction next = step_of(BW_TAKE, table->dtype, offsets);
  next.data = table->data, next.stride = table->shape[0], next.least_offset = (int8_t)least;
  next.can_fail = true;
  return append(next, 1, filter);
}

/* A store rounds to a half float by itself, and tells truth. */
void program_builder::store(const bw_tensor *t, int x) {
  instruction next = access(BW_STORE, t);
  bool is_held_alike = held_as(t->dtype) == held_as((bw_dtype)made.code[x].dtype);
  bool needs_no_conversion = is_held_alike || t->dtype == BW_BOOL || is_half(t->dtype);
  next.operands[0] = (uint8_t)(needs_no_conversion ? x : convert(x, held_as(t->dtype)));
  append(next, 1);
}

/* ---- Translating ---- */

int program_builder::translation_of(int number) const {
  return number == BW_NONE ? BW_NONE : fits ? translations[number] : 0;
}

int program_builder::translate(const bw_instruction &given) {
  const bw_step &step = given.step;
  int x[BW_MOST_OPERANDS] = {}, filter = translation_of(given.filter);
  for (int k = 0; k < step.operand_count; k++) x[k] = translation_of(given.operands[k]);
  instruction next = step_of(step.kind, step.dtype, x[0]);
  switch (step.kind) {
  case BW_LOAD: return load(step.tensor, step.dtype);
  case BW_CONSTANT: next.constant = bw_load(step.dtype, &step.constant, 0); return append(next, 0);
  case BW_POSITIONS: return append(next, 0);
  case BW_CONVERT: return convert(x[0], step.dtype, step.can_fail, filter);
  case BW_MAP:
    next = step_of(step.operation, x[0], x[step.operand_count - 1]);
    return append(next, 2, next.can_fail ? filter : BW_NONE);
  case BW_CHOOSE: return choose(x[0], x[1], x[2]);
  case BW_TAKE: return take(step.tensor, x[0], 0, filter);
  case BW_FILTER: return append(next, 1, filter);
  case BW_STORE: store(step.tensor, x[0]); return 0;
  default: return x[0]; /* BW_PACK */
  }
}

void program_builder::mark_needed(int number) {
  if (!fits || number == BW_NONE || std::exchange(is_needed[number], true)) return;
  const bw_instruction &given = compiled->instructions[number];
  for (int k = 0; k < given.step.operand_count; k++) mark_needed(given.operands[k]);
  mark_needed(given.filter);
}

/* The compiled order keeps few results waiting in registers. */
void program_builder::translate_needed() {
  for (int number = 0; fits && number < compiled->length; number++)
    if (is_needed[number] && !std::exchange(is_translated[number], true))
      translations[number] = (uint8_t)translate(compiled->instructions[number]);
}

void program_builder::translate_all() {
  for (int number = 0; number < compiled->length; number++) mark_needed(number);
  translate_needed();
}

program_builder::column program_builder::translate_column(int wanted) {
  if (wanted == BW_NONE) return {BW_NONE, BW_NONE};
  int number = 0;
  while (compiled->instructions[number].column != wanted) number++;
  mark_needed(number);
  translate_needed();
  return {translation_of(number), translation_of(compiled->instructions[number].filter)};
}

/* ---- Registers ---- */

void program_builder::keep(int number) {
  if (number != BW_NONE) last_uses[number] = made.length;
}

uint8_t program_builder::register_of(int number) const {
  return number == BW_NONE ? NO_FILTER : made.code[number].result;
}

/* A result never shares a register with one of its operands. */
bw_status program_builder::finish() {
  int free_from[MOST_REGISTERS] = {};
  bool can_fail = false;
  for (int number = 0; number < made.length; number++) {
    instruction &next = made.code[number];
    while (next.result < MOST_REGISTERS && free_from[next.result] > number) next.result++;
    fits = fits && next.result < MOST_REGISTERS;
    if (!fits) return BW_OK;
    free_from[next.result] = (int)bw_max(last_uses[number], number) + 1;
    for (uint8_t &operand : next.operands) operand = register_of(operand);
    if (next.filter != NO_FILTER) next.filter = register_of(next.filter);
    can_fail |= next.can_fail;
  }
  return fits && can_fail ? for_failure.allocate(&made.has_failed, device, 1, true) : BW_OK;
}

bw_status program_builder::check_rows(bool *have_results) const {
  unsigned has_failed = 0;
  if (made.has_failed)
    BW_TRY(bw_gpu.transfer(&has_failed, BW_CPU, made.has_failed, device, sizeof has_failed));
  *have_results = !has_failed;
  return BW_OK;
}

} // namespace binwise
