/* The common case: one axis, no weights, and contiguous lines, which are read 16 bytes at a time.
 * A private histogram has a row for every slot, so nothing needs to be skipped. */
#include "cuda/count/kernel.cuh"

namespace binwise {
namespace {

constexpr int VECTOR_BYTES = sizeof(uint4);

using histogram = whole_histogram<unsigned>;

template <bw_dtype DTYPE>
__device__ __forceinline__ bw_wide value_in(const uint4 &vector, size_t i) {
  const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
  bw_wide value;
  if constexpr (DTYPE == BW_INT64 || DTYPE == BW_FLOAT64) {
    value.integer =
        (int64_t)((uint64_t)(i ? vector.w : vector.y) << 32 | (i ? vector.z : vector.x));
  } else if constexpr (DTYPE == BW_INT32) {
    value.integer = (int32_t)words[i];
  } else if constexpr (DTYPE == BW_FLOAT32) {
    value.real = bw_float_from_bits(words[i]);
  } else if constexpr (DTYPE == BW_UINT8) {
    value.integer = words[i / 4] >> (i % 4 * 8) & 0xff;
  } else {
    auto half = (uint16_t)(words[i / 2] >> (i % 2 * 16));
    if (DTYPE == BW_UINT16) value.integer = half;
    if (DTYPE == BW_INT16) value.integer = (int16_t)half;
    if (DTYPE == BW_FLOAT16) value.real = bw_from_float16(half);
    if (DTYPE == BW_BFLOAT16) value.real = bw_from_bfloat16(half);
  }
  return value;
}

struct contiguous_lines {
  static constexpr int THREADS = MOST_THREADS;
  axis_values values;
  int64_t length;
  line_grid lines;

  /* Calls take(value) for each value of the thread's share. */
  template <bw_dtype DTYPE, int LOADS_IN_FLIGHT, typename Take>
  __device__ __forceinline__ void read(const share &own, const Take &take) const {
    const int size = (int)bw_size_of(DTYPE), per_vector = VECTOR_BYTES / size;
    auto take_vector = [&](const uint4 &vector) {
#pragma unroll
      for (int k = 0; k < per_vector; k++) take(value_in<DTYPE>(vector, k));
    };
    const char *line =
        static_cast<const char *>(values.x.data) + values.x.start_of(lines[own.line]) * size;
    int64_t head =
        bw_min((int64_t)(-reinterpret_cast<uintptr_t>(line) % VECTOR_BYTES) / size, length);
    const auto *vectors = reinterpret_cast<const uint4 *>(line + head * size);
    int64_t count = (length - head) / per_vector, i = own.rank, team = own.team;
    for (; i + (LOADS_IN_FLIGHT - 1) * team < count; i += LOADS_IN_FLIGHT * team) {
      uint4 loaded[LOADS_IN_FLIGHT];
#pragma unroll
      for (int k = 0; k < LOADS_IN_FLIGHT; k++) loaded[k] = __ldg(vectors + i + k * team);
#pragma unroll
      for (int k = 0; k < LOADS_IN_FLIGHT; k++) take_vector(loaded[k]);
    }
#pragma unroll 1
    for (; i < count; i += team) take_vector(__ldg(vectors + i));

    /* Fewer values than a warp has threads come before the first vector and after the last. */
    int64_t in_vectors = count * per_vector;
    if (own.rank < length - in_vectors)
      take(bw_load(DTYPE, line, own.rank < head ? own.rank : own.rank + in_vectors));
  }
};

template <bw_dtype DTYPE, typename Slots> struct value_reader : contiguous_lines {
  static constexpr int64_t SHARED_BYTES = 0;

  __device__ void add_to(const histogram &counts, const count_layout &, const share &own) const {
    using value = typename Slots::value;
    Slots slot_of(values.axis);
    /* 32 values that are converted to floats would not fit in a thread's registers. */
    constexpr bool IS_CONVERTED =
        DTYPE == BW_FLOAT16 || (sizeof(value) == 8 && (DTYPE == BW_UINT16 || DTYPE == BW_INT16));
    read<DTYPE, IS_CONVERTED ? 2 : 4>(own, [&](bw_wide x) {
      counts.add_to_row(slot_of(bw_is_float(DTYPE) ? (value)x.real : (value)x.integer), 1);
    });
  }
};

/* Bytes are counted as they are, and the 256 are located afterwards. That serves any axis. */
struct byte_reader : contiguous_lines {
  static constexpr uint32_t BYTES = 256, ENTRIES = BYTES * WARP;
  static constexpr int64_t SHARED_BYTES = ENTRIES * sizeof(unsigned);

