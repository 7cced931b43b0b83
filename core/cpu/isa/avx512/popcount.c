/* Counting few cells without increments, of which a CPU commits only about one a cycle.
 *
 * A radix partition first sorts the points into partitions of 64 cells. Each point then becomes a
 * 64-bit word with one bit set, and a positional popcount adds up the words bit by bit. That uses
 * carry-save adders made of logic instructions, as in the Harley-Seal method. */
#include "cpu/isa/avx512/avx512.h"

enum { WIDTH = 64, NO_PARTITION = 0xff };

/* A point's cell, less one, is 64 times its partition plus the lowest six bits of its offset. */
typedef struct {
  _Alignas(WIDTH) uint8_t partitions[BW_LONGEST_BLOCK];
  uint8_t offsets[BW_LONGEST_BLOCK];
  /* The offsets again, in order of partition. Each partition is padded to whole vectors. */
  uint8_t partitioned[BW_LONGEST_BLOCK + (BW_MOST_PARTITIONS + 1) * WIDTH];
} point_block;

/* Of each 64 bytes to come. The others are prefetched while the next points are located. */
enum { PREFETCHED_HERE = 48 };

/* Memory works best on a steady flow of prefetches, so every loop here issues them. */
BW_INLINE void prefetch_next(bw_lookahead *ahead) {
  if (!ahead) return;
  bw_prefetch(*ahead, 0);
  ahead->address += ahead->step;
}

BW_INLINE __mmask64 first_lanes(int64_t n) { return _bzhi_u64(~0ull, (unsigned)bw_min(n, WIDTH)); }

BW_INLINE int padded(int n) { return (n + WIDTH - 1) & -WIDTH; }

/* ---- Adding up a partition ---- */

/* Adds a and b to one binary digit of 512 counters, and returns the carries. */
BW_INLINE __m512i add_bits(__m512i *digit, __m512i a, __m512i b) {
  enum { ODD = 0x96, CARRY_GIVEN_SUM = 0xd4 };
  *digit = _mm512_ternarylogic_epi64(*digit, a, b, ODD);
  return _mm512_ternarylogic_epi64(a, b, *digit, CARRY_GIVEN_SUM);
}

/* A word for every eighth offset. A rotation looks only at the lowest six bits of its count. */
BW_INLINE __m512i one_bit_words(const uint8_t *offsets) {
  return _mm512_rolv_epi64(_mm512_set1_epi64(1), _mm512_loadu_si512(offsets));
}

/* Adds the words of half of 64 offsets, and returns the carries into the fours. */
BW_INLINE __m512i add_half(__m512i *ones, __m512i *twos, const uint8_t *offsets) {
  __m512i first = add_bits(ones, one_bit_words(offsets), one_bit_words(offsets + 1));
  __m512i second = add_bits(ones, one_bit_words(offsets + 2), one_bit_words(offsets + 3));
  return add_bits(twos, first, second);
}

/* Byte k is how many of the eight words have bit k. That takes two transpositions: of the words'
 * bytes, and then of the bits in each eight bytes. */
BW_INLINE __m512i count_by_bit(__m512i words) {
  __m512i order =
      0x3830282018100800 + _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7) * 0x0101010101010101;
  __m512i identity = _mm512_set1_epi64((int64_t)0x8040201008040201);
  return _mm512_popcnt_epi8(
      _mm512_gf2p8affine_epi64_epi8(identity, _mm512_permutexvar_epi8(order, words), 0));
}

BW_INLINE __m512i append_digit(__m512i counts, __m512i digit) {
  return _mm512_add_epi8(_mm512_add_epi8(counts, counts), count_by_bit(digit));
}

