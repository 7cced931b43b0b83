/* The entries of the AVX2 table that AVX-512 replaces, and its tuning numbers, which were measured
 * on Zen 4 and 5. What is too short for it stays with AVX2. */
#include "cpu/isa/avx2/avx2.h"
#include "cpu/isa/avx512/avx512.h"
#include "cpu/loops/reduce.h"
#include "cpu/loops/segments.h"
#include "cpu/loops/short_lines.h"
#include "cpu/loops/softmax.h"
#include "cpu/loops/sorting_network.h"

#define FLOATS __m512
#define DOUBLES __m512d
#define SLEEF_FLOAT(name, error) Sleef_finz_##name##f16_##error##avx512f
#define SLEEF_DOUBLE(name, error) Sleef_finz_##name##d8_##error##avx512f
#include "cpu/loops/functions.h"

static void regular_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  (n < BW_AVX512_TILE ? bw_avx2_regular_slots : bw_avx512_regular_slots)(axis, x, n, slots);
}

static void id_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  (n < BW_AVX512_TILE ? bw_avx2_id_slots : bw_avx512_id_slots)(axis, x, n, slots);
}

static bw_fused_kernel *fused_kernel(const bw_prepared_axis *axes, int axis_count) {
  if (!bw_avx2_fused_kernel(axes, axis_count)) return NULL;
  return axis_count == 2 ? bw_avx512_fused_two_axes : bw_avx512_fused;
}

void bw_add_avx512_kernels(bw_kernels *kernels) {
  kernels->apply_function = apply_function;
  kernels->extremes = extremes;
  kernels->sum = sum;
  kernels->reduce_lines = reduce_lines;
  kernels->reduce_across = reduce_across;
  kernels->add_segments = add_segments;
  kernels->exponentials = exponentials;
  kernels->softmax = softmax;
  kernels->softmax_across = softmax_across;
  kernels->encode_keys = encode_keys;
  kernels->decode_keys = decode_keys;
  kernels->sort_by_network = sort_by_network;
  kernels->count_nans = count_nans;
  kernels->regular_slots = regular_slots;
  kernels->id_slots = id_slots;
  kernels->lookup_slots = bw_avx512_lookup_slots;
  kernels->popcount = bw_avx512_popcount;
  kernels->count_bytes = bw_avx512_popcount_bytes;
  kernels->fused_kernel = fused_kernel;
  kernels->fuses_in_one_stream = true;

  bw_cpu_tuning *tuning = &kernels->tuning;
  tuning->shared.axes.values_for_a_tree = 1 << 13;
  tuning->points_per_partition = 256;
  /* The kernels here read one stream. Zen 5 delivers that faster than AVX2's parts, and Zen 4
   * slower. */
  bool is_zen_4 = __builtin_cpu_is("amdfam19h");
  tuning->widest_point_for_popcount = is_zen_4 ? 4 : INT64_MAX;
  tuning->narrowest_point_for_one_stream = is_zen_4 ? INT64_MAX : 8;
}
