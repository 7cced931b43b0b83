/* Scatter: a thread for each value, and atomics where values meet. */
#include "cuda/count/exact_sums.cuh"
#include "cuda/count/kernel.cuh"
#include "cuda/in_order.cuh"

namespace binwise {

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

/* The elements are integers of 32 bits or more. */
static bw_status add_integers(const targets &to, const bw_tensor &values) {
  return for_each(values.device, bw_numel(&values), [=] __device__(int64_t i) {
    int64_t value = read(values, i, BW_INT64).integer;
    if (to.lines.dtype == BW_INT64)
      atomicAdd(static_cast<word *>(to.lines.data) + to[i], (word)value);
    else
      atomicAdd(static_cast<unsigned *>(to.lines.data) + to[i], (unsigned)value);
  });
}

/* The float64 elements in a span of memory, which are keyed by their offsets in it. It serves both
 * add_in_order and the counting kernel. */
struct span_sums {
  using partial = double;
  static constexpr int THREADS = MOST_THREADS;
  targets to;
  bw_tensor values;
  int64_t count, first, span;

  __device__ uint32_t key(int64_t i) const {
    auto offset = (uint64_t)(to[i] - first);
    return (uint32_t)(offset < (uint64_t)span ? offset : span);
  }
  __device__ double element(int64_t i) const { return read(values, i, BW_FLOAT64).real; }
  __device__ double join(double a, double b) const { return a + b; }
  /* A view may have gaps, which are not its own to touch. */
  __device__ void add(int64_t key, double sum) const {
    if (sum != 0) static_cast<double *>(to.lines.data)[first + key] += sum;
  }

  __device__ void add_to(const private_table<exact_sums> &table, const share &own) const {
    for (int64_t i = own.rank; i < count; i += own.team) table.add(key(i), element(i));
  }
};

static bw_status add_exactly(const span_sums &all, exact_sums sums) {
  int device = all.values.device;
  scratch owner;
  BW_TRY(sums.allocate(&owner, device));
  BW_TRY(add_to_cells(device, sums, {1, all.count, all.span, span_sums::THREADS}, all));
  return for_each(device, all.span, [=] __device__(int64_t key) { all.add(key, sums[key]); });
}

/* With the same bits on every run, as count/weights.cu adds. */
static bw_status add_floats(const targets &to, const bw_tensor &whole, const bw_tensor &values) {
  constexpr int64_t LONGEST_SPAN = INT32_MAX;
  int64_t lowest, highest;
  bw_reach(&whole, &lowest, &highest);
  span_sums all = {to, values, bw_numel(&values), lowest, highest + 1 - lowest};
  exact_sums sums(all.span, reach_of(values.dtype, false));
  if (sums.suits(all.count)) return add_exactly(all, sums);
  for (; all.first <= highest; all.first += LONGEST_SPAN) {
    all.span = bw_min(highest + 1 - all.first, LONGEST_SPAN);
    BW_TRY(add_in_order(values.device, all.count, (uint32_t)all.span, all));
  }
  return BW_OK;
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

static bw_status keep_extreme(const targets &wide, const bw_tensor &values, bw_put put) {
  return for_each(values.device, bw_numel(&values), [=] __device__(int64_t i) {
    bw_wide value = read(values, i, values.dtype);
    update_atomically(static_cast<word *>(wide.lines.data) + wide[i], [&](word old) {
      return (word)bw_apply_put(put, values.dtype, bw_wide{(int64_t)old}, value).integer;
    });
  });
}

bw_status scatter(const bw_tensor *lines, int dim, int64_t length, int64_t stride,
                  const bw_tensor *index, const bw_tensor *values, bw_put put) {
  targets to = {bw_merged(lines), bw_merged(index), stride};
  bw_tensor source = bw_merged(values);
  bw_tensor whole = *lines;
  whole.shape[dim] = length;
  whole.strides[dim] = stride;
  if (put == BW_PUT_ADD && bw_is_float(whole.dtype)) return add_floats(to, whole, source);
  if (put == BW_PUT_ADD && bw_size_of(whole.dtype) >= 4) return add_integers(to, source);

  BW_LOCAL(copy);
  BW_TRY((put == BW_PUT_ASSIGN ? bw_zeros : bw_empty)(&copy, whole.ndim, whole.shape,
                                                      bw_widest(whole.dtype), whole.device));
  bw_tensor copy_lines = copy;
  copy_lines.shape[dim] = lines->shape[dim];
  copy_lines.strides[dim] = 0;
  targets in_copy = {bw_merged(&copy_lines), to.index, copy.strides[dim]};

  if (put == BW_PUT_ASSIGN) return assign(to, in_copy, source);
  BW_TRY(convert(&copy, &whole));
  BW_TRY(put == BW_PUT_ADD ? add_integers(in_copy, source) : keep_extreme(in_copy, source, put));
  return convert(&whole, &copy);
}

} // namespace binwise
