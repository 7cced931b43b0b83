/* Choosing a strategy. Each strategy says whether it can serve a stream. This file decides whether
 * it pays, by the tuning numbers of the instruction set. */
#include <stdatomic.h>

#include "cpu/count/fused.h"
#include "cpu/count/private.h"
#include "cpu/count/slices.h"

static const bw_strategy *const STRATEGIES[] = {
    &bw_generic_strategy,     &bw_striped_strategy,       &bw_weighted_strategy,
    &bw_increments_strategy,  &bw_byte_counters_strategy, &bw_patterns_strategy,
    &bw_fused_strategy,       &bw_pairs_strategy,         &bw_popcount_strategy,
    &bw_fused_lines_strategy, &bw_one_stream_strategy,    &bw_profile_strategy,
};

enum { STRATEGY_COUNT = sizeof STRATEGIES / sizeof(void *), LEAST_FUSED_LINES = 4 * BW_PARTS };

static _Atomic(const bw_strategy *) forced, latest;

/* ---- What pays ---- */

static bool stripes_pay(const bw_stream *stream, int workers) {
  return workers > 1 && stream->cells > stream->kernels->tuning.most_cached_cells &&
         bw_is_scattered(stream);
}

static bool fused_lines_pay(const bw_stream *stream) {
  const bw_cpu_tuning *tuning = &stream->kernels->tuning;
  int64_t length = stream->length / stream->lines, cells = stream->plan->axes->bins;
  return stream->row_length >= LEAST_FUSED_LINES && length >= tuning->shortest_fused_line &&
         length <= tuning->longest_fused_line &&
         cells <= bw_min(tuning->most_cells_in_fused_lines, 2 * length);
}

static int64_t point_bytes(const bw_stream *stream) {
  const bw_plan *plan = stream->plan;
  return plan->axis_count * bw_size_of(stream->x->dtype) +
         (plan->weights ? bw_size_of(plan->weights->dtype) : 0);
}

/* The popcount makes a pass over the points for each partition of the cells, and has to merge each
 * partition. */
static bool popcount_pays(const bw_stream *stream, int64_t cells, int64_t points_at_once) {
  const bw_cpu_tuning *tuning = &stream->kernels->tuning;
  return bw_popcount_takes(stream->kernels, cells) &&
         point_bytes(stream) <= tuning->widest_point_for_popcount &&
         points_at_once >= bw_divide_up(cells, BW_PARTITION_CELLS) * tuning->points_per_partition;
}

/* Locating 16-bit ids costs as little as counting their bit patterns, so where they have few cells
 * the popcount is faster than the patterns strategy. */
static bool patterns_pay(const bw_stream *stream) {
  bool has_wide_ids = stream->plan->axes->method == BW_METHOD_IDS && point_bytes(stream) > 1;
  if (has_wide_ids && popcount_pays(stream, stream->cells, BW_BLOCK)) return false;
  return stream->length / stream->lines >=
         bw_pattern_count(stream) * stream->kernels->tuning.points_per_pattern;
}

/* One stream gains only where memory is the limit, which it never is with a look-up table. */
static bool one_stream_pays(const bw_stream *stream) {
  return bw_one_stream_strategy.serves(stream) && stream->plan->axes->method != BW_METHOD_LOOKUP &&
         point_bytes(stream) >= stream->kernels->tuning.narrowest_point_for_one_stream;
}

static bool pairs_pay(const bw_stream *stream, int workers) {
  int64_t width = bw_fused_cells(stream) + 2;
  return bw_min(stream->length, bw_piece_length(stream, workers)) >=
         width * width * stream->kernels->tuning.points_per_pair;
}

/* ---- The choice ---- */

static const bw_strategy *fastest(const bw_stream *stream, int workers) {
  const bw_kernels *kernels = stream->kernels;
  if (!bw_counts_points(stream)) {
    /* Sums of weights round, so whether they are sliced must depend on the stream alone, and never
     * on the threads. */
    if (bw_weighted_strategy.serves(stream) && bw_weighted_slices_pay(stream))
      return one_stream_pays(stream) ? &bw_one_stream_strategy : &bw_weighted_strategy;
    bool is_sliced = bw_count_slices(stream, 1) > 1;
    if (is_sliced && bw_profile_strategy.serves(stream)) return &bw_profile_strategy;
    return !is_sliced && stripes_pay(stream, workers) ? &bw_striped_strategy : &bw_generic_strategy;
  }

  if (bw_patterns_strategy.serves(stream) && patterns_pay(stream)) return &bw_patterns_strategy;
  if (bw_fused_lines_strategy.serves(stream) && fused_lines_pay(stream))
    return &bw_fused_lines_strategy;

  bool is_cached = stream->cells <= kernels->tuning.most_cached_cells;
  if (bw_private_histograms_paid_for(stream, is_cached ? BW_UINT32 : BW_UINT8) < 1)
    return stripes_pay(stream, workers) ? &bw_striped_strategy : &bw_generic_strategy;
  if (!is_cached) return &bw_byte_counters_strategy;

  if (!bw_fused_strategy.serves(stream))
    return popcount_pays(stream, stream->cells, bw_min(stream->length, BW_BLOCK))
               ? &bw_popcount_strategy
               : &bw_increments_strategy;
  if (popcount_pays(stream, bw_fused_cells(stream), stream->length)) return &bw_popcount_strategy;
  if (one_stream_pays(stream)) return &bw_one_stream_strategy;
  return bw_pairs_strategy.serves(stream) && pairs_pay(stream, workers) ? &bw_pairs_strategy
                                                                        : &bw_fused_strategy;
}

bw_counter bw_choose_counter(const bw_stream *stream, int workers, bool may_use_scratch) {
  const bw_strategy *strategy = may_use_scratch ? forced : &bw_generic_strategy;
  if (!strategy || !strategy->serves(stream)) strategy = fastest(stream, workers);
  if (latest != strategy) atomic_store_explicit(&latest, strategy, memory_order_relaxed);

  bw_counter counter = {.strategy = strategy, .workers = workers, .slices = 1};
  if (strategy == &bw_fused_lines_strategy &&
      popcount_pays(stream, stream->plan->axes->bins, stream->length / stream->lines))
    counter.adding = BW_BY_POPCOUNT;
  if (may_use_scratch && strategy->set_up) strategy->set_up(&counter, stream);
  return counter;
}

/* ---- For specs and benchmarks ---- */

static const bw_strategy *numbered(int k) {
  return k >= 0 && k < STRATEGY_COUNT ? STRATEGIES[k] : NULL;
}

const char *bw_strategy_name(int k) { return numbered(k) ? numbered(k)->name : NULL; }

void bw_force_strategy(int k) { forced = numbered(k); }

int bw_latest_strategy(void) {
  int k = STRATEGY_COUNT - 1;
  while (k >= 0 && STRATEGIES[k] != latest) k--;
  return k;
}
