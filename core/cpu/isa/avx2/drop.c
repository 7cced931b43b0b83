/* Dropping the points that are outside the table, eight at a time. This is left-packing: a mask of
 * the lanes to keep picks a permutation from a table, which moves those lanes to the front. */
#include "cpu/isa/avx2/avx2.h"

/* For each set of lanes to keep, their numbers in order. */
static uint8_t kept_lanes[256][8];

void bw_avx2_prepare_dropping(void) {
  for (int set = 0; set < 256; set++)
    for (int lane = 0, kept = 0; lane < 8; lane++)
      if (set >> lane & 1) kept_lanes[set][kept++] = (uint8_t)lane;
}

int bw_avx2_drop_outside(uint32_t *cells, int n, uint32_t cell_count) {
  __m256i one = _mm256_set1_epi32(1), last = _mm256_set1_epi32((int32_t)cell_count - 1);
  int kept = 0, i = 0;
#pragma GCC unroll 4
  for (; i + 8 <= n; i += 8) {
    __m256i some = _mm256_loadu_si256((const __m256i *)(cells + i));
    __m256i offsets = _mm256_sub_epi32(some, one);
    int inside = lane_bits(_mm256_cmpeq_epi32(_mm256_min_epu32(offsets, last), offsets));
    __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)kept_lanes[inside]));
    store_eight(cells + kept, _mm256_permutevar8x32_epi32(some, order));
    kept += __builtin_popcount((unsigned)inside);
  }
  for (; i < n; i++)
    if (cells[i] - 1 < cell_count) cells[kept++] = cells[i];
  return kept;
}
