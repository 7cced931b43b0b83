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

/* An integer is its own key. A float64's is its bits, made to order as the floats do. */
struct extreme_keys {
  int64_t least, greatest, has_nan;

  /* It also turns a key back. */
  __host__ __device__ static int64_t key_of(bw_dtype dtype, bw_wide value) {
    return bw_is_float(dtype) && value.integer < 0 ? value.integer ^ INT64_MAX : value.integer;
  }
  __host__ __device__ static extreme_keys none(bw_dtype dtype) {
    bw_extremes empty = bw_no_extremes(dtype);
    return {key_of(dtype, empty.least), key_of(dtype, empty.greatest), 0};
  }
  __host__ __device__ bw_extremes as_values(bw_dtype dtype) const {
    return {{key_of(dtype, {least})}, {key_of(dtype, {greatest})}, has_nan != 0};
  }
};

/* These reduce a 1-D tensor into device memory. One GPU repeats a sum bit for bit. */
bw_status find_sum(both_sums *sums, const bw_tensor *x, bw_dtype type);
bw_status find_extremes(extreme_keys *keys, const bw_tensor *x);

} // namespace binwise