/* Adds 8 * eights + rest, which are bytes, to the `wanted` counts, less `padding` for the first. */
BW_INLINE void add_to_counts(uint32_t *counts, __mmask64 wanted, __m512i eights, __m512i rest,
                             int padding) {
  _Alignas(WIDTH) __m128i quarters[2][4];
  _mm512_store_si512(quarters[0], eights);
  _mm512_store_si512(quarters[1], rest);
#pragma GCC unroll 4
  for (int k = 0; k < 4; k++, counts += 16, wanted >>= 16) {
    __m512i sums = _mm512_add_epi32(_mm512_slli_epi32(_mm512_cvtepu8_epi32(quarters[0][k]), 3),
                                    _mm512_cvtepu8_epi32(quarters[1][k]));
    if (k == 0) sums = _mm512_sub_epi32(sums, _mm512_maskz_set1_epi32(1, padding));
    sums = _mm512_add_epi32(sums, _mm512_maskz_loadu_epi32((__mmask16)wanted, counts));
    _mm512_mask_storeu_epi32(counts, (__mmask16)wanted, sums);
  }
}

BW_INLINE void add_partition(uint32_t *counts, __mmask64 wanted, const uint8_t *offsets, int n,
                             bw_lookahead *ahead) {
  enum { BEFORE_A_BYTE_WRAPS = 31 * WIDTH };
  for (int i = 0; i < n;) {
    __m512i ones = _mm512_setzero_si512(), twos = ones, fours = ones, eights = ones;
    for (int64_t end = bw_min(n, i + BEFORE_A_BYTE_WRAPS); i < end; i += WIDTH) {
      prefetch_next(ahead);
      __m512i first = add_half(&ones, &twos, offsets + i);
      prefetch_next(ahead);
      __m512i second = add_half(&ones, &twos, offsets + i + 4);
      eights = _mm512_add_epi8(eights, count_by_bit(add_bits(&fours, first, second)));
    }
    add_to_counts(counts, wanted, eights,
                  append_digit(append_digit(count_by_bit(fours), twos), ones),
                  (int)bw_max(0, i - n));
  }
}

/* ---- Partitioning ---- */

/* Packs the offsets of one partition, pads them, and returns how many they are. The masks have a
 * loop of their own: loads wait for the addresses of earlier stores, which depend on the masks. */
BW_INLINE int pack_partition(uint8_t *out, const point_block *points, int n, int partition,
                             bw_lookahead *ahead) {
  __mmask64 own[BW_LONGEST_BLOCK / WIDTH];
  int64_t vectors = padded(n) / WIDTH, kept = 0;
#pragma GCC unroll 4
  for (int64_t k = 0; k < vectors; k++)
    own[k] = _mm512_cmpeq_epi8_mask(_mm512_load_si512(points->partitions + k * WIDTH),
                                    _mm512_set1_epi8((char)partition));
#pragma GCC unroll 4
  for (int64_t k = 0; k < vectors; k++) {
    prefetch_next(ahead);
    __m512i offsets = _mm512_load_si512(points->offsets + k * WIDTH);
    /* The form that zeroes waits for its destination on AMD's CPUs. */
    _mm512_storeu_si512(out + kept, _mm512_mask_compress_epi8(offsets, own[k], offsets));
    kept += __builtin_popcountll(own[k]);
  }
  _mm512_storeu_si512(out + kept, _mm512_setzero_si512());
  return (int)kept;
}

/* Returns how many of the `left` points were in no partition. All are packed before any is added,
 * because a load that spans several recent stores waits for them. */
BW_INLINE int add_partitions(uint32_t *counts, uint32_t cell_count, point_block *points, int n,
                             int left, bw_lookahead *ahead) {
  int sizes[BW_MOST_PARTITIONS], partitions = 0;
  uint8_t *offsets = points->partitioned;
  for (; left > 0 && (uint32_t)partitions * BW_PARTITION_CELLS < cell_count; partitions++) {
    sizes[partitions] = pack_partition(offsets, points, n, partitions, ahead);
    left -= sizes[partitions];
    offsets += padded(sizes[partitions]);
  }
  offsets = points->partitioned;
  for (int64_t partition = 0, first = 0; partition < partitions;
       partition++, first += BW_PARTITION_CELLS) {
    add_partition(counts + first, first_lanes(cell_count + 1 - first), offsets, sizes[partition],
                  ahead);
    offsets += padded(sizes[partition]);
  }
  return left;
}

