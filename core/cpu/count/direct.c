/* Adding straight into the result. With several threads each reads every point and adds only to
 * the stripes of the table that it owns, so each cell still gets its points in input order. */
#include "cpu/count/counter.h"
#include "cpu/count/repeats.h"

enum { STRIPE_BITS = 9, MOST_OWNERS = 16, MOST_CACHED_CELLS = 1 << 17, SCATTER_SAMPLES = 4 };

typedef struct {
  const bw_stream *stream;
  uint32_t owners; /* a power of two */
} job;

static uint32_t stripe_of(uint32_t cell) { return (cell - 1) >> STRIPE_BITS; }

/* Keeps the points in the stripes of `taken` owners from `first`, and sends the others outside. */
static void disown(uint32_t *cells, int n, uint32_t first, uint32_t taken, uint32_t owners) {
  for (int i = 0; i < n; i++)
    cells[i] = (stripe_of(cells[i]) & (owners - 1)) - first < taken ? cells[i] : 0;
}

/* Lists the places of the points that are inside, from 1, and returns how many they are. */
static int list_inside(const bw_stream *stream, const uint32_t *cells, int n,
                       uint32_t *restrict places) {
  uint32_t cell_count = stream->cells;
  for (int i = 0; i < n; i++) places[i] = cells[i] - 1 < cell_count ? (uint32_t)i + 1 : 0;
  return stream->kernels->drop_outside(places, n, (uint32_t)n);
}

/* L2 can wait for more lines at once than the additions themselves would ask for. */
BW_INLINE void prefetch_to_l2(const void *entry) { __builtin_prefetch(entry, 1, 2); }

BW_INLINE void add_listed(double *sums, uint32_t cell_count, bool squared, const uint32_t *cells,
                          const double *weights, const uint32_t *places, int kept) {
  if (cell_count > MOST_CACHED_CELLS)
    for (int k = 0; k < kept; k++) prefetch_to_l2(&sums[cells[places[k] - 1] - 1]);
  for (int k = 0; k < kept; k++) {
    uint32_t i = places[k] - 1;
    sums[cells[i] - 1] += squared ? weights[i] * weights[i] : weights[i];
  }
}

static void add_weights(const bw_stream *stream, const uint32_t *cells, int64_t start, int n) {
  double *sums = stream->table, *squares = stream->squares;
  bw_block buffer;
  const double *weights = bw_read(&stream->weights, start, n, BW_FLOAT64, &buffer);
  if (bw_has_streaks(stream, cells, bw_sample_repeats(cells, n))) {
    bw_add_streaks(stream, sums, squares, cells, weights, start, n);
    return;
  }
  _Alignas(64) uint32_t places[BW_BLOCK];
  int kept = list_inside(stream, cells, n, places);
  add_listed(sums, stream->cells, false, cells, weights, places, kept);
  if (squares) add_listed(squares, stream->cells, true, cells, weights, places, kept);
}

static void add_counts(const bw_stream *stream, uint32_t *cells, int n) {
  int64_t *counts = stream->table;
  int kept = stream->kernels->drop_outside(cells, n, stream->cells);
  if (stream->cells > MOST_CACHED_CELLS)
    for (int i = 0; i < kept; i++) prefetch_to_l2(&counts[cells[i] - 1]);
  for (int i = 0; i < kept; i++) counts[cells[i] - 1]++;
}

/* One pass over the input serves all the owners from `first` up to `end`. */
static void add_own_points(const void *context, int64_t first, int64_t end, int worker) {
  const job *work = context;
  const bw_stream *stream = work->stream;
  uint32_t taken = (uint32_t)(end - first);
  bw_cell_block block;
  for (int64_t start = 0; start < stream->length; start += BW_BLOCK) {
    int n = bw_block_length(start, stream->length);
    bw_locate(stream, start, n, block.cells, first == 0 ? stream->plan->spill : NULL);
    if (taken < work->owners) disown(block.cells, n, (uint32_t)first, taken, work->owners);
    if (stream->plan->weights)
      add_weights(stream, block.cells, start, n);
    else
      add_counts(stream, block.cells, n);
  }
}

/* Owners share only the waits for the table, which are few unless points jump between stripes. */
static bool is_scattered(const bw_stream *stream) {
  bw_cell_block block;
  int points = 0, jumps = 0;
  for (int64_t k = 0; k < SCATTER_SAMPLES; k++) {
    int64_t start = k * (stream->length / SCATTER_SAMPLES);
    int n = bw_block_length(start, stream->length);
    bw_locate(stream, start, n, block.cells, NULL);
    int kept = stream->kernels->drop_outside(block.cells, n, stream->cells);
    for (int i = 1; i < kept; i++)
      jumps += stripe_of(block.cells[i]) != stripe_of(block.cells[i - 1]);
    points += n;
  }
  return jumps > points / 8;
}

static void add_directly(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  int owners = counter->workers > 1 && is_scattered(stream) ? counter->workers : 1;
  bw_split_evenly(owners, add_own_points, &(job){stream, (uint32_t)owners});
}

bw_counter bw_choose_direct(const bw_stream *stream, int workers) {
  int owners = 1;
  if (workers > 1 && stream->cells > MOST_CACHED_CELLS)
    while (owners <= bw_min(bw_min(workers, bw_usable_cpus()), MOST_OWNERS) / 2) owners *= 2;
  return (bw_counter){.add = add_directly, .workers = owners};
}
