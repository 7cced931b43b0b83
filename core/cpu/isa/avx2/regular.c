/* The kernels for one regular axis: the loops of fused.h, around the arithmetic of regular.h. */
#include "cpu/isa/avx2/regular.h"

typedef struct {
  estimator estimator;
  exact_finder finder;
} locator;

#include "cpu/isa/avx2/fused.h"

BW_INLINE locator make_locator(bw_dtype type, const bw_prepared_axis *axes) {
  const bw_regular_bins *axis = &axes->regular;
  return (locator){make_estimator(type, axis, axis), make_exact_finder(type, axis)};
}

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

BW_INLINE void locate_by(const locator *on, bw_dtype type, precision how, const char *x, int n,
                         uint32_t *cells) {
#pragma GCC unroll 4
  for (int i = 0; i < n; i += 8, x += 8 * point_bytes(type))
    store_eight(cells + i, exact_slots(&on->finder, type, how, load_eight(type, x)));
}

BW_INLINE void locate(const locator *on, bw_dtype type, const char *x, int n, uint32_t *cells) {
  if (type == BW_FLOAT32 && __builtin_expect(on->finder.precision == ALL_IN_FLOATS, 1))
    locate_by(on, type, ALL_IN_FLOATS, x, n, cells);
  else if (type == BW_FLOAT32 && on->finder.precision == EDGES_IN_DOUBLES)
    locate_by(on, type, EDGES_IN_DOUBLES, x, n, cells);
  else if (type == BW_FLOAT32 && on->finder.precision == AS_DOUBLES)
    locate_by(on, type, AS_DOUBLES, x, n, cells);
  else
    locate_by(on, type, ALL_IN_DOUBLES, x, n, cells);
}

BW_INLINE bool estimate(const locator *on, bw_dtype type, const char *x, bool ordered,
                        uint32_t *cells) {
  __m256i clear_of_band = all_clear();
#pragma GCC unroll 8
  for (int i = 0; i < TILE; i += 8, x += 8 * point_bytes(type)) {
    __m256i slots = estimated_slots(&on->estimator, type, load_eight(type, x), &clear_of_band);
    store_eight(cells + i, ordered && type == BW_FLOAT64 ? unmix(slots) : slots);
  }
  return is_all_clear(clear_of_band);
}

void bw_avx2_regular_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  int i = axis->type == BW_FLOAT32 ? write_cells(BW_FLOAT32, axis, x, n, slots)
                                   : write_cells(BW_FLOAT64, axis, x, n, slots);
  for (; i < n; i++) slots[i] = bw_exact_slot(&axis->regular, bw_load_real(axis->type, x, i));
}

int64_t bw_avx2_fused_regular(const bw_fused_job *job) {
  return job->axes->type == BW_FLOAT32 ? add_fused(BW_FLOAT32, job) : add_fused(BW_FLOAT64, job);
}
