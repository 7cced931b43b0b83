/* Scatter: a thread for each value, and atomics where values meet. */
#include "cuda/in_order.cuh"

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

/* Compare-and-swap, which is not tried where the element would stay as it is. */
template <typename Update> __device__ void update_atomically(word *element, const Update &update) {
  for (word seen = atomicCAS(element, word{0}, word{0}), next; (next = update(seen)) != seen;) {
    word expected = seen;
    if ((seen = atomicCAS(element, expected, next)) == expected) break;
  }
}

/* The elements are float64, or integers of 32 bits or more. */
static bw_status add_natively(const targets &to, const bw_tensor &values) {
  return for_each(values.device, bw_numel(&values), [=] __device__(int64_t i) {
    void *data = to.lines.data;
    int64_t target = to[i];
    bw_wide value = read(values, i, bw_widest(to.lines.dtype));
    switch (to.lines.dtype) {
    case BW_FLOAT64: atomicAdd(static_cast<double *>(data) + target, value.real); break;
    case BW_INT64: atomicAdd(static_cast<word *>(data) + target, (word)value.integer); break;
    default: atomicAdd(static_cast<unsigned *>(data) + target, (unsigned)value.integer);
    }
  });
}

/* For add_in_order. The elements are contiguous float64. */
struct element_sums {
  using partial = double;
  targets to;
  bw_tensor values;

  __device__ uint32_t key(int64_t i) const { return (uint32_t)to[i]; }
  __device__ double element(int64_t i) const { return read(values, i, BW_FLOAT64).real; }
  __device__ double join(double a, double b) const { return a + b; }
  __device__ void add(uint32_t key, double sum) const {
    static_cast<double *>(to.lines.data)[key] += sum;
  }
};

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

static bw_status keep_extreme(const targets &wide, const bw_tensor &values, bw_put put) {
  return for_each(values.device, bw_numel(&values), [=] __device__(int64_t i) {
    bw_wide value = read(values, i, values.dtype);
    update_atomically(static_cast<word *>(wide.lines.data) + wide[i], [&](word old) {
      return (word)bw_apply_put(put, values.dtype, bw_wide{(int64_t)old}, value).integer;
    });
  });
}

/* `wide` are in a contiguous 64-bit copy, of that many elements. */
static bw_status combine(const targets &wide, int64_t elements, const bw_tensor &values,
                         bw_put put) {
  if (put != BW_PUT_ADD) return keep_extreme(wide, values, put);
  if (!bw_is_float(wide.lines.dtype)) return add_natively(wide, values);
  BW_REQUIRE(elements <= UINT32_MAX,
             "a deterministic scatter needs a destination of fewer than 2^32 elements, got %s",
             bw_show_integer(elements).text);
  return add_in_order(values.device, bw_numel(&values), (uint32_t)elements,
                      element_sums{wide, values});
}

bw_status scatter(const bw_tensor *lines, int dim, int64_t length, int64_t stride,
                  const bw_tensor *index, const bw_tensor *values, bw_put put) {
  targets to = {bw_merged(lines), bw_merged(index), stride};
  bw_tensor source = bw_merged(values);
  bool has_atomic = bw_is_float(lines->dtype) ? !is_deterministic() : bw_size_of(lines->dtype) >= 4;
  if (put == BW_PUT_ADD && has_atomic) return add_natively(to, source);

  bw_tensor whole = *lines;
  whole.shape[dim] = length;
  whole.strides[dim] = stride;
  BW_LOCAL(copy);
  BW_TRY((put == BW_PUT_ASSIGN ? bw_zeros : bw_empty)(&copy, whole.ndim, whole.shape,
                                                      bw_widest(whole.dtype), whole.device));
  bw_tensor copy_lines = copy;
  copy_lines.shape[dim] = lines->shape[dim];
  copy_lines.strides[dim] = 0;
  targets in_copy = {bw_merged(&copy_lines), to.index, copy.strides[dim]};

  if (put == BW_PUT_ASSIGN) return assign(to, in_copy, source);
  BW_TRY(convert(&copy, &whole));
  BW_TRY(combine(in_copy, bw_numel(&copy), source, put));
  return convert(&whole, &copy);
}

} // namespace binwise
