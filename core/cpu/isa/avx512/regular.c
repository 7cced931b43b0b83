/* The kernel for one regular axis. */
#include "cpu/isa/avx512/regular.h"

typedef bw_regular_axis locator;

#include "cpu/isa/avx512/swaths.h"

BW_INLINE int64_t point_bytes(bw_dtype type) { return bw_size_of(type); }

BW_INLINE __m512i locate(const locator *on, bw_dtype type, const char *x) {
  return checked_slots(on, type, load_sixteen(type, x));
}

BW_INLINE __m512i estimate(const locator *on, bw_dtype type, const char *x, __mmask16 *sure) {
  return estimated_slots(on, type, load_sixteen(type, x), sure);
}

void bw_avx512_regular_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots) {
  locator on = axis->regular; /* a copy, which no store can alias */
  if (axis->type == BW_FLOAT32)
    write_swaths(&on, BW_FLOAT32, x, n, slots);
  else
    write_swaths(&on, BW_FLOAT64, x, n, slots);
}
