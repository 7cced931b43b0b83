/* Keeping some values and dropping the others, eight at a time. This is left-packing: a mask of the
 * lanes to keep picks a permutation from a table, which moves those lanes to the front. */
#include "cpu/loops/pack.h"
#include "cpu/isa/avx2/avx2.h"

/* For each mask of lanes to keep, these list those lanes in order. `kept_halves` serves values that
 * are twice as wide as the lanes that the instruction moves. */
static uint8_t kept_lanes[256][8], kept_halves[256][16];

void bw_avx2_prepare_packing(void) {
  for (int set = 0; set < 256; set++)
    for (int lane = 0, kept = 0; lane < 8; lane++) {
      if (!(set >> lane & 1)) continue;
      for (int half = 0; half < 2; half++)
        kept_halves[set][2 * kept + half] = (uint8_t)(2 * lane + half);
      kept_lanes[set][kept++] = (uint8_t)lane;
    }
}

BW_INLINE __m128i load_low(const void *bytes) { return _mm_loadl_epi64((const __m128i *)bytes); }

BW_INLINE void permute_words(void *out, __m256i words, const uint8_t *order) {
  store_eight(out, _mm256_permutevar8x32_epi32(words, _mm256_cvtepu8_epi32(load_low(order))));
}

int bw_avx2_drop_outside(uint32_t *cells, int n, uint32_t cell_count) {
  __m256i one = _mm256_set1_epi32(1), last = _mm256_set1_epi32((int32_t)cell_count - 1);
  int kept = 0, i = 0;
#pragma GCC unroll 4
  for (; i + 8 <= n; i += 8) {
    __m256i some = _mm256_loadu_si256((const __m256i *)(cells + i));
    __m256i offsets = _mm256_sub_epi32(some, one);
    int inside = lane_bits(_mm256_cmpeq_epi32(_mm256_min_epu32(offsets, last), offsets));
    permute_words(cells + kept, some, kept_lanes[inside]);
    kept += __builtin_popcount((unsigned)inside);
  }
  for (; i < n; i++)
    if (cells[i] - 1 < cell_count) cells[kept++] = cells[i];
  return kept;
}

int bw_avx2_mask_bits(uint8_t *bits, const uint8_t *mask, int n) {
  int chosen = 0, i = 0;
  for (; i + 32 <= n; i += 32) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)(mask + i));
    uint32_t word =
        ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
    memcpy(bits + i / 8, &word, sizeof word);
    chosen += __builtin_popcount(word);
  }
  return chosen + mask_bits(bits + i / 8, mask + i, n - i);
}

BW_INLINE void pack_eight(int64_t size, char *out, const char *x, unsigned set) {
  const __m256i *vectors = (const __m256i *)x;
  if (size == 1) {
    _mm_storel_epi64((__m128i *)out, _mm_shuffle_epi8(load_low(x), load_low(kept_lanes[set])));
  } else if (size == 2) {
    __m128i order = _mm_loadu_si128((const __m128i *)kept_halves[set]);
    _mm_storeu_si128((__m128i *)out, _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)x), order));
  } else if (size == 4) {
    permute_words(out, _mm256_loadu_si256(vectors), kept_lanes[set]);
  } else {
    permute_words(out, _mm256_loadu_si256(vectors), kept_halves[set & 15]);
    permute_words(out + size * __builtin_popcount(set & 15), _mm256_loadu_si256(vectors + 1),
                  kept_halves[set >> 4]);
  }
}

BW_INLINE void pack_sized(int64_t size, char *out, const char *x, const uint8_t *bits, int n,
                          bw_prefetch_queue *queue) {
  bw_prefetch_queue own = *queue; /* no store can alias a copy, so it stays in registers */
  for (; n >= 32; n -= 32) {
    bw_take_prefetch_turns(&own, size == 8 ? 2 : 1);
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++, x += 8 * size) {
      unsigned set = *bits++;
      pack_eight(size, out, x, set);
      out += size * __builtin_popcount(set);
    }
  }
  *queue = own;
  pack(size, out, x, bits, n, queue);
}

void bw_avx2_pack(int64_t size, void *out, const void *x, const uint8_t *bits, int n,
                  bw_prefetch_queue *queue) {
  switch (size) {
  case 1: pack_sized(1, out, x, bits, n, queue); break;
  case 2: pack_sized(2, out, x, bits, n, queue); break;
  case 4: pack_sized(4, out, x, bits, n, queue); break;
  default: pack_sized(8, out, x, bits, n, queue);
  }
}
