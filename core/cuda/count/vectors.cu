/* The common case: one axis, no weights, and contiguous lines, which are read 16 bytes at a time.
 */
#include "cuda/count/kernel.cuh"
#include "cuda/vectors.cuh"

namespace binwise {
namespace {

/* Its private histogram has a row for every slot, so nothing needs to be skipped. */
template <bw_dtype DTYPE, typename Slots> struct value_reader : axis_values {
  static constexpr int THREADS = MOST_THREADS;
  int64_t length;
  line_grid lines;

  __device__ void add_to(const private_histogram &counts, const share &own) const {
    using value = typename Slots::value;
    Slots slot_of(axis);
    /* 32 values that are converted to floats would not fit in a thread's registers. */
    constexpr bool IS_CONVERTED =
        DTYPE == BW_FLOAT16 || (sizeof(value) == 8 && DTYPE != BW_INT64 && DTYPE != BW_FLOAT64);
    const char *line =
        static_cast<const char *>(x.data) + x.start_of(lines[own.line]) * bw_size_of(DTYPE);
    read_vectors<DTYPE, IS_CONVERTED ? 2 : 4>(
        line, length, own.rank, own.team, [&](bw_wide one, int64_t, int) {
          counts.add_to_row(slot_of(bw_is_float(DTYPE) ? (value)one.real : (value)one.integer), 1);
        });
  }
};

constexpr uint32_t BYTES = 256, BYTE_ENTRIES = BYTES * WARP;

/* Bytes are counted as they are, and the 256 are located afterwards. That serves any axis. The
 * interleaved channels of an image are read as one line, which has the cells of them all. */
template <uint32_t CHANNELS> struct byte_reader : axis_values {
  static constexpr int THREADS = MOST_THREADS;
  static constexpr uint32_t COPIES = CHANNELS == 3 ? WARP / 4 : WARP / CHANNELS;
  int64_t length;
  line_grid lines;
  bool flow;

  __device__ void add_to(const private_histogram &counts, const share &own) const {
    unsigned *bytes = counts.end(), *own_copy = bytes + threadIdx.x % COPIES;
    for (uint32_t i = threadIdx.x; i < BYTE_ENTRIES; i += blockDim.x) bytes[i] = 0;
    __syncthreads();
    const char *line = static_cast<const char *>(x.data) + x.start_of(lines[own.line * CHANNELS]);
    read_vectors<BW_UINT8, 4>(
        line, length * CHANNELS, own.rank, own.team, [&](bw_wide byte, int64_t start, int k) {
          uint32_t channel = ((uint32_t)((uint64_t)start % CHANNELS) + k % CHANNELS) % CHANNELS;
          atomicAdd(own_copy + (channel * COPIES + (uint32_t)byte.integer * WARP), 1u);
        });
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < BYTES * CHANNELS; i += blockDim.x) {
      uint32_t byte = i / CHANNELS, channel = i % CHANNELS, total = 0;
      for (uint32_t k = 0; k < COPIES; k++)
        total += bytes[byte * WARP + channel * COPIES + (byte + k) % COPIES];
      counts.add(next_cell(channel, slot_of(byte), bw_extent(&axis, flow), flow), total);
    }
  }

  __device__ uint32_t slot_of(uint32_t byte) const {
    int64_t value = x.dtype == BW_INT8   ? (int8_t)byte
                    : x.dtype == BW_BOOL ? byte != 0
                                         : (int64_t)byte;
    return slot_by_any_method(axis,
                              bw_is_float(axis.type) ? wide_real((double)value) : bw_wide{value});
  }
};

struct job {
  bool *counted;
  const bw_table *table;
  bool overwrite;
  const points &all;
};

template <typename Reader>
bw_status count_if_whole(const job &work, const count_needs &needs, const Reader &reader) {
  device_scope scope(work.table->first.device);
  BW_TRY(scope.status);
  count_layout layout = choose_layout(needs, scope.facts);
  *work.counted = layout.is_whole;
  return layout.is_whole ? count_whole(scope, work.table, work.overwrite, layout, reader) : BW_OK;
}

template <bw_dtype DTYPE, typename Slots> bw_status count_values(const job &work) {
  const points &all = work.all;
  count_needs needs = {all.lines.count, all.length, all.cells, MOST_THREADS};
  needs.spare_rows = all.flow ? 0 : BW_FLOW_SLOTS;
  needs.first_row = all.flow ? 0 : 1;
  return count_if_whole(work, needs, value_reader<DTYPE, Slots>{*all.axes, all.length, all.lines});
}

template <uint32_t CHANNELS> bw_status count_bytes(const job &work) {
  const points &all = work.all;
  count_needs needs = {all.lines.count / CHANNELS, all.length * CHANNELS,
                       int64_t{all.cells} * CHANNELS, MOST_THREADS};
  needs.spare_rows = 1;
  needs.other_shared_bytes = BYTE_ENTRIES * sizeof(unsigned);
  return count_if_whole(work, needs,
                        byte_reader<CHANNELS>{*all.axes, all.length, all.lines, all.flow});
}

bw_status count_any_bytes(const job &work) {
  const operand &x = work.all.axes->x;
  bool has_channels = x.inner_stride == 1 && x.stride == work.all.lines.inner_count;
  /* The table of bytes has to be cleared and summed for each line. */
  if (work.all.length < BYTE_ENTRIES || (x.stride != 1 && !has_channels)) return BW_OK;
  switch (x.stride) {
  case 1: return count_bytes<1>(work);
  case 2: return count_bytes<2>(work);
  case 3: return count_bytes<3>(work);
  case 4: return count_bytes<4>(work);
  default: return BW_OK;
  }
}

/* It serves values of `dtype`, on an axis that is prepared for `type` and located in that way. */
struct vector_kernel {
  bw_dtype dtype, type;
  locating way;
  bw_status (*count)(const job &);
};

template <bw_dtype DTYPE, typename Slots>
constexpr vector_kernel kernel(bw_dtype type, locating way) {
  return {DTYPE, type, way, count_values<DTYPE, Slots>};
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
      kernel<BW_INT32, float64_slots>(BW_FLOAT64, locating::IN_FLOAT64),
      kernel<BW_FLOAT64, float64_slots>(BW_FLOAT64, locating::IN_FLOAT64),
      kernel<BW_FLOAT32, lookup_slots<float>>(BW_FLOAT32, locating::LOOKUP),
      kernel<BW_FLOAT64, lookup_slots<double>>(BW_FLOAT64, locating::LOOKUP),
  };
  const auto &[x, axis] = *all.axes;
  job work = {counted, table, overwrite, all};
  *counted = false;
  if (bw_size_of(x.dtype) == 1) return count_any_bytes(work);
  if (x.stride != 1 || all.has_short_lines()) return BW_OK;
  for (const auto &one : kernels)
    if (one.dtype == x.dtype && one.type == axis.type && one.way == locating_for(axis))
      return one.count(work);
  return BW_OK;
}

} // namespace binwise
