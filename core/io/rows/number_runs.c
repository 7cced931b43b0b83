/* With AVX2, the steps of short_number.h are taken for four numbers at once, each in a lane of
 * eight bytes. */
#include "io/rows/number_runs.h"

#include "io/rows/short_number.h"

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2")))

/* Eight bytes from after any minus sign, how many of them are the field's, and the sign's bit. */
typedef struct {
  __m256i words, lengths, signs;
} four_fields;

/* False if one of them has no bytes after its sign, or too many. */
WITH_AVX2 static inline bool load_four(four_fields *four, const bw_field *fields, size_t width) {
  int64_t words[4], lengths[4], are_negative[4];
#pragma GCC unroll 4
  for (size_t k = 0; k < 4; k++) {
    bw_field field = fields[k * width];
    if (field.length == 0) return false;
    are_negative[k] = *field.text == '-';
    lengths[k] = (int64_t)field.length - are_negative[k];
    if (lengths[k] < 1 || lengths[k] > 8) return false;
    memcpy(&words[k], field.text + are_negative[k], sizeof *words);
  }
  four->words = (__m256i){words[0], words[1], words[2], words[3]};
  four->lengths = (__m256i){lengths[0], lengths[1], lengths[2], lengths[3]};
  four->signs = _mm256_slli_epi64(
      (__m256i){are_negative[0], are_negative[1], are_negative[2], are_negative[3]}, 63);
  return true;
}

/* The lower half of each lane. */
WITH_AVX2 static inline __m128i narrowed(__m256i lanes) {
  return _mm256_castsi256_si128(
      _mm256_permutevar8x32_epi32(lanes, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0)));
}

/* Neighbours are joined into numbers of two digits, then of four, and then of eight. */
WITH_AVX2 static inline __m256d joined(__m256i digits) {
  __m256i twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
  __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
  __m256i eights =
      _mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + _mm256_srli_epi64(fours, 32);
  return _mm256_cvtepi32_pd(narrowed(eights));
}

/* Ten to the power of the number of bytes that are set in each lane, where all eight count as none.
 */
WITH_AVX2 static inline __m256d scale_of(__m256i bytes) {
  __m256i places = _mm256_sad_epu8(bytes & _mm256_set1_epi8(1), _mm256_setzero_si256());
  __m256i powers = _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000);
  return _mm256_cvtepi32_pd(narrowed(_mm256_permutevar8x32_epi32(powers, places)));
}

/* Says whether all four are numbers. */
WITH_AVX2 static inline bool parse_four(__m256d *values, four_fields four, char decimal) {
  /* Each digit becomes its value, and the last lands in the highest byte. */
  __m256i digits = _mm256_sllv_epi64(four.words ^ _mm256_set1_epi8('0'), 8 * (8 - four.lengths));
  __m256i are_digits = _mm256_cmpeq_epi8(digits, _mm256_min_epu8(digits, _mm256_set1_epi8(9)));
  __m256i points = _mm256_cmpeq_epi8(digits, _mm256_set1_epi8((char)(decimal ^ '0')));

  /* There may be one point, over which the digits before it move up. */
  __m256i point_bits = points & _mm256_set1_epi8(1);
  __m256i before = (point_bits - 1) & (points != 0), after = ~(before | points);
  __m256i faults = ~(are_digits | points) | (point_bits & before) | (points & (four.lengths == 1));
  digits = _mm256_slli_epi64(digits & before, 8) | (digits & after);

  *values = _mm256_xor_pd(joined(digits) / scale_of(after), _mm256_castsi256_pd(four.signs));
  return _mm256_testz_si256(faults, faults);
}

WITH_AVX2 static size_t convert_by_fours(bw_slot *slots, const bw_field *fields, size_t at,
                                         size_t end, size_t width, char decimal) {
  for (; at + 3 * width < end; at += 4 * width) {
    four_fields four;
    __m256d values;
    if (!load_four(&four, fields + at, width) || !parse_four(&values, four, decimal)) break;
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++) slots[at + k * width].real = values[k];
  }
  return at;
}
#endif

size_t bw_convert_short_numbers(bw_slot *slots, const bw_field *fields, size_t at, size_t end,
                                size_t width, char decimal) {
#ifdef __x86_64__
  if (decimal && __builtin_cpu_supports("avx2"))
    at = convert_by_fours(slots, fields, at, end, width, decimal);
#endif
  while (at < end && fields[at].length > 0 &&
         bw_parse_short_number(&slots[at].real, fields[at], decimal))
    at += width;
  return at;
}
