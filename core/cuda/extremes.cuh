/* The extremes of a whole tensor, in device memory. */
#pragma once

#include "cuda/launch.cuh"

namespace binwise {

/* Each is the greatest of some ordered words, and so starts as 0. */
struct extreme_words {
  word not_least, greatest, has_nan;

  __host__ __device__ bw_extremes as_values(bw_dtype dtype) const {
    bw_extremes found = {value_of_word(dtype, ~not_least), value_of_word(dtype, greatest),
                         has_nan != 0};
    if (dtype != BW_BOOL) return found;
    return {{found.least.integer != 0}, {found.greatest.integer != 0}, false};
  }
};

/* x is contiguous and 1-D, and `found` has been cleared. */
bw_status find_extremes(extreme_words *found, const bw_tensor *x);

} // namespace binwise
