/* Reading while others write. No lock is taken, so a writer that is killed cannot hold this up. */
#include "metrics/read.h"

#include <math.h>

#include "metrics/directory.h"
#include "metrics/lookup.h"
#include "metrics/shards.h"
#include "metrics/slots.h"

/* ---- Metrics ---- */

bw_status bw_metrics_refresh(bw_metrics *metrics) {
  BW_TRY(bw_check_not_truncated(&metrics->log));
  return bw_catch_up(metrics);
}

const bw_entry *bw_newest_help(const bw_metrics *metrics, bw_family *family) {
  uint64_t number = __atomic_load_n(&bw_state_of(metrics, family)->newest_help, __ATOMIC_ACQUIRE);
  const bw_entry *help = bw_numbered_entry(metrics, number);
  /* One that is too new to have been read leaves the earlier in place. */
  if (help && help->kind == BW_HELP && bw_family_of(bw_metric_of(help)) == family)
    family->help = help;
  return family->help;
}

bw_metric *bw_next_metric(bw_declaration *declaration, const bw_metrics *metrics,
                          const bw_metric *after) {
  bw_family *family = after ? bw_family_of(after)->next : metrics->first_family;
  while (family && !bw_newest_help(metrics, family)) family = family->next;
  if (!family) return NULL;
  bw_metric *metric = bw_metric_of(family->help);
  *declaration = (bw_declaration){.kind = metric->kind,
                                  .name = family->entry.key,
                                  .help = family->help->key,
                                  .label_names = metric->label_names,
                                  .edges = metric->layout->edges,
                                  .buckets = metric->layout->buckets,
                                  .scale = metric->buckets.scale};
  return metric;
}

const double *bw_counted_edges(int32_t *buckets, const bw_metric *metric) {
  *buckets = metric->buckets.count;
  return metric->buckets.edges;
}

/* ---- Listing series. Each list is built from its end, and so is in the order of the file. ---- */

static void list_first(bw_series *series) {
  bw_metric *metric = bw_metric_of(&series->entry);
  series->first_shard = 0;
  series->next_to_read = metric->first_to_read;
  metric->first_to_read = series;
}

static void list_format1_series(const bw_metric *metric) {
  for (bw_series *series = metric->format1_series; series; series = series->next) {
    bw_series *slot =
        bw_look_up_series(metric, BW_SLOT, series->entry.key, series->entry.key_bytes);
    series->read_with = series->is_removed ? NULL : slot ? slot : series;
    if (series->read_with == series) list_first(series);
  }
}

static void list_shard(const bw_metrics *metrics, uint32_t number) {
  bw_shard *shard = &metrics->shards[number - 1];
  bw_series *series = bw_series_of_shard(metrics, shard);
  if (series && series->entry.kind == BW_LISTED_SERIES) series = series->read_with;
  if (!series) return;
  shard->next_of_series = series->first_shard;
  series->first_shard = number;
}

bw_status bw_list_series(bw_metrics *metrics) {
  BW_TRY(bw_metrics_refresh(metrics));
  for (uint32_t i = 0; i < metrics->entry_count; i++) {
    if (metrics->entries[i]->kind != BW_METRIC) continue;
    bw_metric *metric = (bw_metric *)metrics->entries[i];
    metric->first_to_read = NULL;
    list_format1_series(metric);
  }
  for (uint32_t i = metrics->slot_count; i-- > 0;) {
    bw_series *slot = metrics->slots[i];
    slot->listed_id = slot->place.id;
    if (slot->place.id) list_first(slot);
  }
  for (uint32_t number = metrics->shard_count; number > 0; number--) list_shard(metrics, number);
  return BW_OK;
}

/* ---- Samples ---- */

/* Shards are always added in one order, so rounding cannot make a sum go back. */
static double add_up_shards(const bw_metric *metric, const bw_series *series) {
  const bw_metrics *metrics = metric->metrics;
  int length = bw_is_histogram(metric->kind) ? metric->buckets.count + 1 : 0;
  int64_t *counts = memset(metric->buckets.counts, 0, (size_t)length * sizeof *counts);
  double total = 0;
  for (uint32_t number = series->first_shard; number;) {
    const bw_shard *shard = &metrics->shards[number - 1];
    const bw_shard_totals *totals =
        (const bw_shard_totals *)(metrics->log.start + shard->totals_offset);
    const int64_t *own = bw_counts_after(totals);
    for (int k = 0; k < length; k++)
      __builtin_add_overflow(counts[k], __atomic_load_n(&own[k], __ATOMIC_RELAXED), &counts[k]);
    double sum;
    __atomic_load(&totals->sum, &sum, __ATOMIC_RELAXED);
    total += sum;
    number = shard->next_of_series;
  }
  return total;
}

/* False if the series has been removed since it was listed, as its room may be another's by now. */
static bool read_series(double *value, const bw_metric *metric, const bw_series *series) {
  if (series->entry.parent != &metric->entry) return false;
  if (metric->kind == BW_GAUGE)
    __atomic_load(&bw_state_of_slot(&series->place)->value, value, __ATOMIC_RELAXED);
  else
    *value = add_up_shards(metric, series);
  if (isnan(*value)) *value = NAN; /* LuaJIT takes the other NaNs of a damaged file for pointers */
  bw_order_loads();
  return series->entry.kind == BW_LISTED_SERIES ||
         (series->listed_id && bw_current_id(&series->place) == series->listed_id);
}

bool bw_next_sample(bw_sample *sample, const bw_metric *metric) {
  const bw_series *series = sample->series ? sample->series->next_to_read : metric->first_to_read;
  double value = 0;
  while (series && !read_series(&value, metric, series)) series = series->next_to_read;
  if (!series) return false;
  *sample = (bw_sample){.series = series,
                        .key = series->entry.key,
                        .key_bytes = series->entry.key_bytes,
                        .value = value,
                        .counts = metric->buckets.counts};
  return true;
}

/* ---- What has been dropped ---- */

uint64_t bw_metric_dropped(const bw_metric *metric, bw_drop_reason reason) {
  return bw_dropped(metric->metrics, bw_family_of(metric), reason);
}

const char *bw_reason_name(bw_drop_reason reason) {
  static const char *const names[] = {[BW_BAD_VALUE] = "value",
                                      [BW_BAD_LABELS] = "labels",
                                      [BW_TOO_MANY_SERIES] = "series",
                                      [BW_TOO_MANY_WRITERS] = "writers",
                                      [BW_NO_SPACE] = "space"};
  return names[reason];
}
