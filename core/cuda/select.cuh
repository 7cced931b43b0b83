/* What sorting and selecting share. */
#pragma once

#include "cuda/tile.cuh"
#include "tensor/sort_key.h"

namespace binwise {

/* Keys as a radix sort wants them: unsigned, ascending, and as wide as the dtype. */
struct radix_keys {
  const void *data;
  bw_dtype dtype;
  uint64_t flip;

  radix_keys(const bw_tensor *x, bool descending) : data(x->data), dtype(x->dtype) {
    uint64_t sign = bw_always_fits(dtype, BW_UINT32) ? 0 : uint64_t{1} << (bits() - 1);
    flip = descending ? ~sign : sign;
  }
  __host__ __device__ int bits() const { return 8 * (int)bw_size_of(dtype); }
  __device__ uint64_t operator[](int64_t i) const {
    return ((uint64_t)bw_load_key(dtype, data, i) ^ flip) & UINT64_MAX >> (64 - bits());
  }
  /* The same in place, for elements that have been loaded. */
  __device__ __forceinline__ void from_bits(uint64_t (&elements)[TILE]) const {
    int spare = 64 - bits();
    uint64_t used = UINT64_MAX >> spare;
    auto convert_floats = [&](bw_dtype known) {
      FOR_TILE(j) elements[j] = bw_key_of_bits(known, (int64_t)(elements[j] << spare) >> spare);
    };
    switch (dtype) { /* so that each dtype's masks are constants */
    case BW_FLOAT16: convert_floats(BW_FLOAT16); break;
    case BW_BFLOAT16: convert_floats(BW_BFLOAT16); break;
    case BW_FLOAT32: convert_floats(BW_FLOAT32); break;
    case BW_FLOAT64: convert_floats(BW_FLOAT64); break;
    case BW_BOOL:
      FOR_TILE(j) elements[j] = elements[j] != 0;
      break;
    default: break;
    }
    FOR_TILE(j) elements[j] = (elements[j] ^ flip) & used;
  }
  /* For ascending keys. Subtracting the sign bit extends it. */
  __device__ double real_of(uint64_t key) const {
    return bw_real_of_key(dtype, (int64_t)(key - flip));
  }
};

/* Takes the first `kept` of each sorted line. Either result may be null. */
struct sorted_lines {
  const void *x;
  bw_dtype bits;
  int64_t length, kept;
  void *values;
  int64_t *offsets;

  __device__ void place(int64_t line, int64_t rank, int64_t offset) const {
    if (offsets) offsets[line * kept + rank] = offset;
    if (values)
      bw_store_integer(bits, values, line * kept + rank,
                       bw_load_integer(bits, x, line * length + offset));
  }
};

/* These two find a few ranks of each line without sorting it. They leave `is_done` false where a
 * sort would be as quick. */
bw_status select_first(bool *is_done, const sorted_lines &out, const bw_tensor *x, bool descending);
/* The quantiles are in device memory. */
bw_status select_quantiles(bool *is_done, double *found, const bw_tensor *x,
                           const bw_quantiles &wanted);

} // namespace binwise
