/* The generic loop on several threads, for a table too large to copy. Each thread reads every
 * point, and updates only the stripes of the table that it owns ("owner computes"). So each cell
 * still gets its points in input order, and the threads share the waits for memory. */
#include "cpu/count/strategy.h"

enum { STRIPE_BITS = 9, MOST_OWNERS = 16, SAMPLED_BLOCKS = 4, POINTS_PER_JUMP = 8 };

typedef struct {
  const bw_stream *stream;
  uint32_t owners; /* a power of two */
} job;

static uint32_t stripe_of(uint32_t cell) { return (cell - 1) >> STRIPE_BITS; }

bool bw_is_scattered(const bw_stream *stream) {
  bw_cell_block block;
  int points = 0, jumps = 0;
  for (int64_t k = 0; k < SAMPLED_BLOCKS; k++) {
    int64_t start = k * (stream->length / SAMPLED_BLOCKS);
    int n = bw_block_length(start, stream->length);
    bw_locate(stream, start, n, block.cells, NULL);
    int kept = stream->kernels->drop_outside(block.cells, n, stream->cells);
    for (int i = 1; i < kept; i++)
      jumps += stripe_of(block.cells[i]) != stripe_of(block.cells[i - 1]);
    points += n;
  }
  return jumps > points / POINTS_PER_JUMP;
}

/* Keeps the points whose stripes belong to the `taken` owners from `first`, and marks the others as
 * outside. */
static void keep_own(uint32_t *cells, int n, uint32_t first, uint32_t taken, uint32_t owners) {
  for (int i = 0; i < n; i++)
    cells[i] = (stripe_of(cells[i]) & (owners - 1)) - first < taken ? cells[i] : 0;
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
    if (taken < work->owners) keep_own(block.cells, n, (uint32_t)first, taken, work->owners);
    bw_update_cells(stream, stream->table, block.cells, start, n);
  }
}

static bool serves(const bw_stream *stream) { return true; }

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  int owners = 1;
  while (owners <= bw_min(bw_min(counter->workers, bw_usable_cpus()), MOST_OWNERS) / 2) owners *= 2;
  bw_split_evenly(owners, add_own_points, &(job){stream, (uint32_t)owners});
}

const bw_strategy bw_striped_strategy = {"striped", serves, NULL, add};
