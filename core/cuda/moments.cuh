/* The cells of profiles, as kernels hold them. */
#pragma once

#include "cuda/count/points.cuh"

extern "C" {
#include "cell/moments_arithmetic.h"
}

namespace binwise {

/* One cell, in a thread's registers. */
struct moments {
  bw_wide fields[BW_SQUARED_WEIGHTS_FIELD + 1];

  __device__ bw_cells cell() { return {fields, 1}; }
};

__device__ inline moments no_moments() {
  moments none = {};
  BW_MOMENT(none.cell(), MIN) = HUGE_VAL;
  BW_MOMENT(none.cell(), MAX) = -HUGE_VAL;
  return none;
}

/* As add_moments, by sorting the points. That needs no memory for each cell. */
bw_status add_moments_in_order(const bw_table *table, const points &all);

} // namespace binwise
