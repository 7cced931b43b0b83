/* Copying a matrix whose rows are contiguous to one whose columns are, or the other way round. It
 * goes a tile at a time, so that each cache line of either is fetched once. */
#include "cpu/cpu.h"

enum { TILE_LINES = 32, TILE_LENGTH = 256, FEWEST_ELEMENTS = 1 << 14 };

/* The last dimension of both is the longer. */
typedef struct {
  bw_tensor out, x;
  int64_t tiles_down;
} job;

static void *element_of(const bw_tensor *t, int64_t row, int64_t column) {
  return bw_address(t, row * t->strides[0] + column * t->strides[1]);
}

static void copy_tiles(const void *context, int64_t tile, int64_t end, int worker) {
  const job *work = context;
  const bw_tensor *out = &work->out, *x = &work->x;
  for (; tile < end; tile++) {
    int64_t first = tile % work->tiles_down * TILE_LINES,
            column = tile / work->tiles_down * TILE_LENGTH;
    for (int64_t row = first; row < bw_min(first + TILE_LINES, x->shape[0]); row++)
      bw_cpu_kernels()->move(bw_size_of(x->dtype), element_of(out, row, column), out->strides[1],
                             element_of(x, row, column), x->strides[1],
                             bw_min(TILE_LENGTH, x->shape[1] - column));
  }
}

bool bw_copy_if_transposed(const bw_tensor *out, const bw_tensor *x) {
  if (x->ndim != 2 || out->ndim != 2 || x->dtype != out->dtype || bw_numel(x) < FEWEST_ELEMENTS)
    return false;
  bool cross =
      (x->strides[0] == 1 && out->strides[1] == 1) || (x->strides[1] == 1 && out->strides[0] == 1);
  if (!cross || x->shape[0] == 1 || x->shape[1] == 1) return false;
  job work = {.out = *out, .x = *x};
  if (x->shape[0] > x->shape[1]) bw_move_dim_last(&work.out, 0), bw_move_dim_last(&work.x, 0);
  work.tiles_down = bw_divide_up(work.x.shape[0], TILE_LINES);
  bw_parallel(bw_workers_for(bw_numel(x)),
              work.tiles_down * bw_divide_up(work.x.shape[1], TILE_LENGTH),
              bw_grain_for(out) / TILE_LINES / TILE_LENGTH, copy_tiles, &work);
  return true;
}
