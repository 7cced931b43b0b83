/* Adding straight into the result. With several threads each reads every point and adds only to
 * the stripes of the table that it owns, so each cell still gets its points in input order. */
#include "cpu/count/counter.h"

enum { STRIPE_BITS = 9, MOST_OWNERS = 16, WORTH_SHARING_FROM_CELLS = 1 << 17 };

typedef struct {
  const bw_stream *stream;
  uint32_t owners; /* a power of two */
} job;

/* Packs the table offsets of the points that `owner` adds, and their places in the block. */
BW_INLINE int keep_own(uint32_t *cells, uint16_t *places, int n, uint32_t cell_count,
                       uint32_t owner, uint32_t owners) {
  int kept = 0;
  for (int i = 0; i < n; i++) {
    uint32_t offset = cells[i] - 1;
    cells[kept] = offset;
    if (places) places[kept] = (uint16_t)i;
    kept += (offset < cell_count) & ((offset >> STRIPE_BITS & (owners - 1)) == owner);
  }
  return kept;
}

static void add_weights(const bw_stream *stream, const uint32_t *offsets, const uint16_t *places,
                        int kept, const double *weights) {
  double *sums = stream->table;
  for (int i = 0; i < kept; i++) sums[offsets[i]] += weights[places[i]];
  for (int i = 0; stream->squares && i < kept; i++)
    stream->squares[offsets[i]] += weights[places[i]] * weights[places[i]];
}

static void add_own_points(const void *context, int64_t owner, int64_t next_owner, int worker) {
  const job *work = context;
  const bw_stream *stream = work->stream;
  bw_cell_block block;
  uint16_t places[BW_BLOCK];
  bw_block buffer;
  for (int64_t start = 0; start < stream->length; start += BW_BLOCK) {
    int n = bw_block_length(start, stream->length);
    bw_locate(stream, start, n, block.cells, owner == 0 ? stream->plan->spill : NULL);
    if (stream->plan->weights) {
      int kept = keep_own(block.cells, places, n, stream->cells, (uint32_t)owner, work->owners);
      add_weights(stream, block.cells, places, kept,
                  bw_read(&stream->weights, start, n, BW_FLOAT64, &buffer));
    } else {
      int kept = keep_own(block.cells, NULL, n, stream->cells, (uint32_t)owner, work->owners);
      for (int i = 0; i < kept; i++) ((int64_t *)stream->table)[block.cells[i]]++;
    }
  }
}

static void add_directly(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  job work = {stream, (uint32_t)counter->workers};
  bw_parallel(counter->workers, counter->workers, 1, add_own_points, &work);
}

static void count_alone(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  int64_t *table = stream->table;
  bw_cell_block block;
  for (int64_t start = 0; start < stream->length; start += BW_BLOCK) {
    int n = bw_block_length(start, stream->length);
    bw_locate(stream, start, n, block.cells, stream->plan->spill);
    int kept = stream->kernels->drop_outside(block.cells, n, stream->cells);
    for (int i = 0; i < kept; i++) table[block.cells[i] - 1]++;
  }
}

bw_counter bw_choose_direct(const bw_stream *stream, int workers) {
  int owners = 1;
  if (workers > 1 && stream->cells >= WORTH_SHARING_FROM_CELLS)
    while (owners <= bw_min(bw_min(workers, bw_usable_cpus()), MOST_OWNERS) / 2) owners *= 2;
  bool alone = owners == 1 && !stream->plan->weights;
  return (bw_counter){.add = alone ? count_alone : add_directly, .workers = owners};
}
