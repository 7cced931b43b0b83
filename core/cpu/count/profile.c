/* A profile without weights, in slices. A private histogram keeps the fields of a cell side by
 * side, so a point touches one cache line and not seven. */
#include "cell/moments_arithmetic.h"
#include "cpu/count/slices.h"

/* These say how often the shifts of a profile's cells are checked for drift. Changing them changes
 * the last bits of results. */
enum { LEAST_POINTS_PER_CHECK = 4096, POINTS_PER_CHECKED_CELL = 128 };

/* Adds samples as the kernel `add_samples` does, but more slowly, and correctly for samples of any
 * size. */
static void add_samples_with_care(bw_wide *table, const uint32_t *cells, const double *samples,
                                  int n, bw_lookahead next_x, bw_lookahead next_samples) {
  for (int i = 0; i < n; i++) {
    bw_cells cell = bw_private_moments(table, cells[i]);
    if (bw_admit_sample(cell, samples[i])) bw_add_sample(cell, cell.first->real++, samples[i], 1);
  }
}

static void add_points(const bw_stream *stream, bw_wide *table, int64_t start, int64_t end,
                       bool with_care) {
  bw_cell_block block;
  bw_block buffer;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    bw_locate(stream, start, n, block.cells, NULL);
    const double *samples = bw_read(&stream->samples, start, n, BW_FLOAT64, &buffer);
    (with_care ? add_samples_with_care : stream->kernels->add_samples)(
        table, block.cells, samples, n, bw_look_ahead(stream->x, start),
        bw_look_ahead(&stream->samples, start));
  }
}

static void describe_slice(const bw_stream *stream, bw_wide *table, int64_t start, int64_t end,
                           bool with_care) {
  /* Cell 0 is not used, so it serves as the empty cell to copy. */
  bw_empty_cells(&bw_moments_cell, bw_private_moments(table, 0), 1);
  for (int64_t number = 1; number <= stream->cells; number++)
    memcpy(bw_private_moments(table, number).first, table,
           (BW_MISSING_FIELD + 1) * sizeof(bw_wide));

  int64_t length = bw_max(LEAST_POINTS_PER_CHECK, POINTS_PER_CHECKED_CELL * (int64_t)stream->cells);
  for (; start < end; start += length) {
    add_points(stream, table, start, bw_min(start + length, end), with_care);
    for (int64_t number = 1; number <= stream->cells; number++) {
      bw_cells cell = bw_private_moments(table, number);
      bw_follow_mean(cell, cell.first->real);
    }
  }
}

static bool may_have_overflowed(const bw_stream *stream, bw_wide *table) {
  for (int64_t number = 1; number <= stream->cells; number++) {
    bw_cells cell = bw_private_moments(table, number);
    double least = BW_MOMENT(cell, MIN), greatest = BW_MOMENT(cell, MAX);
    if (bw_are_far_apart(least, greatest) && isfinite(least) && isfinite(greatest)) return true;
  }
  return false;
}

static void add_slice(const bw_counter *counter, const bw_stream *stream, bw_cells table,
                      int64_t start, int64_t end) {
  describe_slice(stream, table.first, start, end, false);
  if (may_have_overflowed(stream, table.first))
    describe_slice(stream, table.first, start, end, true);
}

static void merge_slice(const bw_counter *counter, const bw_stream *stream, bw_cells table,
                        int64_t first, int64_t end) {
  for (int64_t number = first; number < end; number++) {
    bw_cells cell = bw_private_moments(table.first, number + 1);
    cell.first->integer = (int64_t)cell.first->real;
    bw_moments_cell.merge(bw_cells_from(stream->table, number), cell);
  }
}

/* The strategy needs flow, since then every point has a cell. */
static bool serves(const bw_stream *stream) {
  return stream->plan->table->cell == &bw_moments_cell && stream->plan->flow;
}

static void set_up(bw_counter *counter, const bw_stream *stream) {
  bw_set_up_slices(counter, stream, 1);
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  bw_add_slices(counter, stream, scratch, &(bw_slice_steps){add_slice, merge_slice});
}

const bw_strategy bw_profile_strategy = {"profile", serves, set_up, add};
