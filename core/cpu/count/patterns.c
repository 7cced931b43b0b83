/* Counting 8- and 16-bit input, which has few distinct values. Its bit patterns are counted as they
 * are, with nothing to convert or locate, and afterwards each pattern is located once. */
#include "cpu/count/private.h"

enum { MOST_ENTRIES = 1 << 21, HALFWORD_SUBHISTOGRAMS = 2 };

static bool is_bytes(const bw_stream *stream) { return bw_size_of(stream->x->dtype) == 1; }

/* Lines that alternate, as the channels of an image do, have a sub-histogram each. */
BW_INLINE void count_lines(uint32_t *counts, int64_t gap, int64_t lines, bw_dtype type,
                           const void *patterns, int64_t start, int n) {
  for (int64_t first = 0; first < bw_min(lines, n); first++) {
    uint32_t *own = counts + (start + first) % lines * gap;
#pragma GCC unroll 4
    for (int64_t i = first; i < n; i += lines) own[bw_load_integer(type, patterns, i)]++;
  }
}

static void count_piece(const bw_counter *counter, const bw_stream *stream, void *table,
                        int64_t start, int64_t end) {
  bw_tensor bits = *stream->x;
  bw_dtype type = bits.dtype = bw_bits_dtype(bits.dtype);
  int64_t length = bw_is_direct(&bits, type) ? BW_LONGEST_BLOCK : BW_BLOCK;
  int64_t gap = counter->subhistogram_length, size = bw_size_of(type);
  bw_block buffer;
  for (; start < end; start += length) {
    int n = (int)bw_min(length, end - start);
    const void *patterns = bw_read(&bits, start, n, type, &buffer);
    if (stream->lines > 1 && size == 1)
      count_lines(table, gap, stream->lines, BW_UINT8, patterns, start, n);
    else if (stream->lines > 1)
      count_lines(table, gap, stream->lines, BW_UINT16, patterns, start, n);
    else if (memcmp(patterns, (const char *)patterns + size, (size_t)((n - 1) * size)) == 0)
      ((uint32_t *)table)[bw_load_integer(type, patterns, 0)] += (uint32_t)n;
    else if (size == 1)
      stream->kernels->count_bytes(table, gap, patterns, n);
    else
      stream->kernels->count_halfwords(table, gap, patterns, n);
  }
}

/* Finds the cell, within one line, of each of the n bit patterns that are listed in `bits`. */
static void locate_patterns(const bw_stream *stream, void *bits, int n, uint32_t *cells) {
  bw_tensor patterns = bw_host_view(bits, stream->x->dtype, n);
  bw_plan plan = *stream->plan;
  plan.x = &patterns;
  bw_stream of_patterns;
  bw_open_stream(&of_patterns, &plan, stream->kernels);
  bw_locate(&of_patterns, 0, n, cells, NULL);
}

static void merge_line(const bw_stream *stream, int64_t line, const int64_t *counts, int64_t first,
                       int n) {
  uint16_t bits[BW_BLOCK];
  bw_cell_block block;
  for (int i = 0; i < n; i++) bw_store_integer(bw_bits_dtype(stream->x->dtype), bits, i, first + i);
  locate_patterns(stream, bits, n, block.cells);
  uint32_t line_cells = stream->cells / (uint32_t)stream->lines;
  for (int i = 0; i < n; i++) {
    if (block.cells[i] - 1 < line_cells)
      stream->table.first[line * line_cells + block.cells[i] - 1].integer += counts[i];
    else if (stream->plan->spill && counts[i] > 0)
      bw_spill_id(stream->plan->spill, bw_load_integer(stream->x->dtype, bits, i), counts[i]);
  }
}

static void merge(const bw_counter *counter, const bw_stream *stream, void *tables) {
  static const int64_t NONE[BW_BLOCK];
  /* The stride leads from one of a line's tables to the next. */
  int64_t stride = stream->lines > 1 ? counter->subhistograms : 1;
  int64_t copies = counter->workers * (counter->subhistograms / stride);
  int n = bw_block_length(0, bw_pattern_count(stream));
  for (int64_t line = 0; line < stream->lines; line++) {
    for (int64_t first = 0; first < bw_pattern_count(stream); first += n) {
      int64_t counts[BW_BLOCK];
      size_t bytes = (size_t)n * sizeof *counts;
      memset(counts, 0, bytes);
      stream->kernels->merge(counts, BW_UINT32,
                             (uint32_t *)tables + line * counter->subhistogram_length + first,
                             copies, stride * counter->subhistogram_length, n);
      if (memcmp(counts, NONE, bytes) != 0) merge_line(stream, line, counts, first, n);
    }
  }
}

static bool serves(const bw_stream *stream) {
  return bw_size_of(stream->x->dtype) <= 2 && bw_counts_points(stream) &&
         stream->plan->axis_count == 1 && (stream->lines == 1 || stream->interleaved) &&
         stream->lines * bw_pattern_count(stream) <= MOST_ENTRIES;
}

/* The last batch may have only one line, so there are always enough sub-histograms for a single
 * line. */
static void set_up(bw_counter *counter, const bw_stream *stream) {
  counter->subhistograms =
      (int)bw_max(stream->lines, is_bytes(stream) ? BW_SUBHISTOGRAMS : HALFWORD_SUBHISTOGRAMS);
  counter->subhistogram_length = bw_subhistogram_length((uint32_t)bw_pattern_count(stream));
  counter->private_bytes =
      counter->subhistograms * counter->subhistogram_length * (int64_t)sizeof(uint32_t);
  counter->scratch_bytes = (size_t)(counter->workers * counter->private_bytes);
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  bw_count_privately(counter, stream, scratch, count_piece, merge);
}

const bw_strategy bw_patterns_strategy = {"patterns", serves, set_up, add};
