/* Reducing many lines in one call: short ones that follow one another, or any that lie side by
 * side. */
#pragma once

#include "cpu/loops/reduce.h"

#define NAME(step) step##_int32
#define TYPE int32_t
#define DTYPE BW_INT32
#include "cpu/loops/extreme_of.h"

#define NAME(step) step##_int64
#define TYPE int64_t
#define DTYPE BW_INT64
#include "cpu/loops/extreme_of.h"

#define NAME(step) step##_float32
#define TYPE float
#define DTYPE BW_FLOAT32
#include "cpu/loops/extreme_of.h"

#define NAME(step) step##_float64
#define TYPE double
#define DTYPE BW_FLOAT64
#include "cpu/loops/extreme_of.h"

/* Four bw_sum. The compiler would not keep plain arrays in registers from one loop to the next. */
typedef double four_reals __attribute__((vector_size(4 * sizeof(double))));
typedef struct {
  four_reals value, error;
} compensated_lanes;

/* Adds a term to each of four sums, as add_real does to one. */
BW_INLINE void add_four(compensated_lanes *sums, bw_dtype type, const four_reals *terms) {
  four_reals value = sums->value + *terms, as_added = value - sums->value;
  if (type == BW_FLOAT64) sums->error += (sums->value - (value - as_added)) + (*terms - as_added);
  sums->value = value;
}

BW_INLINE void add_elements(compensated_lanes *sums, bw_dtype type, const void *x, int64_t i) {
  four_reals terms = {bw_load_real(type, x, i), bw_load_real(type, x, i + 1),
                      bw_load_real(type, x, i + 2), bw_load_real(type, x, i + 3)};
  add_four(sums, type, &terms);
}

/* A long line starts in several vectors, so that additions need not wait for one another. */
BW_INLINE bw_partial sum_of_reals(bw_dtype type, const void *x, int64_t n) {
  enum { VECTORS = 4, STEP = 4 * VECTORS, BYTES_AHEAD = 4096 };
  compensated_lanes all = {0};
  int64_t i = 0;
  if (n >= 2 * (int64_t)STEP) {
    compensated_lanes parts[VECTORS] = {0};
    for (; i + STEP <= n; i += STEP) {
      bw_prefetch_byte(x, i * bw_size_of(type) + BYTES_AHEAD);
#pragma GCC unroll 4
      for (int64_t k = 0; k < VECTORS; k++) add_elements(&parts[k], type, x, i + 4 * k);
    }
#pragma GCC unroll 4
    for (int k = 0; k < VECTORS; k++) {
      add_four(&all, type, &parts[k].value);
      if (type == BW_FLOAT64) all.error += parts[k].error;
    }
  }
  for (; i + 4 <= n; i += 4) add_elements(&all, type, x, i);
  bw_sum total = {all.value[0], (all.error[0] + all.error[1]) + (all.error[2] + all.error[3])};
  for (int lane = 1; lane < 4; lane++)
    total = type == BW_FLOAT64 ? bw_add_term(total, all.value[lane])
                               : (bw_sum){total.value + all.value[lane], 0};
  for (; i < n; i++) add_real(&total.value, &total.error, type, x, i);
  return bw_partial_sum(total);
}

BW_INLINE bw_partial reduce_line(bw_reduction reduction, bw_dtype type, const void *x, int n) {
  if (bw_adds(reduction) && bw_is_float(type)) return sum_of_reals(type, x, n);
  if (bw_adds(reduction)) {
    uint64_t total = 0;
    for (int i = 0; i < n; i++) total += (uint64_t)bw_load_integer(type, x, i);
    return (bw_partial){.value.integer = (int64_t)total};
  }
  switch (type) {
  case BW_INT32: return extreme_int32(reduction, x, n);
  case BW_INT64: return extreme_int64(reduction, x, n);
  case BW_FLOAT32: return extreme_float32(reduction, x, n);
  default: return extreme_float64(reduction, x, n);
  }
}

BW_INLINE void reduce_lines_as(bw_reduction reduction, bw_dtype type, bw_partial *found,
                               const char *x, int lines, int length) {
  for (int line = 0; line < lines; line++, x += length * bw_size_of(type))
    found[line] = reduce_line(reduction, type, x, length);
}

BW_INLINE void reduce_across_as(bw_reduction reduction, bw_dtype type, bw_partials *restrict found,
                                const void *x, int n, int64_t position) {
  double *reals = &found->values->real;
  int64_t *integers = &found->values->integer;
#pragma omp simd
  for (int i = 0; i < n; i++) {
    if (bw_is_float(type)) {
      double value = bw_load_real(type, x, i), best = reals[i];
      bool keeps = (reduction == BW_ARGMIN ? best <= value : best >= value) | (best != best);
      if (bw_finds_position(reduction))
        found->positions[i] = keeps ? found->positions[i] : position;
      if (bw_adds(reduction))
        add_real(&reals[i], &found->errors[i], type, x, i);
      else
        reals[i] = bw_apply_real(bw_reducing_op(reduction), best, value);
    } else {
      int64_t best = integers[i];
      integers[i] = bw_apply_integer(bw_reducing_op(reduction), best, bw_load_integer(type, x, i));
      if (bw_finds_position(reduction))
        found->positions[i] = integers[i] == best ? found->positions[i] : position;
    }
  }
}

/* Calls a function with the reduction and the type as constants, so that each pair gets a loop. */
#define WITH_CONSTANT_TYPE(function, reduction, ...)                                               \
  switch (type) {                                                                                  \
  case BW_INT32: function(reduction, BW_INT32, __VA_ARGS__); return;                               \
  case BW_INT64: function(reduction, BW_INT64, __VA_ARGS__); return;                               \
  case BW_FLOAT32: function(reduction, BW_FLOAT32, __VA_ARGS__); return;                           \
  default: function(reduction, BW_FLOAT64, __VA_ARGS__); return;                                   \
  }
#define WITH_CONSTANTS(function, ...)                                                              \
  switch (reduction) {                                                                             \
  case BW_MIN: WITH_CONSTANT_TYPE(function, BW_MIN, __VA_ARGS__)                                   \
  case BW_MAX: WITH_CONSTANT_TYPE(function, BW_MAX, __VA_ARGS__)                                   \
  case BW_ARGMIN: WITH_CONSTANT_TYPE(function, BW_ARGMIN, __VA_ARGS__)                             \
  case BW_ARGMAX: WITH_CONSTANT_TYPE(function, BW_ARGMAX, __VA_ARGS__)                             \
  default: WITH_CONSTANT_TYPE(function, BW_SUM, __VA_ARGS__)                                       \
  }

static void reduce_lines(bw_partial *found, bw_reduction reduction, bw_dtype type, const void *x,
                         int lines, int length) {
  WITH_CONSTANTS(reduce_lines_as, found, x, lines, length)
}

static void reduce_across(bw_partials *found, bw_reduction reduction, bw_dtype type, const void *x,
                          int n, int64_t position) {
  WITH_CONSTANTS(reduce_across_as, found, x, n, position)
}
