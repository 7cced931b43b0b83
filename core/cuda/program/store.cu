/* Programs that only store. A cast, an operation and a choice are the shortest of them. */
#include "cuda/program/interpret.cuh"

namespace binwise {

static bw_status run(bool *is_done, program_builder *builder, int device) {
  *is_done = false;
  BW_TRY(builder->finish());
  if (!builder->fits) return BW_OK;
  program code = builder->made;
  BW_TRY(for_each(device, tiles_in(code), [=] __device__(int64_t number) {
    tile_register registers[MOST_REGISTERS];
    interpreter(code, registers, number).run_up_to(code.length);
  }));
  return builder->check_rows(is_done);
}

bw_status store_program(bool *is_done, const bw_program *compiled, const bw_tensor *outline) {
  program_builder builder(outline, compiled);
  builder.translate_all();
  return run(is_done, &builder, outline->device);
}

bw_status convert(const bw_tensor *out, const bw_tensor *x) {
  bw_tensor to = *out, from = *x;
  if (to.dtype == from.dtype) to.dtype = from.dtype = bw_bits_dtype(from.dtype);
  program_builder builder(out);
  builder.store(&to, builder.load(&from, from.dtype));
  bool is_done;
  return run(&is_done, &builder, out->device);
}

bw_status choose(const bw_tensor *out, const bw_tensor *mask, const bw_tensor *a,
                 const bw_tensor *b) {
  program_builder builder(out);
  int marks = builder.load(mask, BW_BOOL), left = builder.load(a, out->dtype);
  builder.store(out, builder.choose(marks, left, builder.load(b, out->dtype)));
  bool is_done;
  return run(&is_done, &builder, out->device);
}

static bw_status fetch_integer(int64_t *value, const bw_tensor &t, int64_t position) {
  bw_wide staged;
  BW_TRY(bw_gpu.transfer(&staged, BW_CPU, bw_address(&t, bw_offset_at(&t, position)), t.device,
                         (size_t)bw_size_of(t.dtype)));
  *value = bw_load_integer(t.dtype, &staged, 0);
  return BW_OK;
}

/* Elements that fail bid with their distance from the end, so that the first of them wins. */
static bw_status refuse_first_failure(bw_operation operation, bw_tensor a, bw_tensor b) {
  int64_t count = bw_numel(&a), first_a, first_b;
  scratch owner;
  word *highest_bid = nullptr, from_end = 0;
  BW_TRY(owner.allocate(&highest_bid, a.device, 1, true));
  BW_TRY(for_each(a.device, count, [=] __device__(int64_t i) {
    int64_t x = read(a, i, BW_INT64).integer, y = read(b, i, BW_INT64).integer;
    if (bw_has_no_result(&operation, x, y, bw_apply_integer(operation.op, x, y)))
      atomicMax(highest_bid, (word)(count - i));
  }));
  BW_TRY(bw_gpu.transfer(&from_end, BW_CPU, highest_bid, a.device, sizeof from_end));
  BW_TRY(fetch_integer(&first_a, a, count - (int64_t)from_end));
  BW_TRY(fetch_integer(&first_b, b, count - (int64_t)from_end));
  return bw_refuse_operands(&operation, first_a, first_b);
}

bw_status map(const bw_tensor *out, bw_operation operation, const bw_tensor *a,
              const bw_tensor *b) {
  program_builder builder(out);
  int left = builder.load(a, operation.type);
  int right = bw_is_same_view(a, b) ? left : builder.load(b, operation.type);
  bw_operation unrounded = operation;
  if (is_half(operation.result)) unrounded.result = BW_FLOAT32; /* the store rounds it */
  builder.store(out, builder.map(unrounded, left, right));
  bool is_done;
  BW_TRY(run(&is_done, &builder, out->device));
  return is_done ? BW_OK : refuse_first_failure(operation, bw_merged(a), bw_merged(b));
}

} // namespace binwise
