/* The second half of counting: adding up cells. There are several strategies for it, each in a file
 * of its own, and choose.c picks one. The generic one serves every axis and every cell. */
#pragma once

#include "cpu/count/stream.h"

typedef struct bw_counter bw_counter;

typedef struct {
  const char *name;
  /* Whether the strategy would give the right result for this stream, however slowly. */
  bool (*serves)(const bw_stream *stream);
  /* Sizes the counter's scratch, and may lower its workers. NULL if it needs no scratch. */
  void (*set_up)(bw_counter *counter, const bw_stream *stream);
  /* Counts the stream. Unless the counter `clears_scratch` itself, `scratch` starts zeroed. If the
   * scratch is `reused`, every entry that can be a cell must be left zeroed too. */
  void (*add)(const bw_counter *counter, const bw_stream *stream, void *scratch);
} bw_strategy;

/* A strategy, set up for streams of one size. It then serves any number of streams no larger. */
struct bw_counter {
  const bw_strategy *strategy;
  int workers;
  bw_adding adding; /* how a fused kernel is to add */
  size_t scratch_bytes;
  bool clears_scratch, reused;

  /* A private histogram is `subhistograms` tables, `subhistogram_length` entries apart. */
  int subhistograms;
  int64_t subhistogram_length, private_bytes;
  int64_t slices; /* how many slices the input is cut into, if the order of adding matters */
};

extern const bw_strategy bw_generic_strategy, bw_striped_strategy, bw_weighted_strategy,
    bw_increments_strategy, bw_byte_counters_strategy, bw_patterns_strategy, bw_fused_strategy,
    bw_pairs_strategy, bw_popcount_strategy, bw_fused_lines_strategy, bw_one_stream_strategy,
    bw_profile_strategy;

/* Without `may_use_scratch` the counter needs no memory. */
bw_counter bw_choose_counter(const bw_stream *stream, int workers, bool may_use_scratch);

/* The next three serve specs and benchmarks, and hold for the whole process. */
/* The name of strategy k, or NULL past the last. */
BW_EXPORT const char *bw_strategy_name(int k);
/* Makes strategy k be used wherever it serves, until this is called with -1. */
BW_EXPORT void bw_force_strategy(int k);
/* The strategy of the latest count. */
BW_EXPORT int bw_latest_strategy(void);

enum { BW_SCRATCH_PER_THREAD = 64 << 20 };

/* The length of a sub-histogram. It has room for the cells and for the points outside, and is
 * padded so that sub-histograms fall in different cache sets. */
static inline int64_t bw_subhistogram_length(uint32_t cells) {
  int64_t length = bw_divide_up((int64_t)cells + 1 + BW_SPARE_CELLS, 16) * 16;
  return length % 256 == 0 ? length + 16 : length;
}

static inline int64_t bw_subhistogram_gap(const bw_counter *counter) {
  return counter->subhistograms > 1 ? counter->subhistogram_length : 0;
}

/* The body of the generic loop: updates `table`, which starts at cell 1, with the n points from
 * `start`. Their `cells` are overwritten. */
void bw_update_cells(const bw_stream *stream, bw_cells table, uint32_t *cells, int64_t start,
                     int n);

/* Whether the stream's points jump about its table, by a sample of them. */
bool bw_is_scattered(const bw_stream *stream);

/* Clears a table of one field, on several threads if it is large. */
void bw_clear_table(const bw_tensor *table);
