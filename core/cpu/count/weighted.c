/* Sums of weights, in slices. Unlike the generic loop it adds the points that are outside too, to
 * spare entries, which saves looking for them. Small tables get sub-histograms, and contiguous
 * input gets the fused kernel. */
#include "cell/runs.h"
#include "cpu/count/fused.h"
#include "cpu/count/slices.h"

/* Changing this limit changes the last bits of weighted results. */
enum { MOST_CELLS_FOR_SUBHISTOGRAMS = 1024 };
enum { POINTS_BETWEEN_SAMPLES = 8192, FEW_REPEATS = 2 };

static bool has_squares(const bw_stream *stream) {
  return stream->plan->table->cell == &bw_weighted_cell;
}

static int subhistograms_for(const bw_stream *stream) {
  return stream->cells <= MOST_CELLS_FOR_SUBHISTOGRAMS ? BW_SUBHISTOGRAMS : 1;
}

BW_INLINE void add_weight(double *sum, int64_t square_gap, bool squares, double weight) {
  sum[0] += weight;
  if (squares) sum[square_gap] += weight * weight;
}

BW_INLINE void add_weights(bw_cells table, int64_t gap, bool squares, const uint32_t *cells,
                           const double *weights, int n, const bw_lookahead ahead[2]) {
  double *sums = &table.first->real;
  double *subhistograms[BW_SUBHISTOGRAMS] = {sums, sums + gap, sums + 2 * gap, sums + 3 * gap};
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    bw_prefetch(ahead[0], i);
    bw_prefetch(ahead[1], i);
#pragma GCC unroll 8
    for (int j = 0; j < 8; j++)
      add_weight(subhistograms[j % BW_SUBHISTOGRAMS] + cells[i + j], table.field_gap, squares,
                 weights[i + j]);
  }
  for (; i < n; i++) add_weight(sums + cells[i], table.field_gap, squares, weights[i]);
}

/* Sub-histograms keep repeats from waiting for one another. A table with only one has to look for
 * them, and leaves long runs to the cell's own update. Says whether it found repeats. */
static bool add_block(const bw_counter *counter, const bw_stream *stream, bw_cells table,
                      int64_t start, int n) {
  bw_cell_block block;
  bw_locate(stream, start, n, block.cells, NULL);
  int64_t gap = bw_subhistogram_gap(counter);
  int repeats = gap ? 0 : bw_sample_repeats(block.cells, n);
  if (bw_means_long_runs(repeats) && bw_is_inside(stream, block.cells[0])) {
    bw_update_cells(stream, bw_cells_from(table, 1), block.cells, start, n);
    return true;
  }
  if (!gap) stream->kernels->spread_outside(block.cells, n, stream->cells);
  bw_block buffer;
  const double *weights = bw_read(&stream->weights, start, n, BW_FLOAT64, &buffer);
  bw_lookahead ahead[] = {bw_look_ahead(stream->x, start), bw_look_ahead(&stream->weights, start)};
  if (has_squares(stream))
    add_weights(table, gap, true, block.cells, weights, n, ahead);
  else
    add_weights(table, gap, false, block.cells, weights, n, ahead);
  return repeats > FEW_REPEATS;
}

/* The fused kernel does not look for repeats, which are slow without sub-histograms. So there it
 * gets only some points at a time, after each block that had no repeats. */
static void add_slice(const bw_counter *counter, const bw_stream *stream, bw_cells table,
                      int64_t start, int64_t end) {
  memset(table.first, 0, (size_t)counter->private_bytes);
  bool fuses = bw_can_fuse(stream), is_alone = counter->subhistograms == 1;
  if (fuses && !is_alone) start = bw_add_fused(counter, stream, table.first, start, end);
  for (int64_t block = bw_block_for(stream); start < end;) {
    bool repeats = add_block(counter, stream, table, start, (int)bw_min(block, end - start));
    start += block;
    if (fuses && is_alone && !repeats && start < end)
      start = bw_add_fused(counter, stream, table.first, start,
                           bw_min(start + POINTS_BETWEEN_SAMPLES, end));
  }
}

static void merge_slice(const bw_counter *counter, const bw_stream *stream, bw_cells table,
                        int64_t first, int64_t end) {
  for (int field = 0; field <= has_squares(stream); field++) {
    double *restrict result = &bw_field_of(stream->table, field)->real;
    const double *sums = &bw_field_of(table, field)->real + 1;
    for (int k = 0; k < counter->subhistograms; k++, sums += counter->subhistogram_length)
      for (int64_t cell = first; cell < end; cell++) result[cell] += sums[cell];
  }
}

bool bw_weighted_slices_pay(const bw_stream *stream) {
  int subhistograms = subhistograms_for(stream);
  return bw_count_slices(stream, subhistograms) >= (subhistograms > 1 ? 1 : 2);
}

static bool serves(const bw_stream *stream) {
  return stream->plan->table->cell == &bw_sum_cell || has_squares(stream);
}

static void set_up(bw_counter *counter, const bw_stream *stream) {
  bw_set_up_slices(counter, stream, subhistograms_for(stream));
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  bw_add_slices(counter, stream, scratch, &(bw_slice_steps){add_slice, merge_slice});
}

const bw_strategy bw_weighted_strategy = {"weighted", serves, set_up, add};
