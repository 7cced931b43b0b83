/* Sorting and grouping, and top-k and quantiles where selecting would be no quicker. */
#include "backend/quantile.h"
#include "cuda/count/slots.cuh"
#include "cuda/ordering.cuh"
#include "cuda/select.cuh"

namespace binwise {
namespace {

constexpr int SHORT_LINE = 256;

/* Enumeration sort: each thread counts the keys of its line that come before its own. For the lines
 * of a router that is one launch, where a radix sort takes six passes over all the lines. */
__global__ void rank_short_lines(radix_keys keys, sorted_lines out, int64_t lines) {
  unsigned length = (unsigned)out.length, lines_per_block = blockDim.x / length;
  unsigned own_line = threadIdx.x / length, offset = threadIdx.x % length;
  uint64_t *line_keys = shared_array<uint64_t>() + (threadIdx.x - offset);
  int64_t step = (int64_t)gridDim.x * lines_per_block;
  for (int64_t first = (int64_t)blockIdx.x * lines_per_block; first < lines; first += step) {
    int64_t line = first + own_line;
    if (line < lines) line_keys[offset] = keys[line * length + offset];
    __syncthreads();
    if (line < lines) {
      uint64_t own = line_keys[offset];
      unsigned rank = 0;
      for (unsigned other = 0; other < length; other++)
        rank += (line_keys[other] < own) | ((line_keys[other] == own) & (other < offset));
      if (rank < out.kept) out.place(line, rank, offset);
    }
    __syncthreads();
  }
}

bw_status sort_short_lines(const bw_tensor *x, bool descending, const sorted_lines &out) {
  device_scope scope(x->device);
  BW_TRY(scope.status);
  int64_t lines = bw_numel(x) / out.length, lines_per_block = SHORT_LINE / out.length;
  int64_t threads = lines_per_block * out.length;
  int64_t blocks = blocks_for(bw_divide_up(lines, lines_per_block));
  return launch(scope, rank_short_lines, {blocks, threads, threads * (int64_t)sizeof(uint64_t)},
                radix_keys(x, descending), out, lines);
}

/* Sorts the offsets of a contiguous tensor by its elements. */
bw_status sort_by_value(ordering *order, const bw_tensor *x, bool descending) {
  radix_keys keys(x, descending);
  for (int shift = 0; shift < keys.bits(); shift += 32)
    BW_TRY(order->sort_by((int)bw_min(keys.bits(), 32), [=] __device__(uint32_t item) {
      return (uint32_t)(keys[item] >> shift);
    }));
  return BW_OK;
}

bw_status sort_lines(void *values, void *offsets, int64_t kept, const bw_tensor *x,
                     bool descending) {
  int64_t length = x->shape[x->ndim - 1], lines = bw_numel(x) / length;
  sorted_lines out = {x->data, bw_bits_dtype(x->dtype),        length, kept,
                      values,  static_cast<int64_t *>(offsets)};
  if (length <= SHORT_LINE) return sort_short_lines(x, descending, out);
  bool is_selected;
  BW_TRY(select_first(&is_selected, out, x, descending));
  if (is_selected) return BW_OK;

  ordering order;
  BW_TRY(order.allocate(x->device, bw_numel(x)));
  BW_TRY(sort_by_value(&order, x, descending));
  if (lines > 1)
    BW_TRY(order.sort_by(bits_for(lines - 1),
                         [=] __device__(uint32_t item) { return item / (uint32_t)length; }));
  const uint32_t *items = order.items();
  return for_each(x->device, lines * kept, [=] __device__(int64_t i) {
    int64_t line = i / kept, rank = i % kept;
    out.place(line, rank, items[line * length + rank] - line * length);
  });
}

/* value_at(rank) gives `count` sorted values, with any NaN last. */
template <typename ValueAt>
__device__ double quantile_of(const ValueAt &value_at, int64_t count, double q,
                              bw_quantile_method method, bool skip_nan) {
  int64_t numbers = first_where(count, [&](int64_t rank) { return isnan(value_at(rank)); });
  if (numbers == 0 || (numbers < count && !skip_nan)) return NAN;
  double position = bw_quantile_position(q, numbers, method);
  return bw_interpolate(value_at((int64_t)floor(position)), value_at((int64_t)ceil(position)),
                        position - floor(position), method);
}

/* Where a key's run starts among `count` sorted ones. */
__device__ int64_t start_of(int64_t key, const uint32_t *keys, int64_t count) {
  return first_where(count, [&](int64_t i) { return keys[i] >= key; });
}

} // namespace

bw_status sort(const bw_tensor *out, const bw_tensor *x, bool descending, bool as_offsets) {
  return sort_lines(as_offsets ? nullptr : out->data, as_offsets ? out->data : nullptr,
                    x->shape[x->ndim - 1], x, descending);
}

bw_status topk(const bw_tensor *values, const bw_tensor *offsets, const bw_tensor *x,
               bool largest) {
  return sort_lines(values->data, offsets->data, values->shape[values->ndim - 1], x, largest);
}

bw_status group(const bw_tensor *order, const bw_tensor *offsets, const bw_tensor *ids) {
  int64_t count = bw_numel(ids), groups = bw_numel(offsets) - 1;
  const void *data = ids->data;
  bw_dtype dtype = ids->dtype;
  ordering by_id;
  BW_TRY(by_id.allocate(ids->device, count));
  BW_TRY(by_id.sort_by(bits_for(groups), [=] __device__(uint32_t item) {
    int64_t id = bw_load_integer(dtype, data, item);
    return (uint32_t)(id >= 0 && id < groups ? id : groups);
  }));
  const uint32_t *items = by_id.items(), *keys = by_id.keys();
  auto *sorted = static_cast<int64_t *>(order->data),
       *starts = static_cast<int64_t *>(offsets->data);
  return for_each(ids->device, bw_max(count, groups + 1), [=] __device__(int64_t i) {
    if (i < count) sorted[i] = items[i];
    if (i <= groups) starts[i] = start_of(i, keys, count);
  });
}

bw_status quantiles(const bw_tensor *out, const bw_tensor *x, const bw_quantiles *wanted) {
  bw_dtype dtype = x->dtype;
  int64_t length = x->shape[x->ndim - 1];
  scratch for_values, for_q;
  char *sorted = nullptr;
  bw_quantiles own = *wanted;
  BW_TRY(for_q.upload(&own.q, x->device, wanted->q, wanted->count));
  auto *found = static_cast<double *>(out->data);
  bool is_selected;
  BW_TRY(select_quantiles(&is_selected, found, x, own));
  if (is_selected) return BW_OK;

  BW_TRY(for_values.allocate(&sorted, x->device, bw_numel(x) * bw_size_of(dtype)));
  BW_TRY(sort_lines(sorted, nullptr, length, x, false));
  return for_each(x->device, bw_numel(out), [=] __device__(int64_t i) {
    int64_t start = i / own.count * length;
    found[i] = quantile_of([&](int64_t rank) { return bw_load_real(dtype, sorted, start + rank); },
                           length, own.q[i % own.count], own.method, own.skip_nan);
  });
}

bw_status medians(const bw_tensor *out, const bw_prepared_axis *axis, const bw_tensor *x,
                  const bw_tensor *values) {
  int64_t count = bw_numel(x);
  const void *places = x->data;
  bw_dtype dtype = x->dtype;
  bw_prepared_axis own = *axis;
  scratch lookup;
  ordering order;
  BW_TRY(upload_lookup(&own, &lookup, x->device));
  BW_TRY(order.allocate(x->device, count));
  BW_TRY(sort_by_value(&order, values, false));
  BW_TRY(order.sort_by(bits_for(bw_nan_slot(own.bins)), [=] __device__(uint32_t item) {
    return slot_at(own, dtype, places, item);
  }));
  const uint32_t *items = order.items(), *slots = order.keys();
  const auto *samples = static_cast<const double *>(values->data);
  auto *found = static_cast<double *>(out->data);
  return for_each(x->device, own.bins, [=] __device__(int64_t bin) {
    int64_t start = start_of(bin + 1, slots, count), end = start_of(bin + 2, slots, count);
    found[bin] = quantile_of([&](int64_t rank) { return samples[items[start + rank]]; },
                             end - start, 0.5, BW_QUANTILE_MIDPOINT, true);
  });
}

} // namespace binwise
