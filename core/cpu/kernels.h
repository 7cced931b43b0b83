/* The inner loops, one table for each instruction set. They work on contiguous runs.
 *
 * loops/ holds plain C that each instruction set's loops.c compiles for itself. Hand-written
 * kernels then replace some entries. Every table gives the same bits. */
#pragma once

#include "backend/backend.h"

enum { BW_SUM_LANES = 16 };

typedef struct {
  const char *name;

  void (*convert)(bw_dtype to, void *out, bw_dtype from, const void *x, int64_t n);
  /* Copies elements of `size` bytes between strided runs. */
  void (*move)(int64_t size, void *out, int64_t out_stride, const void *x, int64_t x_stride,
               int64_t n);
  /* `type` is one that bw_loop_type returns. `out` may be `a`. */
  void (*map)(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int64_t n);
  void (*choose)(int64_t size, void *out, const uint8_t *mask, const void *a, const void *b,
                 int64_t n);
  /* Writes n edges from number `first`, as if none were the last. */
  void (*space)(bw_dtype dtype, void *out, const bw_spacing *spacing, int64_t first, int n);
  /* `dtype` is neither bool nor a 16-bit float. */
  bw_extremes (*extremes)(bw_dtype dtype, const void *x, int64_t n);
  /* Floats go to the lanes in turn; integers all go to the first. `type` is a loop type. */
  void (*sum)(bw_wide lanes[BW_SUM_LANES], bw_dtype type, const void *x, int64_t n);

  /* Values in the axis's type to slots. For ids, also says whether any was outside. */
  void (*regular_slots)(const bw_axis *axis, const void *x, int n, uint32_t *slots);
  void (*grid_slots)(const bw_axis *axis, const void *x, int n, uint32_t *slots);
  bool (*id_slots)(const bw_axis *axis, const void *x, int n, uint32_t *slots);
  void (*mark_nans)(const bw_axis *axis, const void *x, int n, uint32_t *slots);

  /* These work on cells as count/stream.h numbers them. */
  void (*number_lines)(uint32_t *cells, int n, int64_t start, int32_t period, bool interleaved);
  void (*add_axis)(uint32_t *cells, uint32_t cell_count, const uint32_t *slots, int n,
                   uint32_t first_slot, uint32_t extent);
  void (*spread_outside)(uint32_t *cells, int n, uint32_t cell_count);
} bw_kernels;

enum { BW_SPARE_CELLS = 16 };

/* The dtype with loops of its own in which `dtype` is computed. */
static inline bw_dtype bw_loop_type(bw_dtype dtype) {
  switch (dtype) {
  case BW_INT8:
  case BW_UINT16:
  case BW_INT16: return BW_INT32;
  case BW_UINT32: return BW_INT64;
  case BW_FLOAT16:
  case BW_BFLOAT16: return BW_FLOAT32;
  default: return dtype;
  }
}

const bw_kernels *bw_cpu_kernels(void);

void bw_fill_portable_kernels(bw_kernels *kernels);
void bw_fill_avx2_kernels(bw_kernels *kernels);
