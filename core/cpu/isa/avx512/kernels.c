/* The entries that AVX-512 replaces. What is too short for it stays with AVX2. */
#include "cpu/isa/avx2/avx2.h"
#include "cpu/isa/avx512/avx512.h"
#include "cpu/loops/reduce.h"

static void regular_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  (n < BW_SWATH ? bw_avx2_regular_slots : bw_avx512_regular_slots)(axis, x, n, slots);
}

static void id_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  (n < BW_SWATH ? bw_avx2_id_slots : bw_avx512_id_slots)(axis, x, n, slots);
}

static bw_run_kernel *run_kernel(const bw_axis *axes, int axis_count) {
  if (!bw_avx2_run_kernel(axes, axis_count)) return NULL;
  return axis_count == 2 ? bw_avx512_plane_run : bw_avx512_run;
}

void bw_add_avx512_kernels(bw_kernels *kernels) {
  kernels->extremes = extremes;
  kernels->sum = sum;
  kernels->regular_slots = regular_slots;
  kernels->id_slots = id_slots;
  kernels->grid_slots = bw_avx512_grid_slots;
  kernels->sieve = bw_avx512_sieve;
  kernels->count_bytes = bw_avx512_sieve_bytes;
  kernels->run_kernel = run_kernel;
}
