#include "metrics/shards.h"

#include <time.h>

#include "hist/hist.h"
#include "metrics/directory.h"
#include "metrics/format1.h"
#include "metrics/slots.h"

/* Trying every writer's lock is too slow to do at each update. */
enum { MS_BETWEEN_CLAIMS = 10 };

static uint16_t lines_of_shard(const bw_metric *metric) {
  size_t counts = bw_is_histogram(metric->kind) ? (size_t)metric->buckets.count + 1 : 0;
  return bw_lines_for(sizeof(bw_shard_record) + sizeof(bw_shard_totals) + counts * sizeof(int64_t));
}

static bw_shard_record *record_of(const bw_metrics *metrics, const bw_shard *shard) {
  return (bw_shard_record *)(metrics->log.start + shard->totals_offset) - 1;
}

static bw_series *type_of(const bw_metrics *metrics, const bw_shard *shard) {
  return (bw_series *)metrics->entries[shard->record.type - 1];
}

bw_series *bw_series_of_shard(const bw_metrics *metrics, bw_shard *shard) {
  /* A shard keeps its series for as long as that exists, which spares most reads of the file. */
  bw_series *series = bw_series_with_id(metrics, shard->series_id), *type = type_of(metrics, shard);
  if (series) return series;
  if (type->record_kind == BW_FORMAT1_SHARD) return type;
  uint64_t id = __atomic_load_n(&record_of(metrics, shard)->series_id, __ATOMIC_ACQUIRE);
  series = bw_series_with_id(metrics, id);
  /* Only in a damaged file can the sizes differ. */
  if (!series || lines_of_shard(bw_metric_of(&series->entry)) != shard->record.lines) return NULL;
  shard->series_id = id;
  return series;
}

/* ---- This writer's shards ---- */

static bool is_own(const bw_metrics *metrics, const bw_shard *shard) {
  return shard->record.writer == metrics->claim.writer &&
         type_of(metrics, shard)->record_kind == BW_SHARD_RECORD;
}

static void list_as_free(bw_metrics *metrics, uint32_t number) {
  bw_shard *shard = &metrics->shards[number - 1];
  shard->next_free = type_of(metrics, shard)->first_free_shard;
  type_of(metrics, shard)->first_free_shard = number;
}

void bw_free_own_shard(bw_metrics *metrics, bw_series *series) {
  if (series->own_shard) list_as_free(metrics, series->own_shard);
  series->own_shard = 0;
  series->place.token = 0;
}

bw_status bw_note_shard(bw_metrics *metrics, bw_record record) {
  bw_shard *all = bw_grow_by_one(metrics->shards, metrics->shard_count, sizeof *all);
  if (!all) return bw_out_of_memory();
  metrics->shards = all;
  bw_shard *shard = &all[metrics->shard_count++];
  *shard = (bw_shard){.record = record};
  bool is_format1 = type_of(metrics, shard)->record_kind == BW_FORMAT1_SHARD;
  shard->totals_offset = metrics->log.end + (is_format1 ? sizeof record : sizeof(bw_shard_record));
  /* If it is an earlier holder's, take_over_shards is about to put that right. */
  if (is_own(metrics, shard)) list_as_free(metrics, metrics->shard_count);
  return BW_OK;
}

bw_status bw_find_shard_type(bw_metric *metric) {
  if (metric->shard_type) return BW_OK;
  return bw_find_or_add_record_type(&metric->shard_type, metric->metrics, BW_SHARD_RECORD,
                                    lines_of_shard(metric));
}

static bw_status take_free_shard(bw_series *series) {
  bw_metric *metric = bw_metric_of(&series->entry);
  bw_metrics *metrics = metric->metrics;
  uint64_t id = series->place.id;
  BW_TRY(bw_find_shard_type(metric));
  bw_series *type = metric->shard_type;
  bw_record own = {{type->entry.number, metrics->claim.writer, lines_of_shard(metric)}};
  while (!type->first_free_shard) {
    BW_TRY(bw_offer_record(&metrics->log, own));
    BW_TRY(bw_catch_up(metrics));
  }
  if (series->place.id != id) return BW_OK;

  const bw_shard *shard = &metrics->shards[type->first_free_shard - 1];
  series->own_shard = type->first_free_shard;
  type->first_free_shard = shard->next_free;
  bw_shard_record *stored = record_of(metrics, shard);
  bw_order_stores();
  memset(stored + 1, 0, bw_record_bytes(own) - sizeof *stored);
  __atomic_store_n(&stored->series_id, id, __ATOMIC_RELEASE);
  return BW_OK;
}

bw_status bw_find_own_shard(bw_series *series) {
  const bw_metric *metric = bw_metric_of(&series->entry);
  bw_series_place *place = &series->place;
  place->axis = bw_is_histogram(metric->kind) ? bw_prepared_for_points(metric->buckets.axis) : NULL;
  if (bw_is_histogram(metric->kind) && !place->axis) return BW_OUT_OF_MEMORY;
  if (!series->own_shard) BW_TRY(take_free_shard(series));
  if (!series->own_shard) return BW_OK;
  place->totals_offset = place->metrics->shards[series->own_shard - 1].totals_offset;
  place->token = place->metrics->claim.token;
  return BW_OK;
}

/* ---- Claiming ---- */

/* Forgets the shards of the number that this process or its parent held, and finds the new one's.
 */
static bw_status take_over_shards(bw_metrics *metrics) {
  BW_TRY(bw_catch_up(metrics));
  for (uint32_t i = 0; i < metrics->slot_count; i++) bw_free_own_shard(metrics, metrics->slots[i]);
  for (uint32_t i = 0; i < metrics->shard_count; i++)
    type_of(metrics, &metrics->shards[i])->first_free_shard = 0;
  for (uint32_t number = 1; number <= metrics->shard_count; number++) {
    if (!is_own(metrics, &metrics->shards[number - 1])) continue;
    bw_series *series = bw_series_of_shard(metrics, &metrics->shards[number - 1]);
    if (series)
      series->own_shard = number;
    else
      list_as_free(metrics, number);
  }
  return BW_OK;
}

static int64_t milliseconds(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void give_up_claim(bw_metrics *metrics) {
  if (metrics->log.file) bw_give_up_writer(metrics->log.file, &metrics->claim);
  metrics->claim = BW_NO_CLAIM;
}

bool bw_keep_or_make_claim(bw_drop_reason *reason, bw_metrics *metrics) {
  if (metrics->claim.token != BW_NO_CLAIM.token && bw_has_claim(metrics)) return true;
  const bw_log *log = &metrics->log;
  *reason = BW_TOO_MANY_WRITERS;
  if (milliseconds() < metrics->next_claim_ms) return false;
  give_up_claim(metrics);
  if (log->file && !bw_claim_writer(log->file, &metrics->claim)) {
    metrics->next_claim_ms = milliseconds() + MS_BETWEEN_CLAIMS;
    return false;
  }
  bw_header_page *header = bw_header_of(log);
  /* Whatever the file holds, this is not the token of no claim. */
  metrics->claim.token = __atomic_fetch_add(&header->claims, 1, __ATOMIC_ACQ_REL) % INT64_MAX + 1;
  __atomic_store_n(&header->tokens[metrics->claim.writer], metrics->claim.token, __ATOMIC_RELEASE);
  if (take_over_shards(metrics) == BW_OK) return true;
  give_up_claim(metrics);
  *reason = BW_NO_SPACE;
  return false;
}
