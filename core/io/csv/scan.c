/* As in simdjson, a block of text becomes a bit mask for each character that matters, and a prefix
 * XOR of the quotes marks what lies between them. */
#include "io/csv/scan.h"

#include "base/inline.h"
#include "io/csv/parse.h"

/* The bytes of a block that are either character. */
typedef uint64_t masker(const char *block, char first, char second);

#ifdef __x86_64__
#include <immintrin.h>

BW_INLINE uint64_t plain_mask(const char *block, char first, char second) {
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (int at = 0; at < BW_CSV_BLOCK; at += 16) {
    __m128i bytes = _mm_loadu_si128((const __m128i *)(block + at));
    __m128i found = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(first)),
                                 _mm_cmpeq_epi8(bytes, _mm_set1_epi8(second)));
    mask |= (uint64_t)(unsigned)_mm_movemask_epi8(found) << at;
  }
  return mask;
}

#define WITH_AVX2 __attribute__((target("avx2,bmi,popcnt")))

WITH_AVX2 static inline uint64_t avx2_mask(const char *block, char first, char second) {
  uint64_t mask = 0;
#pragma GCC unroll 2
  for (int at = 0; at < BW_CSV_BLOCK; at += 32) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)(block + at));
    __m256i found = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(first)),
                                    _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(second)));
    mask |= (uint64_t)(unsigned)_mm256_movemask_epi8(found) << at;
  }
  return mask;
}
#else
BW_INLINE uint64_t plain_mask(const char *block, char first, char second) {
  uint64_t mask = 0;
  for (int at = 0; at < BW_CSV_BLOCK; at++)
    mask |= (uint64_t)(block[at] == first || block[at] == second) << at;
  return mask;
}
#endif

BW_INLINE uint64_t prefix_xor(uint64_t bits) {
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

/* What the last byte of the block before was. Each is 0 or 1. */
typedef struct {
  uint64_t is_quoted, is_mark, is_closing, is_between_fields, is_blank;
} carry;

/* Takes quoted delimiters out of their mask. Returns the bytes that are for libcsv to judge: a
 * quote that neither opens nor closes a field and is not doubled, and a quoted line end. */
BW_INLINE uint64_t pass_over_quotes(uint64_t *delimiters, uint64_t quotes, uint64_t line_ends,
                                    carry *before) {
  uint64_t quoted = prefix_xor(quotes) ^ -before->is_quoted;
  uint64_t opening = quotes & quoted, closing = quotes & ~quoted;
  uint64_t marks = *delimiters | quotes | line_ends;
  uint64_t doubts = (opening & ~(marks << 1 | before->is_mark)) |
                    ((closing << 1 | before->is_closing) & ~marks) | (line_ends & quoted);
  *delimiters &= ~quoted;
  before->is_quoted = quoted >> 63, before->is_closing = closing >> 63;
  return doubts;
}

/* The places where a blank and a mark are neighbours. */
BW_INLINE uint64_t outer_blanks(uint64_t blanks, uint64_t marks, carry *before) {
  uint64_t found =
      (blanks & (marks << 1 | before->is_mark)) | (marks & (blanks << 1 | before->is_blank));
  before->is_blank = blanks >> 63;
  return found;
}

/* Writes the offsets of the bits in eights, which spares a branch that is hard to predict. What
 * comes after the last offset is never read, so the highest bit stands in where none is left.
 * Returns how many there are. */
BW_INLINE int32_t write_offsets(int32_t *into, int32_t base, uint64_t bits) {
  int32_t count = __builtin_popcountll(bits);
  do {
#pragma GCC unroll 8
    for (int k = 0; k < 8; k++, bits &= bits - 1)
      into[k] = base + __builtin_ctzll(bits | 1ULL << 63);
    into += 8;
  } while (bits);
  return count;
}

BW_INLINE void scan(bw_csv_index *index, const char *text, int64_t length,
                    const bw_csv_layout *layout, masker *mask_of) {
  char delimiter = layout->delimiter;
  char other_delimiter = (char)(layout->joins_blanks ? '\t' : delimiter);
  bool has_quotes = layout->quoting == BW_CSV_QUOTES, joins_blanks = layout->joins_blanks;
  int32_t count = 0, lines = 0, most_delimiters = layout->fields + BW_CSV_WINDOW;
  int32_t sure = (int32_t)bw_min(length, BW_CSV_LONGEST_FIELD); /* the bytes before any doubt */
  bool is_bare = !joins_blanks;
  carry before = {.is_mark = 1, .is_between_fields = 1};
  for (int32_t at = 0; at < sure; at += BW_CSV_BLOCK) {
    if (at >= BW_CSV_WINDOW && (lines > 0 || count >= most_delimiters)) break;
    uint64_t line_ends = mask_of(text + at, '\n', '\r');
    uint64_t delimiters = mask_of(text + at, delimiter, other_delimiter);
    uint64_t quotes = mask_of(text + at, '"', '\0'), marks = delimiters | line_ends | quotes;
    if (quotes | before.is_quoted | before.is_closing) {
      uint64_t doubts = mask_of(text + at, '\0', '\0');
      if (has_quotes) doubts |= pass_over_quotes(&delimiters, quotes, line_ends, &before);
      if (doubts) sure = (int32_t)bw_min(sure, at + __builtin_ctzll(doubts));
    }
    is_bare =
        is_bare && !quotes && !outer_blanks(mask_of(text + at, ' ', '\t') & ~marks, marks, &before);
    before.is_mark = marks >> 63;
    if (joins_blanks) { /* only the first blank after a field ends it */
      uint64_t between = delimiters | line_ends;
      delimiters &= ~(between << 1 | before.is_between_fields);
      before.is_between_fields = between >> 63;
    }
    count += write_offsets(index->delimiters + count, at, delimiters);
    lines += write_offsets(index->line_ends + lines, at, line_ends);
  }
  while (lines > 0 && index->line_ends[lines - 1] >= sure) lines--;
  index->delimiters[count] = INT32_MAX;
  index->delimiter_count = count, index->lines = lines, index->is_bare = is_bare;
}

#ifdef __x86_64__
WITH_AVX2 static void scan_with_avx2(bw_csv_index *index, const char *text, int64_t length,
                                     const bw_csv_layout *layout) {
  scan(index, text, length, layout, avx2_mask);
}
#endif

void bw_csv_scan(bw_csv_index *index, const char *text, int64_t length,
                 const bw_csv_layout *layout) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) {
    scan_with_avx2(index, text, length, layout);
    return;
  }
#endif
  scan(index, text, length, layout, plain_mask);
}
