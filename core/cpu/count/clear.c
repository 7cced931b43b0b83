/* Clearing a result, on several threads if it is large. */
#include "cpu/count/strategy.h"

enum { GRAIN = 1 << 17 };

static void clear_piece(const void *table, int64_t start, int64_t end, int worker) {
  memset(bw_address(table, start), 0, (size_t)(end - start) * sizeof(bw_wide));
}

void bw_clear_table(const bw_tensor *table) {
  int64_t cells = bw_numel(table);
  int workers = bw_workers_for(cells / 2); /* clearing is lighter than most work */
  bw_parallel(workers, cells, workers > 1 ? GRAIN : cells, clear_piece, table);
}
