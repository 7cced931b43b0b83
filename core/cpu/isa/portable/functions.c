/* SLEEF's functions in the vectors that every 64-bit Arm CPU has, and elsewhere one value at a
 * time.
 */
#include "cpu/kernels.h"

#ifdef __aarch64__
#define FLOATS float32x4_t
#define DOUBLES float64x2_t
#define SLEEF_FLOAT(name, error) Sleef_finz_##name##f4_##error##advsimd
#define SLEEF_DOUBLE(name, error) Sleef_finz_##name##d2_##error##advsimd
#else
#define FLOATS float
#define DOUBLES double
#define SLEEF_FLOAT(name, error) Sleef_finz_##name##f1_##error##purecfma
#define SLEEF_DOUBLE(name, error) Sleef_finz_##name##d1_##error##purecfma
#endif
/* Without these, sleef.h leaves out the forms that fuse. */
#ifndef FP_FAST_FMA
#define FP_FAST_FMA
#define FP_FAST_FMAF
#endif
#include "cpu/loops/functions.h"

/* On x86, SLEEF builds even these forms for AVX2. */
static bool can_run_sleef(void) {
#ifdef BINWISE_X86
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

void bw_portable_apply_function(bw_op op, bw_dtype type, void *out, const void *a, const void *b,
                                int n, bw_prefetch_queue *queue) {
  if (can_run_sleef())
    apply_function(op, type, out, a, b, n, queue);
  else
    for (int i = 0; i < n; i++) bw_apply_by_libm(op, type, out, a, b, i);
}
