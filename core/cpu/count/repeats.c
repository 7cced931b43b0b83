#include "cpu/count/repeats.h"

int bw_sample_repeats(const uint32_t *cells, int n) {
  if (n <= BW_REPEAT_SAMPLE) return 0;
  int repeats = 0;
  for (int i = 0; i < BW_REPEAT_SAMPLE; i++) repeats += cells[i] == cells[i + 1];
  return repeats;
}

BW_INLINE void add_streaks(const bw_stream *stream, double *table, bool squared,
                           const uint32_t *cells, const double *weights, int64_t start, int n) {
  bw_lookahead ahead[] = {bw_look_ahead(stream->x, start), bw_look_ahead(&stream->weights, start)};
  for (int i = 0; i < n;) {
    uint32_t cell = cells[i];
    bool inside = cell - 1 < stream->cells;
    double sum = inside ? table[cell - 1] : 0;
    do {
      bw_prefetch(ahead[0], i);
      bw_prefetch(ahead[1], i);
      sum += squared ? weights[i] * weights[i] : weights[i];
    } while (++i < n && cells[i] == cell);
    if (inside) table[cell - 1] = sum;
  }
}

void bw_add_streaks(const bw_stream *stream, double *sums, double *squares, const uint32_t *cells,
                    const double *weights, int64_t start, int n) {
  add_streaks(stream, sums, false, cells, weights, start, n);
  if (squares) add_streaks(stream, squares, true, cells, weights, start, n);
}
