/* The table for AVX2: the plain loops as the compiler vectorises them, hand-written kernels for
 * what it cannot find, and tuning numbers, which were measured on Zen 3. */
#include "cpu/isa/avx2/avx2.h"
#include "cpu/loops/all.h"

#define FLOATS __m256
#define DOUBLES __m256d
#define SLEEF_FLOAT(name, error) Sleef_finz_##name##f8_##error##avx2
#define SLEEF_DOUBLE(name, error) Sleef_finz_##name##d4_##error##avx2
#include "cpu/loops/functions.h"

static void convert_with_f16c(bw_dtype to, void *out, bw_dtype from, const void *x, int64_t n) {
  int64_t i = 0;
  if (from == BW_FLOAT16 && to == BW_FLOAT32)
    for (; i + 8 <= n; i += 8)
      _mm256_storeu_ps((float *)out + i,
                       _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)x + i / 8)));
  convert(to, (char *)out + 4 * i, from, (const char *)x + 2 * i, n - i);
}

static int keep_inside_by_tiles(double *kept, int64_t *below, const double *x, int n, double lo,
                                double hi, bw_lookahead next) {
  return (n % BW_BRACKET_TILE ? keep_inside : bw_avx2_keep_inside)(kept, below, x, n, lo, hi, next);
}

void bw_avx2_any_lookup_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  (axis->type == BW_INT64 ? lookup_slots : bw_avx2_lookup_slots)(axis, x, n, slots);
}

bw_fused_kernel *bw_avx2_fused_kernel(const bw_prepared_axis *axes, int axis_count) {
  if (axis_count == 2 && axes[0].method == BW_METHOD_REGULAR && axes[1].method == BW_METHOD_REGULAR)
    return bw_avx2_fused_two_axes;
  if (axis_count > 1) return NULL;
  if (axes->method == BW_METHOD_IDS) return bw_avx2_fused_ids;
  if (axes->method == BW_METHOD_REGULAR) return bw_avx2_fused_regular;
  return axes->method == BW_METHOD_LOOKUP && axes->type != BW_INT64 ? bw_avx2_fused_lookup : NULL;
}

void bw_fill_avx2_kernels(bw_kernels *kernels) {
  *kernels = plain_loops;
  kernels->name = "avx2";
  kernels->convert = convert_with_f16c;
  kernels->apply_function = apply_function;
  kernels->mask_bits = bw_avx2_mask_bits;
  kernels->pack = bw_avx2_pack;
  kernels->keep_inside = keep_inside_by_tiles;
  kernels->regular_slots = bw_avx2_regular_slots;
  kernels->lookup_slots = bw_avx2_any_lookup_slots;
  kernels->id_slots = bw_avx2_id_slots;
  kernels->drop_outside = bw_avx2_drop_outside;
  kernels->add_samples = bw_avx2_add_samples;
  kernels->fused_kernel = bw_avx2_fused_kernel;
  bw_avx2_prepare_packing();

  bw_cpu_tuning *tuning = &kernels->tuning;
  *tuning = bw_portable_tuning;
  tuning->shared.axes.values_per_split_edge = 256;
  tuning->points_per_pair = 32;
  tuning->shortest_fused_line = 32;
  tuning->longest_fused_line = 8192;
  tuning->most_cells_in_fused_lines = 1024;
  tuning->longest_network_line = BW_BLOCK;
}
