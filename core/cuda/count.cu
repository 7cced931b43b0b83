/* The GPU's counting entry: locating and adding are fused in one kernel, with one large block on
 * each multiprocessor. Nothing here waits for the device. */
#include "cuda/private_histogram.cuh"

namespace binwise {
namespace {

constexpr int THREADS = 1024, LOADS_IN_FLIGHT = 4;
constexpr int64_t POINTS_PER_BLOCK = (int64_t)8 * THREADS;
constexpr int64_t MOST_POINTS_PER_BLOCK = (int64_t)1 << 31; /* so that no uint32 wraps */

/* A value's position along an axis of the table. Outside, it is past the axis's extent. */
__device__ __forceinline__ uint32_t position_of(const bw_prepared_axis &axis, bw_method method,
                                                bw_dtype type, bool flow, bw_wide x) {
  if (method == BW_METHOD_IDS && type == BW_INT32 && !flow)
    return (uint32_t)x.integer - (uint32_t)axis.low;
  uint32_t slot = bw_slot(&axis, method, type, x);
  if (!flow) return slot - 1;
  return bw_test(BW_IS_NAN, type, x, x) ? bw_nan_slot(axis.bins) : slot;
}

/* ---- The common case: one axis, no weights, contiguous values ---- */

struct contiguous_values {
  bw_prepared_axis axis;
  const void *data;
  int64_t length, head; /* `head` values come before the first 16-byte boundary */
  bool flow;
};

template <bw_dtype DTYPE> __device__ __forceinline__ bw_wide value_in(const uint4 &vector, int i) {
  const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
  bw_wide value;
  if (DTYPE == BW_UINT8) value.integer = words[i / 4] >> (i % 4 * 8) & 0xff;
  if (DTYPE == BW_INT32) value.integer = (int32_t)words[i];
  if (DTYPE == BW_FLOAT16) value.real = bw_from_float16((uint16_t)(words[i / 2] >> (i % 2 * 16)));
  if (DTYPE == BW_BFLOAT16) value.real = bw_from_bfloat16((uint16_t)(words[i / 2] >> (i % 2 * 16)));
  if (DTYPE == BW_FLOAT32) value.real = bw_float_from_bits(words[i]);
  if (DTYPE == BW_INT64 || DTYPE == BW_FLOAT64)
    value.integer =
        (int64_t)((uint64_t)(i ? vector.w : vector.y) << 32 | (i ? vector.z : vector.x));
  return value;
}

template <typename Histogram, bw_dtype DTYPE, bw_method METHOD, bw_dtype TYPE>
__global__ void __launch_bounds__(THREADS, 1)
    count_contiguous(const __grid_constant__ histogram_layout layout,
                     const __grid_constant__ contiguous_values x) {
  Histogram histogram(layout);
  __syncthreads();
  const int per_vector = 16 / (int)bw_size_of(DTYPE);
  auto add = [&](bw_wide value) {
    uint32_t cell = position_of(x.axis, METHOD, TYPE, x.flow, value);
    if (cell < layout.cells) histogram.add(cell, 1);
  };
  auto add_vector = [&](const uint4 &vector) {
#pragma unroll
    for (int k = 0; k < per_vector; k++) add(value_in<DTYPE>(vector, k));
  };

  const auto *vectors = reinterpret_cast<const uint4 *>(static_cast<const char *>(x.data) +
                                                        x.head * bw_size_of(DTYPE));
  int64_t vector_count = (x.length - x.head) / per_vector, i = thread_number(),
          step = thread_count();
  for (; i + (LOADS_IN_FLIGHT - 1) * step < vector_count; i += LOADS_IN_FLIGHT * step) {
    uint4 loaded[LOADS_IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < LOADS_IN_FLIGHT; k++) loaded[k] = __ldg(vectors + i + k * step);
#pragma unroll
    for (int k = 0; k < LOADS_IN_FLIGHT; k++) add_vector(loaded[k]);
  }
  for (; i < vector_count; i += step) add_vector(__ldg(vectors + i));

  int64_t in_vectors = vector_count * per_vector, odd = thread_number();
  if (odd < x.length - in_vectors)
    add(bw_load(DTYPE, x.data, odd < x.head ? odd : odd + in_vectors));
  __syncthreads();
  histogram.merge();
}

using contiguous_kernel = void (*)(histogram_layout, contiguous_values);

/* Null where the general kernel has to serve. */
template <typename Histogram>
contiguous_kernel kernel_for(const bw_prepared_axis &axis, bw_dtype dtype) {
  const struct {
    bw_dtype dtype;
    bw_method method;
    bw_dtype type;
    contiguous_kernel kernel;
  } kernels[] = {
#define KERNEL(dtype, method, type)                                                                \
  {dtype, method, type, count_contiguous<Histogram, dtype, method, type>}
      KERNEL(BW_UINT8, BW_METHOD_IDS, BW_INT32),
      KERNEL(BW_INT32, BW_METHOD_IDS, BW_INT32),
      KERNEL(BW_INT64, BW_METHOD_IDS, BW_INT64),
      KERNEL(BW_FLOAT16, BW_METHOD_REGULAR, BW_FLOAT32),
      KERNEL(BW_BFLOAT16, BW_METHOD_REGULAR, BW_FLOAT32),
      KERNEL(BW_FLOAT32, BW_METHOD_REGULAR, BW_FLOAT32),
      KERNEL(BW_FLOAT64, BW_METHOD_REGULAR, BW_FLOAT64),
      KERNEL(BW_FLOAT32, BW_METHOD_LOOKUP, BW_FLOAT32),
      KERNEL(BW_FLOAT64, BW_METHOD_LOOKUP, BW_FLOAT64),
#undef KERNEL
  };
  for (const auto &entry : kernels)
    if (entry.dtype == dtype && entry.method == axis.method && entry.type == axis.type)
      return entry.kernel;
  return nullptr;
}

/* ---- Everything else: any axes, dtypes, strides, lines and weights ---- */

struct points {
  int64_t count;
  int64_t line_length, lines;
  bool lines_are_adjacent; /* in memory, so that neighbouring threads should take those */
  bool flow;
  int axis_count;
  bw_tensor weights, x[BW_MAX_DIMS];
  bw_prepared_axis axes[BW_MAX_DIMS];
};

template <typename Histogram>
__global__ void __launch_bounds__(THREADS, 1)
    count_points(const __grid_constant__ histogram_layout layout,
                 const __grid_constant__ points all) {
  using amount = typename Histogram::amount;
  Histogram histogram(layout);
  __syncthreads();
  for (int64_t i = thread_number(); i < all.count; i += thread_count()) {
    int64_t line = all.lines == 1           ? 0
                   : all.lines_are_adjacent ? i % all.lines
                                            : i / all.line_length;
    int64_t point = all.lines_are_adjacent ? line * all.line_length + i / all.lines : i;
    uint32_t cell = (uint32_t)line;
    bool inside = true;
    for (int k = 0; k < all.axis_count && inside; k++) {
      const bw_prepared_axis &axis = all.axes[k];
      uint32_t extent = bw_extent(&axis, all.flow);
      uint32_t position =
          position_of(axis, axis.method, axis.type, all.flow, read(all.x[k], point, axis.type));
      inside = position < extent;
      cell = cell * extent + position;
    }
    if (inside)
      histogram.add(cell, sizeof(amount) == sizeof(double)
                              ? (amount)read(all.weights, point, BW_FLOAT64).real
                              : 1);
  }
  __syncthreads();
  histogram.merge();
}

/* ---- Launching ---- */

struct sizes {
  histogram_layout layout;
  int64_t blocks, shared_bytes;
  bool whole;
};

sizes choose_sizes(const bw_plan *plan, const device_facts &facts) {
  int64_t length = bw_numel(plan->x), cells = bw_numel(&plan->table->first);
  bool has_squares = plan->table->cell == &bw_weighted_cell;
  int64_t entry_bytes = !plan->weights ? 4 : has_squares ? 16 : 8;
  sizes chosen = {};
  chosen.blocks = bw_clamp(length / POINTS_PER_BLOCK, 1, facts.multiprocessors);
  chosen.blocks = bw_max(chosen.blocks, bw_divide_up(length, MOST_POINTS_PER_BLOCK));
  /* A block's table must be cleared and merged, which enough points have to pay for. */
  int64_t room =
      bw_min(facts.shared_bytes / entry_bytes, bw_max(length / chosen.blocks, 1 << CACHE_BITS));
  chosen.whole = cells <= room;
  uint32_t copy_bits = 0;
  while (copy_bits < 5 && cells << (copy_bits + 1) <= room) copy_bits++;
  uint32_t entries = chosen.whole ? (uint32_t)cells << copy_bits : 1u << CACHE_BITS;
  chosen.shared_bytes = entries * (entry_bytes + (chosen.whole ? 0 : 4));
  auto *squares = static_cast<double *>(has_squares ? bw_field(plan->table, 1).data : nullptr);
  chosen.layout = {plan->table->first.data, squares, (uint32_t)cells, entries, copy_bits};
  return chosen;
}

bw_status upload_lookup(bw_lookup_table *lookup, scratch *owner, int device) {
  const auto *host = static_cast<const char *>(lookup->thresholds);
  char *copy = nullptr;
  BW_TRY(owner->allocate(&copy, device, (int64_t)lookup->bytes));
  lookup->buckets = reinterpret_cast<const uint32_t *>(
      copy + (reinterpret_cast<const char *>(lookup->buckets) - host));
  lookup->thresholds = copy;
  return bw_gpu.transfer(copy, device, host, BW_CPU, lookup->bytes);
}

template <typename Histogram>
bw_status launch_count(const device_scope &scope, const sizes &size, const points &all) {
  const bw_tensor &x = all.x[0];
  if constexpr (sizeof(typename Histogram::amount) == sizeof(unsigned)) {
    bool is_contiguous = all.axis_count == 1 && all.lines == 1 && x.ndim == 1 && x.strides[0] == 1;
    if (contiguous_kernel kernel =
            is_contiguous ? kernel_for<Histogram>(all.axes[0], x.dtype) : nullptr) {
      int64_t head = (int64_t)(-reinterpret_cast<uintptr_t>(x.data) % 16) / bw_size_of(x.dtype);
      contiguous_values values = {all.axes[0], x.data, all.count, bw_min(head, all.count),
                                  all.flow};
      return launch(scope, kernel, size.blocks, THREADS, size.shared_bytes, size.layout, values);
    }
  }
  return launch(scope, count_points<Histogram>, size.blocks, THREADS, size.shared_bytes,
                size.layout, all);
}

} // namespace

bw_status count(const bw_plan *plan) {
  const bw_tensor *x = plan->x;
  const bw_cell_kind *cell = plan->table->cell;
  BW_REQUIRE(cell == &bw_count_cell || cell == &bw_sum_cell || cell == &bw_weighted_cell,
             "%s cells can be filled only on the CPU", cell->name);
  device_scope scope(x->device);
  BW_TRY(scope.status);

  const bw_tensor *table = &plan->table->first;
  if (plan->overwrite)
    BW_TRY(bw_gpu.clear(table->data, x->device, bw_numel(table) * sizeof(bw_wide)));

  points all = {};
  all.count = bw_numel(x);
  all.line_length = plan->line_dims > 0 ? x->shape[x->ndim - 1] : all.count;
  all.lines = all.count / all.line_length;
  all.lines_are_adjacent =
      all.lines > 1 && llabs(x->strides[x->ndim - 2]) < llabs(x->strides[x->ndim - 1]);
  all.flow = plan->flow;
  all.axis_count = plan->axis_count;
  if (plan->weights) all.weights = bw_merged(plan->weights);
  scratch lookups[BW_MAX_DIMS];
  for (int k = 0; k < plan->axis_count; k++) {
    all.x[k] = bw_merged(&x[k]);
    all.axes[k] = plan->axes[k];
    if (all.axes[k].method == BW_METHOD_LOOKUP)
      BW_TRY(upload_lookup(&all.axes[k].lookup, &lookups[k], x->device));
  }

  sizes size = choose_sizes(plan, scope.facts);
  if (plan->weights)
    return (size.whole ? launch_count<whole_histogram<double>>
                       : launch_count<cached_histogram<double>>)(scope, size, all);
  return (size.whole ? launch_count<whole_histogram<unsigned>>
                     : launch_count<cached_histogram<unsigned>>)(scope, size, all);
}

} // namespace binwise
