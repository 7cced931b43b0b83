/* The calls of CUB. They share one file, and each serves every dtype, because CUB's headers and
 * kernels take long to compile. */
#pragma once

#include "cuda/launch.cuh"

namespace binwise {

/* Two arrays of keys and two of values. A sort may leave its result in either, and then swaps them
 * so that the result is in the first. */
struct pair_buffers {
  uint32_t *keys[2], *values[2];
  void *temporary;
  size_t temporary_bytes;
};

/* A stable radix sort by the low `bits` of the keys. With no `temporary` it only sets the size. */
bw_status sort_pairs(int device, pair_buffers *pairs, int count, int bits);

/* The positions of the true elements of a 1-D mask. */
bw_status select_positions(int64_t *positions, const bw_tensor *mask);

struct both_sums {
  uint64_t integer;
  bw_sum real;

  __host__ __device__ bw_partial in(bw_dtype type) const {
    return bw_is_float(type) ? bw_partial_sum(real) : bw_partial{{(int64_t)integer}, {0}};
  }
};

/* Of a 1-D tensor, into device memory. One GPU repeats it bit for bit. */
bw_status find_sum(both_sums *sums, const bw_tensor *x, bw_dtype type);

} // namespace binwise
