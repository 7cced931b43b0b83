/* The AVX2 table: the plain loops as the compiler vectorises them, then what it cannot find. */
#include <immintrin.h>

#include "cpu/avx2/avx2.h"
#include "cpu/loops/all.h"

static void convert_with_f16c(bw_dtype to, void *out, bw_dtype from, const void *x, int64_t n) {
  int64_t i = 0;
  if (from == BW_FLOAT16 && to == BW_FLOAT32)
    for (; i + 8 <= n; i += 8)
      _mm256_storeu_ps((float *)out + i,
                       _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)x + i / 8)));
  convert(to, (char *)out + 4 * i, from, (const char *)x + 2 * i, n - i);
}

void bw_fill_avx2_kernels(bw_kernels *kernels) {
  *kernels = plain_loops;
  kernels->name = "avx2";
  kernels->convert = convert_with_f16c;
  kernels->regular_slots = bw_avx2_regular_slots;
  kernels->id_slots = bw_avx2_id_slots;
}