  __device__ void add_to(const histogram &counts, const count_layout &layout,
                         const share &own) const {
    unsigned *bytes = shared_array<unsigned>() + layout.entries,
             *own_copy = bytes + threadIdx.x % WARP;
    for (uint32_t i = threadIdx.x; i < ENTRIES; i += blockDim.x) bytes[i] = 0;
    __syncthreads();
    read<BW_UINT8, 4>(own, [&](bw_wide byte) { atomicAdd(own_copy + byte.integer * WARP, 1u); });
    __syncthreads();
    for (uint32_t byte = threadIdx.x; byte < BYTES; byte += blockDim.x) {
      unsigned total = 0;
      for (uint32_t k = 0; k < WARP; k++) total += bytes[byte * WARP + (byte + k) % WARP];
      int64_t value = values.x.dtype == BW_INT8   ? (int8_t)byte
                      : values.x.dtype == BW_BOOL ? byte != 0
                                                  : (int64_t)byte;
      bw_wide x = bw_is_float(values.axis.type) ? wide_real((double)value) : bw_wide{value};
      counts.add_to_row(slot_by_any_method(values.axis, x), total);
    }
  }
};

struct job {
  bool *counted;
  const bw_table *table;
  bool overwrite;
  const points &all;
};

template <typename Reader> bw_status count_with(const job &work) {
  const points &all = work.all;
  device_scope scope(work.table->first.device);
  BW_TRY(scope.status);
  count_needs needs = {all.lines.count, all.length, Reader::THREADS};
  needs.rows = all.axes->axis.bins + BW_FLOW_SLOTS;
  needs.first_row = all.flow ? 0 : 1;
  needs.other_shared_bytes = Reader::SHARED_BYTES;
  count_layout layout = choose_layout(work.table, work.overwrite, needs, scope.facts);
  *work.counted = layout.is_whole;
  if (!layout.is_whole) return BW_OK;
  return launch_count(scope, count_kernel<histogram, Reader>, work.table, work.overwrite, layout,
                      Reader{{*all.axes, all.length, all.lines}});
}

/* It serves values of `dtype`, on an axis that is prepared for `type` and located in that way. */
struct vector_kernel {
  bw_dtype dtype, type;
  locating way;
  bw_status (*count)(const job &);
};

template <bw_dtype DTYPE, typename Slots>
constexpr vector_kernel kernel(bw_dtype type, locating way) {
  return {DTYPE, type, way, count_with<value_reader<DTYPE, Slots>>};
}

} // namespace

bw_status count_vectors(bool *counted, const bw_table *table, bool overwrite, const points &all) {
  static const vector_kernel kernels[] = {
      kernel<BW_UINT16, id_slots<int32_t>>(BW_INT32, locating::IDS),
      kernel<BW_INT16, id_slots<int32_t>>(BW_INT32, locating::IDS),
      kernel<BW_INT32, id_slots<int32_t>>(BW_INT32, locating::IDS),
      kernel<BW_INT64, id_slots<int64_t>>(BW_INT64, locating::IDS),
      kernel<BW_FLOAT16, float32_slots<BW_FLOAT32>>(BW_FLOAT32, locating::ON_FLOAT32_EDGES),
      kernel<BW_FLOAT16, float32_slots<BW_FLOAT64>>(BW_FLOAT32, locating::ON_FLOAT64_EDGES),
      kernel<BW_BFLOAT16, float32_slots<BW_FLOAT32>>(BW_FLOAT32, locating::ON_FLOAT32_EDGES),
      kernel<BW_BFLOAT16, float32_slots<BW_FLOAT64>>(BW_FLOAT32, locating::ON_FLOAT64_EDGES),
      kernel<BW_FLOAT32, float32_slots<BW_FLOAT32>>(BW_FLOAT32, locating::ON_FLOAT32_EDGES),
      kernel<BW_FLOAT32, float32_slots<BW_FLOAT64>>(BW_FLOAT32, locating::ON_FLOAT64_EDGES),
      kernel<BW_UINT16, float64_slots>(BW_FLOAT64, locating::IN_FLOAT64),
      kernel<BW_INT16, float64_slots>(BW_FLOAT64, locating::IN_FLOAT64),
      kernel<BW_FLOAT64, float64_slots>(BW_FLOAT64, locating::IN_FLOAT64),
      kernel<BW_FLOAT32, lookup_slots<float>>(BW_FLOAT32, locating::LOOKUP),
      kernel<BW_FLOAT64, lookup_slots<double>>(BW_FLOAT64, locating::LOOKUP),
  };
  const auto &[x, axis] = *all.axes;
  job work = {counted, table, overwrite, all};
  *counted = false;
  /* The table of bytes has to be cleared and summed for each line. */
  if (bw_size_of(x.dtype) == 1)
    return all.length >= byte_reader::ENTRIES ? count_with<byte_reader>(work) : BW_OK;
  for (const auto &one : kernels)
    if (one.dtype == x.dtype && one.type == axis.type && one.way == locating_for(axis))
      return one.count(work);
  return BW_OK;
}

} // namespace binwise
