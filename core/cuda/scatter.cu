/* Scatter: a thread for each value, and atomics where values meet. */
#include "cuda/runtime.cuh"

namespace binwise {

using word = unsigned long long;

/* Where each value goes. */
struct targets {
  bw_tensor lines, index;
  int64_t stride;

  __device__ int64_t operator[](int64_t i) const {
    return bw_offset_at(&lines, i) + read(index, i, BW_INT64).integer * stride;
  }
};

static bw_status add_natively(const targets &to, const bw_tensor &values) {
  return for_each(values.device, bw_numel(&values), [=] __device__(int64_t i) {
    bw_wide value = read(values, i, values.dtype);
    void *data = to.lines.data;
    switch (values.dtype) {
    case BW_FLOAT64: atomicAdd(static_cast<double *>(data) + to[i], value.real); break;
    case BW_FLOAT32: atomicAdd(static_cast<float *>(data) + to[i], (float)value.real); break;
    case BW_INT64: atomicAdd(static_cast<word *>(data) + to[i], (word)value.integer); break;
    default: atomicAdd(static_cast<unsigned *>(data) + to[i], (unsigned)value.integer);
    }
  });
}

/* The last value for an element wins, so the values first bid for it with their positions. */
static bw_status assign(const targets &to, const targets &bids, const bw_tensor &values) {
  word *latest = static_cast<word *>(bids.lines.data);
  BW_TRY(for_each(values.device, bw_numel(&values),
                  [=] __device__(int64_t i) { atomicMax(latest + bids[i], (word)i); }));
  return for_each(values.device, bw_numel(&values), [=] __device__(int64_t i) {
    if (latest[bids[i]] == (word)i)
      bw_store(values.dtype, to.lines.data, to[i], values.dtype, read(values, i, values.dtype));
  });
}

/* Works on 64-bit copies of the elements, because no atomic is narrower than 32 bits. */
static bw_status combine(const targets &wide, const bw_tensor &values, bw_put put) {
  return for_each(values.device, bw_numel(&values), [=] __device__(int64_t i) {
    word *element = static_cast<word *>(wide.lines.data) + wide[i];
    bw_wide value = read(values, i, values.dtype);
    for (word expected = 0;;) {
      bw_wide next = bw_apply_put(put, values.dtype, bw_wide{(int64_t)expected}, value);
      if (bw_is_float(values.dtype)) next.real = bw_round_to(values.dtype, next.real);
      word found = atomicCAS(element, expected, (word)next.integer);
      if (found == expected) break;
      expected = found;
    }
  });
}

bw_status scatter(const bw_tensor *lines, int dim, int64_t length, int64_t stride,
                  const bw_tensor *index, const bw_tensor *values, bw_put put) {
  targets to = {bw_merged(lines), bw_merged(index), stride};
  bw_tensor source = bw_merged(values);
  if (put == BW_PUT_ADD && bw_size_of(lines->dtype) >= 4) return add_natively(to, source);

  bw_tensor whole = *lines;
  whole.shape[dim] = length;
  whole.strides[dim] = stride;
  BW_LOCAL(copy);
  BW_TRY(bw_zeros(&copy, whole.ndim, whole.shape, bw_widest(whole.dtype), whole.device));
  bw_tensor copy_lines = copy;
  copy_lines.shape[dim] = lines->shape[dim];
  copy_lines.strides[dim] = 0;
  targets in_copy = {bw_merged(&copy_lines), to.index, copy.strides[dim]};

  if (put == BW_PUT_ASSIGN) return assign(to, in_copy, source);
  BW_TRY(convert(&copy, &whole));
  BW_TRY(combine(in_copy, source, put));
  return convert(&whole, &copy);
}

} // namespace binwise
