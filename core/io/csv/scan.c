/* One row, by a vector scan. As in simdjson, a block of text becomes a bit mask for each character
 * that matters, and a prefix XOR of the quotes marks what lies between them. */
#include "io/csv/row.h"

#ifdef __SSE2__
#include <emmintrin.h>

static inline uint64_t mask_of(const char *block, char first, char second) {
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (int at = 0; at < BW_CSV_SCAN_BLOCK; at += 16) {
    __m128i bytes = _mm_loadu_si128((const __m128i *)(block + at));
    __m128i found = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(first)),
                                 _mm_cmpeq_epi8(bytes, _mm_set1_epi8(second)));
    mask |= (uint64_t)(unsigned)_mm_movemask_epi8(found) << at;
  }
  return mask;
}
#else
static inline uint64_t mask_of(const char *block, char first, char second) {
  uint64_t mask = 0;
  for (int at = 0; at < BW_CSV_SCAN_BLOCK; at++)
    mask |= (uint64_t)(block[at] == first || block[at] == second) << at;
  return mask;
}
#endif

static inline uint64_t prefix_xor(uint64_t bits) {
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

/* What the last byte of the block before was. Each is 0 or 1. */
typedef struct {
  uint64_t is_quoted, allows_opening, is_closing;
} carry;

/* Takes quoted delimiters out of their mask. Says whether every quote opens a cell, closes one or
 * is doubled, and no line end is quoted. The masks end at the first line end. */
static inline bool pass_over_quotes(uint64_t *delimiters, uint64_t quotes, uint64_t line_end,
                                    carry *before) {
  uint64_t quoted = prefix_xor(quotes) ^ -before->is_quoted;
  uint64_t opening = quotes & quoted, closing = quotes & ~quoted, marks = *delimiters | quotes;
  uint64_t stray = (opening & ~(marks << 1 | before->allows_opening)) |
                   ((closing << 1 | before->is_closing) & ~(marks | line_end)) |
                   (line_end & quoted);
  *delimiters &= ~quoted;
  *before = (carry){quoted >> 63, marks >> 63, closing >> 63};
  return !stray;
}

/* A row with no filled cell is passed over, by rules that are libcsv's to apply. */
static inline bool is_surely_filled(const char *text, int64_t length, char delimiter) {
  for (int64_t i = 0; i < length; i++)
    if (text[i] != delimiter && text[i] != '"' && !bw_csv_is_blank(text[i])) return true;
  return false;
}

bool bw_csv_scan_row(bw_csv_row *row, const char *text, int64_t length,
                     const bw_csv_format *format) {
  char delimiter = format->delimiter;
  int64_t *starts = row->starts, cells = 0, wanted_cells = format->cells;
  carry before = {.allows_opening = 1};
  for (int64_t at = 0; at + BW_CSV_SCAN_BLOCK <= length && cells < wanted_cells;
       at += BW_CSV_SCAN_BLOCK) {
    uint64_t line_ends = mask_of(text + at, '\n', '\r');
    uint64_t line_end = line_ends & -line_ends, in_row = line_end - 1;
    uint64_t delimiters = mask_of(text + at, delimiter, delimiter) & in_row;
    uint64_t quotes = mask_of(text + at, '"', '"') & in_row;
    if (!(quotes | before.is_quoted | before.is_closing))
      before.allows_opening = delimiters >> 63;
    else if (!pass_over_quotes(&delimiters, quotes, line_end, &before))
      return false;

    for (; delimiters; delimiters &= delimiters - 1)
      starts[++cells] = at + __builtin_ctzll(delimiters) + 1;
    if (!line_end) continue;

    int64_t end = at + __builtin_ctzll(line_end);
    starts[++cells] = end + 1;
    *row = (bw_csv_row){.text = text,
                        .starts = starts,
                        .has_its_quotes = true,
                        .cells = cells,
                        .filled = cells,
                        .bytes = end + bw_csv_line_end_bytes(text + end, length - end),
                        .lines = 1};
    return cells == wanted_cells && end <= BW_CSV_LONGEST_FIELD &&
           is_surely_filled(text, end, delimiter);
  }
  return false;
}
