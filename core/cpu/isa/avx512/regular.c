/* Slots on one regular axis: the loop of tiles.h, around the arithmetic of regular.h. */
#include "cpu/isa/avx512/regular.h"

typedef bw_regular_bins locator;

#include "cpu/isa/avx512/tiles.h"

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

BW_INLINE __m512i locate(const locator *on, bw_dtype type, const char *x) {
  return exact_slots(on, type, load_sixteen(type, x));
}

BW_INLINE __m512i estimate(const locator *on, bw_dtype type, const char *x,
                           __mmask16 *clear_of_band) {
  return estimated_slots(on, type, load_sixteen(type, x), clear_of_band);
}

void bw_avx512_regular_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  locator on = axis->regular; /* a copy, which no store can alias */
  if (on.has_split) /* usual for float32, so it gets a loop without the other cases' branches */
    write_tiles(&on, BW_FLOAT32, x, n, slots);
  else if (axis->type == BW_FLOAT64)
    write_tiles(&on, BW_FLOAT64, x, n, slots);
  else
    write_tiles(&on, BW_FLOAT32, x, n, slots);
}
