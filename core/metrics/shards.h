/* Shards, each of which has one writer's totals for one series of a counter or a histogram. A
 * process claims a writer's number, and adds to that writer's shards without a lock. It goes on
 * from what earlier holders of the number have left.
 *
 * Only its own writer uses a shard again, once its series has been removed. So an update that
 * races with a removal can never land in another series. */
#pragma once

#include "metrics/state.h"

/* A counter has only the sum. A histogram has a count for each bucket, and for the values above. */
typedef struct {
  double sum;
} bw_shard_totals;

static inline int64_t *bw_counts_after(const bw_shard_totals *totals) {
  return (int64_t *)(totals + 1);
}

/* Its totals follow. In format 1 they follow the first word, which names the series. */
typedef struct {
  bw_record record;
  uint64_t series_id;
} bw_shard_record;

/* A host that closes a descriptor of the file loses its locks unawares. It finds out here, once
 * another process has taken its number. */
BW_INLINE bool bw_has_claim(const bw_metrics *metrics) {
  const uint64_t *token = &bw_header_of(&metrics->log)->tokens[metrics->claim.writer];
  return __atomic_load_n(token, __ATOMIC_RELAXED) == metrics->claim.token;
}

/* Keeps the claim to a writer's number, or makes one. Otherwise it gives the reason why not. */
bool bw_keep_or_make_claim(bw_drop_reason *reason, bw_metrics *metrics);

/* Notes that a shard starts at the log's `end`. */
bw_status bw_note_shard(bw_metrics *metrics, bw_record record);
/* The series whose totals the shard holds, as far as has been read, or NULL. */
bw_series *bw_series_of_shard(const bw_metrics *metrics, bw_shard *shard);

/* Sets the metric's `shard_type`. */
bw_status bw_find_shard_type(bw_metric *metric);
/* Completes the series' place with this writer's shard, unless the series turns out to have been
 * removed. */
bw_status bw_find_own_shard(bw_series *series);
void bw_free_own_shard(bw_metrics *metrics, bw_series *series);
