/* Reading contiguous values of one dtype, 16 bytes at a time. */
#pragma once

#include "cuda/launch.cuh"

namespace binwise {

template <bw_dtype DTYPE>
__device__ __forceinline__ bw_wide value_in(const uint4 &vector, size_t i) {
  const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
  bw_wide value;
  if constexpr (DTYPE == BW_INT64 || DTYPE == BW_FLOAT64) {
    value.integer =
        (int64_t)((uint64_t)(i ? vector.w : vector.y) << 32 | (i ? vector.z : vector.x));
  } else if constexpr (DTYPE == BW_INT32) {
    value.integer = (int32_t)words[i];
  } else if constexpr (DTYPE == BW_UINT32) {
    value.integer = words[i];
  } else if constexpr (DTYPE == BW_FLOAT32) {
    value.real = bw_float_from_bits(words[i]);
  } else if constexpr (DTYPE == BW_UINT8) {
    value.integer = words[i / 4] >> (i % 4 * 8) & 0xff;
  } else if constexpr (DTYPE == BW_INT8) {
    value.integer = (int8_t)(words[i / 4] >> (i % 4 * 8));
  } else {
    auto half = (uint16_t)(words[i / 2] >> (i % 2 * 16));
    if (DTYPE == BW_UINT16) value.integer = half;
    if (DTYPE == BW_INT16) value.integer = (int16_t)half;
    if (DTYPE == BW_FLOAT16) value.real = bw_from_float16(half);
    if (DTYPE == BW_BFLOAT16) value.real = bw_from_bfloat16(half);
  }
  return value;
}

/* Calls take(value, start, k) for the share of thread number `rank` in a team of a warp or more.
 * The value's position is start + k, of which k is known when the kernel is compiled. */
template <bw_dtype DTYPE, int LOADS_IN_FLIGHT, typename Take>
__device__ __forceinline__ void read_vectors(const void *line, int64_t length, int64_t rank,
                                             int64_t team, const Take &take) {
  const int size = (int)bw_size_of(DTYPE), per_vector = (int)sizeof(uint4) / size;
  int64_t head =
      bw_min((int64_t)(-reinterpret_cast<uintptr_t>(line) % sizeof(uint4)) / size, length);
  auto take_vector = [&](const uint4 &vector, int64_t number) {
#pragma unroll
    for (int k = 0; k < per_vector; k++)
      take(value_in<DTYPE>(vector, k), head + number * per_vector, k);
  };
  const auto *vectors =
      reinterpret_cast<const uint4 *>(static_cast<const char *>(line) + head * size);
  int64_t count = (length - head) / per_vector, i = rank;
  for (; i + (LOADS_IN_FLIGHT - 1) * team < count; i += LOADS_IN_FLIGHT * team) {
    uint4 loaded[LOADS_IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < LOADS_IN_FLIGHT; k++) loaded[k] = __ldg(vectors + i + k * team);
#pragma unroll
    for (int k = 0; k < LOADS_IN_FLIGHT; k++) take_vector(loaded[k], i + k * team);
  }
#pragma unroll 1
  for (; i < count; i += team) take_vector(__ldg(vectors + i), i);

  /* Fewer values than a warp has threads come before the first vector and after the last. */
  int64_t in_vectors = count * per_vector, position = rank < head ? rank : rank + in_vectors;
  if (position < length) take(bw_load(DTYPE, line, position), position, 0);
}

} // namespace binwise