/* ---- Cells ---- */

/* 32 cells less one, in 16 bits and in no order. Those that are not `valid` are past every
 * partition. */
BW_INLINE __m512i narrow_cells(const uint32_t *cells, __mmask64 valid) {
  __m512i far = _mm512_set1_epi32(BW_MOST_PARTITIONS * BW_PARTITION_CELLS + 1);
  __m512i first = _mm512_mask_loadu_epi32(far, (__mmask16)valid, cells);
  __m512i second = _mm512_mask_loadu_epi32(far, (__mmask16)(valid >> 16), cells + 16);
  return _mm512_sub_epi16(_mm512_packus_epi32(first, second), _mm512_set1_epi16(1));
}

/* Returns how many of the 64 cells are 0. */
BW_INLINE int enter_cells(point_block *points, int i, const uint32_t *cells, __mmask64 valid) {
  const __mmask64 odd = 0xaaaaaaaaaaaaaaaa;
  __m512i a = narrow_cells(cells + i, valid), b = narrow_cells(cells + i + 32, valid >> 32);
  __m512i partitions =
      _mm512_mask_blend_epi8(odd, _mm512_srli_epi16(a, 6), _mm512_slli_epi16(b, 2));
  _mm512_store_si512(points->partitions + i, partitions);
  _mm512_store_si512(points->offsets + i, _mm512_mask_blend_epi8(odd, a, _mm512_slli_epi16(b, 8)));
  return __builtin_popcountll(_mm512_movepi8_mask(partitions));
}

void bw_avx512_popcount(uint32_t *table, uint32_t cell_count, const uint32_t *cells, int n,
                        bw_lookahead next) {
  int prefetches =
      3 + (int)bw_divide_up(cell_count, BW_PARTITION_CELLS); /* for each WIDTH points */
  int step =
      (int)bw_clamp((int64_t)next.step, -prefetches, prefetches) * PREFETCHED_HERE / prefetches;
  bw_lookahead ahead = {next.address, (uintptr_t)step};
  point_block points;
  int i = 0, below = 0;
  for (; i + WIDTH <= n; i += WIDTH) {
    prefetch_next(&ahead);
    below += enter_cells(&points, i, cells, first_lanes(WIDTH));
  }
  if (i < n) below += enter_cells(&points, i, cells, first_lanes(n - i));
  int above = add_partitions(table + 1, cell_count, &points, n, n - below, &ahead);
  table[0] += (uint32_t)below;
  table[cell_count + 1] += (uint32_t)above; /* 0 if the last partition has room for that cell */
}

/* ---- Bytes ---- */

BW_INLINE void enter_bytes(point_block *points, int i, const uint8_t *bytes, __mmask64 valid) {
  __m512i offsets = _mm512_maskz_loadu_epi8(valid, bytes + i);
  __m512i partitions = _mm512_srli_epi16(offsets, 6) & _mm512_set1_epi8(3);
  _mm512_store_si512(points->offsets + i, offsets);
  _mm512_store_si512(points->partitions + i,
                     _mm512_mask_mov_epi8(_mm512_set1_epi8((char)NO_PARTITION), valid, partitions));
}

/* Bytes are too few for memory to need those steady prefetches. */
void bw_avx512_popcount_bytes(uint32_t *counts, int64_t subhistogram_gap, const uint8_t *bytes,
                              int n) {
  point_block points;
  int i = 0;
  for (; i + WIDTH <= n; i += WIDTH) {
    bw_prefetch_byte(bytes + i, BW_LEAD_BYTES);
    enter_bytes(&points, i, bytes, first_lanes(WIDTH));
  }
  if (i < n) enter_bytes(&points, i, bytes, first_lanes(n - i));
  add_partitions(counts, 256, &points, n, n, NULL);
}
