/* Operations in which each element of the result stands alone. One kernel serves every dtype: all
 * threads take the same branch, and memory sets the pace. */
#include "cuda/cub.cuh"
#include "cuda/functions.cuh"

namespace binwise {

bw_status convert(const bw_tensor *out, const bw_tensor *x) {
  bw_tensor to = bw_merged(out), from = bw_merged(x);
  if (to.dtype == from.dtype) to.dtype = from.dtype = bw_bits_dtype(from.dtype);
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) {
    write(to, i, from.dtype, read(from, i, from.dtype));
  });
}

bw_status convert_if_fits(bool *fits, const bw_tensor *out, const bw_tensor *x) {
  bw_extremes found;
  BW_TRY(extremes(&found, x));
  *fits = bw_extremes_fit(&found, x->dtype, out->dtype);
  return *fits ? convert(out, x) : BW_OK;
}

/* The operands of one call of `map`. */
struct map_operands {
  bw_tensor out, a, b;
  bw_operation operation;
};

static bw_status map_arithmetic(const map_operands &all) {
  return for_each(all.out.device, bw_numel(&all.out), [=] __device__(int64_t i) {
    auto [op, type, result, can_fail] = all.operation;
    bw_wide x = read(all.a, i, type), y = read(all.b, i, type);
    write(all.out, i, result,
          bw_is_predicate(op) ? bw_wide{bw_test(op, type, x, y)} : bw_apply(op, type, x, y));
  });
}

static bw_status map_function(const map_operands &all) {
  return for_each(all.out.device, bw_numel(&all.out), [=] __device__(int64_t i) {
    double x = read(all.a, i, BW_FLOAT64).real, y = read(all.b, i, BW_FLOAT64).real;
    bw_store_real(all.out.dtype, all.out.data, bw_offset_at(&all.out, i),
                  apply_function(all.operation.op, x, y));
  });
}

static bw_status fetch_integer(int64_t *value, const bw_tensor &t, int64_t position) {
  bw_wide staged;
  BW_TRY(bw_gpu.transfer(&staged, BW_CPU, bw_address(&t, bw_offset_at(&t, position)), t.device,
                         (size_t)bw_size_of(t.dtype)));
  *value = bw_load_integer(t.dtype, &staged, 0);
  return BW_OK;
}

/* Elements that fail bid with their distance from the end, so that the first of them wins. */
static bw_status map_with_checks(const map_operands &all) {
  int64_t count = bw_numel(&all.out), a, b;
  scratch owner;
  unsigned long long *highest_bid = nullptr, from_end = 0;
  BW_TRY(owner.allocate(&highest_bid, all.out.device, 1, true));
  BW_TRY(for_each(all.out.device, count, [=] __device__(int64_t i) {
    int64_t x = read(all.a, i, BW_INT64).integer, y = read(all.b, i, BW_INT64).integer;
    int64_t result = bw_apply_integer(all.operation.op, x, y);
    write(all.out, i, BW_INT64, {result});
    if (bw_has_no_result(&all.operation, x, y, result))
      atomicMax(highest_bid, (unsigned long long)(count - i));
  }));
  BW_TRY(bw_gpu.transfer(&from_end, BW_CPU, highest_bid, all.out.device, sizeof from_end));
  if (from_end == 0) return BW_OK;
  BW_TRY(fetch_integer(&a, all.a, count - (int64_t)from_end));
  BW_TRY(fetch_integer(&b, all.b, count - (int64_t)from_end));
  return bw_refuse_operands(&all.operation, a, b);
}

bw_status map(const bw_tensor *out, bw_operation operation, const bw_tensor *a,
              const bw_tensor *b) {
  map_operands all = {bw_merged(out), bw_merged(a), bw_merged(b), operation};
  if (operation.can_fail) return map_with_checks(all);
  return bw_calls_function(operation.op, operation.type) ? map_function(all) : map_arithmetic(all);
}

bw_status choose(const bw_tensor *out, const bw_tensor *mask, const bw_tensor *a,
                 const bw_tensor *b) {
  bw_tensor to = bw_merged(out), marks = bw_merged(mask), left = bw_merged(a), right = bw_merged(b);
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) {
    bool is_true = read(marks, i, BW_FLOAT64).real != 0;
    write(to, i, to.dtype, is_true ? read(left, i, to.dtype) : read(right, i, to.dtype));
  });
}

bw_status space(const bw_tensor *out, const bw_spacing *spacing) {
  bw_spacing own = *spacing;
  void *edges = out->data;
  bw_dtype dtype = out->dtype;
  return for_each(out->device, bw_numel(out),
                  [=] __device__(int64_t i) { bw_store_real(dtype, edges, i, bw_edge(&own, i)); });
}

bw_status gather(const bw_tensor *out, const bw_tensor *lines, int64_t stride,
                 const bw_tensor *index) {
  bw_tensor from = bw_merged(lines), positions = bw_merged(index);
  void *to = out->data;
  bw_dtype bits = bw_bits_dtype(out->dtype);
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) {
    int64_t offset = bw_offset_at(&from, i) + read(positions, i, BW_INT64).integer * stride;
    bw_store_integer(bits, to, i, bw_load_integer(bits, from.data, offset));
  });
}

bw_status compress(const bw_tensor *out, const bw_tensor *x, const bw_tensor *mask) {
  bw_tensor marks = bw_merged(mask);
  BW_LOCAL(packed);
  if (marks.ndim > 1) {
    int64_t length = bw_numel(mask);
    BW_TRY(bw_empty(&packed, 1, &length, BW_BOOL, mask->device));
    BW_TRY(convert(&packed, mask));
    marks = packed;
  }
  if (!x) return select_positions(static_cast<int64_t *>(out->data), &marks);

  scratch owner;
  int64_t *positions = nullptr;
  BW_TRY(owner.allocate(&positions, out->device, bw_numel(out)));
  BW_TRY(select_positions(positions, &marks));
  bw_tensor from = bw_merged(x);
  void *to = out->data;
  from.dtype = bw_bits_dtype(out->dtype);
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) {
    bw_store_integer(from.dtype, to, i, read(from, positions[i], from.dtype).integer);
  });
}

bw_status search(const bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x, bool right) {
  bw_tensor values = bw_merged(x);
  auto *ranks = static_cast<int64_t *>(out->data);
  const auto *keys = static_cast<const bw_wide *>(sorted->data);
  int64_t key_count = sorted->shape[0];
  bw_dtype key_type = sorted->dtype;
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) {
    ranks[i] =
        bw_rank(key_type, keys, key_count, values.dtype, read(values, i, values.dtype), right);
  });
}

} // namespace binwise
