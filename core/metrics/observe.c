/* Observing: a process claims a writer's number, and adds to that writer's cells without a lock. It
 * goes on from the counts that earlier holders of the number have left. */
#include <time.h>

#include "hist/hist.h"
#include "metrics/directory.h"

/* Trying every writer's lock is too slow to do at each observation. */
enum { MS_BETWEEN_CLAIMS = 10 };

void bw_drop(bw_metric *metric, bw_drop_reason reason) {
  if (metric->metrics->log.read_only) return;
  __atomic_add_fetch(&bw_state_of(metric->metrics, bw_family_of(metric))->dropped[reason], 1,
                     __ATOMIC_RELAXED);
}

/* ---- Claiming ---- */

/* A host that closes a descriptor of the file loses its locks unawares. It finds out here, once
 * another process has taken its number. */
BW_INLINE bool has_claim(const bw_metrics *metrics) {
  const uint64_t *token = &bw_header_of(&metrics->log)->tokens[metrics->claim.writer];
  return __atomic_load_n(token, __ATOMIC_RELAXED) == metrics->claim.token;
}

static int64_t milliseconds(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Says whether it has one, old or new. */
static bool claim(bw_metrics *metrics) {
  if (metrics->claim.token != BW_NO_CLAIM.token && has_claim(metrics)) return true;
  const bw_log *log = &metrics->log;
  if (log->read_only || milliseconds() < metrics->next_claim_ms) return false;
  if (log->file) bw_give_up_writer(log->file, &metrics->claim);
  if (log->file && !bw_claim_writer(log->file, &metrics->claim)) {
    metrics->next_claim_ms = milliseconds() + MS_BETWEEN_CLAIMS;
    return false;
  }
  bw_header_page *header = bw_header_of(log);
  /* Whatever the file holds, this is not the token of a new series, or of no claim. */
  metrics->claim.token = __atomic_fetch_add(&header->claims, 1, __ATOMIC_ACQ_REL) % INT64_MAX + 1;
  __atomic_store_n(&header->tokens[metrics->claim.writer], metrics->claim.token, __ATOMIC_RELEASE);
  return true;
}

/* ---- A writer's cells ---- */

/* 0 if the writer has none. */
static size_t offset_of_cells(const bw_series *series, int writer) {
  for (int i = 0; i < series->writers; i++) {
    size_t offset = (size_t)series->lines[i] * BW_LINE_BYTES;
    if (((const bw_record *)(series->metrics->log.start + offset))->writer == writer) return offset;
  }
  return 0;
}

static bw_status find_own_cells(bw_series *series) {
  bw_metrics *metrics = series->metrics;
  const bw_metric *metric = bw_metric_of(&series->entry);
  series->axis = bw_prepared_for_points(metric->axis);
  if (!series->axis) return BW_OUT_OF_MEMORY;
  bw_record own = {{series->entry.number, metrics->claim.writer, bw_lines_of_cells(metric)}};
  for (;;) {
    BW_TRY(bw_catch_up(metrics));
    series->own_offset = offset_of_cells(series, own.writer);
    if (series->own_offset) break;
    BW_TRY(bw_offer_record(&metrics->log, own));
  }
  series->token = metrics->claim.token;
  return BW_OK;
}

/* The stores are atomic only so that a reader sees each word whole. */
BW_INLINE void add(const bw_series *series, double value) {
  bw_writer_cells *cells = (bw_writer_cells *)(series->metrics->log.start + series->own_offset);
  const bw_prepared_axis *axis = series->axis;
  uint32_t slot = bw_slot(axis, axis->method, BW_FLOAT64, (bw_wide){.real = value});
  int64_t *count = &cells->counts[slot - 1]; /* the axis starts at 0, so nothing is below it */
  double sum = cells->sum + value;
  __atomic_store_n(count, (int64_t)((uint64_t)*count + 1), __ATOMIC_RELAXED);
  __atomic_store(&cells->sum, &sum, __ATOMIC_RELAXED);
}

__attribute__((cold, noinline)) static void prepare_and_add(bw_series *series, double value) {
  bw_metric *metric = bw_metric_of(&series->entry);
  if (!(value >= 0))
    bw_drop(metric, BW_BAD_VALUE);
  else if (!claim(series->metrics))
    bw_drop(metric, BW_TOO_MANY_WRITERS);
  else if (find_own_cells(series) != BW_OK)
    bw_drop(metric, BW_NO_SPACE);
  else
    add(series, value);
}

void bw_observe(bw_series *series, double value) {
  const bw_metrics *metrics = series->metrics;
  if (value >= 0 && series->token == metrics->claim.token && has_claim(metrics))
    add(series, value);
  else
    prepare_and_add(series, value);
}
