/* The cells of points of two adjacent coordinates, on two regular axes. The coordinates are
 * separated by permutes, located as regular.h does, and then combined. */
#include "cpu/isa/avx512/regular.h"

typedef struct {
  bw_regular_bins first, second;
} locator;

#include "cpu/isa/avx512/tiles.h"

BW_INLINE int64_t point_bytes(bw_dtype type) { return 2 * bw_size_of(type); }

/* Coordinate k of sixteen points. */
BW_INLINE sixteen load_coordinate(bw_dtype type, const char *x, int k) {
  sixteen early = load_sixteen(type, x), late = load_sixteen(type, x + 8 * point_bytes(type));
  if (type == BW_FLOAT32) {
    __m512i lanes = _mm512_add_epi32(even_lanes(), _mm512_set1_epi32(k));
    return (sixteen){.narrow = _mm512_permutex2var_ps(early.narrow, lanes, late.narrow)};
  }
  __m512i lanes = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14) + k;
  return (sixteen){.low = _mm512_permutex2var_pd(early.low, lanes, early.high),
                   .high = _mm512_permutex2var_pd(late.low, lanes, late.high)};
}

/* A first slot outside its axis needs no test: it gives 0, or a cell past the last. */
BW_INLINE __m512i cells_of(const locator *on, __m512i first, __m512i second) {
  __m512i one = _mm512_set1_epi32(1), width = _mm512_set1_epi32(on->second.bins);
  __m512i past_last = _mm512_set1_epi32(on->first.bins * on->second.bins + 1);
  __m512i cells = _mm512_add_epi32(_mm512_mullo_epi32(_mm512_sub_epi32(first, one), width), second);
  __mmask16 inside = _mm512_cmplt_epu32_mask(_mm512_sub_epi32(second, one), width);
  return _mm512_mask_min_epu32(past_last, inside, cells, past_last);
}

BW_INLINE __m512i locate(const locator *on, bw_dtype type, const char *x) {
  return cells_of(on, exact_slots(&on->first, type, load_coordinate(type, x, 0)),
                  exact_slots(&on->second, type, load_coordinate(type, x, 1)));
}

BW_INLINE __m512i estimate(const locator *on, bw_dtype type, const char *x,
                           __mmask16 *clear_of_band) {
  __m512i first = estimated_slots(&on->first, type, load_coordinate(type, x, 0), clear_of_band);
  __m512i second = estimated_slots(&on->second, type, load_coordinate(type, x, 1), clear_of_band);
  return cells_of(on, first, second);
}

void bw_avx512_two_axes_cells(const bw_prepared_axis *axes, const void *x, int n, uint32_t *cells) {
  locator on = {axes[0].regular, axes[1].regular};
  if (axes->type == BW_FLOAT32)
    write_tiles(&on, BW_FLOAT32, x, n, cells);
  else
    write_tiles(&on, BW_FLOAT64, x, n, cells);
}
