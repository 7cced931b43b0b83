/* The kernels for one regular axis. */
#include "cpu/isa/avx2/regular.h"

typedef struct {
  estimator estimator;
  checker checker;
} locator;

#include "cpu/isa/avx2/run.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_axis *axes) {
  const bw_regular_axis *axis = &axes->regular;
  return (locator){make_estimator(type, axis, axis), make_checker(type, axis)};
}

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

BW_INLINE void locate_by(const locator *on, bw_dtype type, precision how, const char *x, int n,
                         uint32_t *cells) {
#pragma GCC unroll 4
  for (int i = 0; i < n; i += 8, x += 8 * point_bytes(type))
    store_eight(cells + i, checked_slots(&on->checker, type, how, load_eight(type, x)));
}

BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells) {
  if (type == BW_FLOAT32 && __builtin_expect(on->checker.precision == ALL_IN_FLOATS, 1))
    locate_by(on, type, ALL_IN_FLOATS, x, n, cells);
  else if (type == BW_FLOAT32 && on->checker.precision == EDGES_IN_DOUBLES)
    locate_by(on, type, EDGES_IN_DOUBLES, x, n, cells);
  else
    locate_by(on, type, ALL_IN_DOUBLES, x, n, cells);
}

BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells) {
  __m256i certainty = no_doubts();
#pragma GCC unroll 8
  for (int i = 0; i < STRAND; i += 8, x += 8 * point_bytes(type)) {
    __m256i slots = estimated_slots(&on->estimator, type, load_eight(type, x), &certainty);
    store_eight(cells + i, ordered && type == BW_FLOAT64 ? unmix(slots) : slots);
  }
  return is_sure(certainty);
}

void bw_avx2_regular_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  int i = axis->type == BW_FLOAT32 ? write_cells(BW_FLOAT32, axis, x, n, slots)
                                   : write_cells(BW_FLOAT64, axis, x, n, slots);
  for (; i < n; i++)
    slots[i] = bw_checked_slot(&axis->regular, axis->type, bw_load_real(axis->type, x, i));
}

int64_t bw_avx2_regular_run(const bw_run *run) {
  return run->axes->type == BW_FLOAT32 ? add_run(BW_FLOAT32, run) : add_run(BW_FLOAT64, run);
}
