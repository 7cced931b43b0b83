/* What headers shared by C and CUDA need. */
#pragma once

#include <stdint.h>

/* Such a function is a template: called with a constant dtype or operation, it compiles to the
 * code for that case alone. */
#ifdef __CUDACC__
#define BW_INLINE static __host__ __device__ __forceinline__
#else
#define BW_INLINE static inline __attribute__((always_inline, unused))
#endif

/* Exported for binwise's own modules and specs, but no part of the public interface. */
#define BW_EXPORT __attribute__((visibility("default")))

BW_INLINE int64_t bw_min(int64_t a, int64_t b) { return a < b ? a : b; }
BW_INLINE int64_t bw_max(int64_t a, int64_t b) { return a > b ? a : b; }
BW_INLINE int64_t bw_clamp(int64_t v, int64_t lo, int64_t hi) { return bw_max(lo, bw_min(v, hi)); }
BW_INLINE int64_t bw_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
