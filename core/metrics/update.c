/* Updating a series, which is the hot path. A series that this process knows takes no lock and no
 * allocation. All else goes through prepare_and_update. */
#include <float.h>

#include "hist/hist.h"
#include "metrics/labels.h"
#include "metrics/lookup.h"
#include "metrics/series.h"
#include "metrics/shards.h"
#include "metrics/slots.h"

int bw_drop(bw_metric *metric, bw_drop_reason reason) {
  if (metric->metrics->log.read_only) return reason;
  __atomic_add_fetch(&bw_state_of(metric->metrics, bw_family_of(metric))->dropped[reason], 1,
                     __ATOMIC_RELAXED);
  return reason;
}

/* An infinity or a NaN would stay in a sum for good. */
BW_INLINE bool is_allowed(const bw_metric *metric, double value) {
  return value <= DBL_MAX && value >= (metric->kind == BW_GAUGE ? -DBL_MAX : 0);
}

/* ---- Changing the file ---- */

/* The stores are atomic only so that a reader sees each word whole. */
BW_INLINE void add_to_shard(const bw_metric *metric, const bw_series *series, double value) {
  bw_shard_totals *totals = (bw_shard_totals *)(metric->metrics->log.start + series->own_totals);
  double sum = totals->sum + value;
  if (metric->kind != BW_COUNTER) {
    const bw_prepared_axis *axis = metric->buckets.prepared;
    uint32_t bin = bw_slot(axis, axis->method, BW_FLOAT64, (bw_wide){.real = value});
    int64_t *count = &bw_counts_after(totals)[bin - 1]; /* nothing is below the axis's start, 0 */
    __atomic_store_n(count, (int64_t)((uint64_t)*count + 1), __ATOMIC_RELAXED);
  }
  __atomic_store(&totals->sum, &sum, __ATOMIC_RELAXED);
}

/* False if the series has been removed. */
BW_INLINE bool change_gauge(const bw_metrics *metrics, const bw_series *series, double value,
                            bool replaces) {
  bw_slot_state *state = bw_state_of_slot(metrics, series), seen;
  while ((seen.id = bw_current_id(metrics, series)) == series->id) {
    __atomic_load(&state->value, &seen.value, __ATOMIC_RELAXED);
    bw_slot_state changed = {{seen.id, replaces ? value : seen.value + value}};
    if (changed.both == seen.both) return true; /* which spares the other cores' caches */
    if (__sync_bool_compare_and_swap(&state->both, seen.both, changed.both)) return true;
  }
  return false;
}

/* False if that needs preparing first. */
BW_INLINE bool try_update(const bw_metric *metric, const bw_series *series, double value,
                          bool replaces) {
  const bw_metrics *metrics = metric->metrics;
  if (metric->kind == BW_GAUGE)
    return !metrics->log.read_only && change_gauge(metrics, series, value, replaces);
  if (!series->own_totals || !bw_has_claim(metrics) || bw_current_id(metrics, series) != series->id)
    return false;
  if (metric->kind != BW_COUNTER && !metric->buckets.prepared) return false;
  add_to_shard(metric, series, value);
  return true;
}

/* ---- Preparing ---- */

static bool prepare_axis(bw_metric *metric) {
  if (!bw_is_histogram(metric->kind)) return true;
  metric->buckets.prepared = bw_prepared_for_points(metric->buckets.axis);
  return metric->buckets.prepared;
}

/* If the series is removed after it has been found here, the update counts as made just before. */
__attribute__((cold, noinline)) static int prepare_and_update(bw_series_handle *handle,
                                                              double value, bool replaces) {
  bw_metric *metric = handle->recorder.metric;
  bw_metrics *metrics = metric->metrics;
  if (metrics->log.read_only) return BW_NOT_DROPPED;
  if (!is_allowed(metric, value)) return bw_drop(metric, BW_BAD_VALUE);
  if (handle->key_bytes < 0) return bw_drop(metric, BW_BAD_LABELS);
  if (!prepare_axis(metric)) return bw_drop(metric, BW_NO_SPACE);
  bw_drop_reason reason;
  if (metric->kind != BW_GAUGE && !bw_keep_or_make_claim(&reason, metrics))
    return bw_drop(metric, reason);
  bw_series *series = bw_find_or_add_series(&reason, &handle->recorder, handle->key,
                                            (size_t)handle->key_bytes, replaces ? value : 0);
  if (!series) return bw_drop(metric, reason);
  handle->series = series;
  handle->id = series->id;

  if (metric->kind == BW_GAUGE) {
    change_gauge(metrics, series, value, replaces);
    return BW_NOT_DROPPED;
  }
  if (!series->own_totals && bw_find_own_shard(series) != BW_OK)
    return bw_drop(metric, BW_NO_SPACE);
  if (series->id == handle->id) add_to_shard(metric, series, value);
  return BW_NOT_DROPPED;
}

static bw_series_handle handle_of(char *key, const bw_recorder *recorder, const bw_value *labels,
                                  int label_count) {
  bw_series_handle handle = {.recorder = *recorder, .key_bytes = -1, .key = key};
  if (label_count == recorder->metric->label_count)
    handle.key_bytes = bw_write_key(key, labels, label_count, recorder->cleans_labels);
  return handle;
}

/* ---- By labels, and by a handle ---- */

int bw_update_by_labels(const bw_recorder *recorder, double value, bool replaces,
                        const bw_value *labels, int label_count) {
  const bw_metric *metric = recorder->metric;
  char key[BW_MOST_KEY_BYTES];
  if (is_allowed(metric, value) && label_count == metric->label_count) {
    int key_bytes = bw_write_unchecked_key(key, labels, label_count);
    const bw_series *series =
        key_bytes < 0 ? NULL : bw_look_up_series(metric, BW_SLOT, key, (size_t)key_bytes);
    if (series && try_update(metric, series, value, replaces)) return BW_NOT_DROPPED;
  }
  bw_series_handle handle = handle_of(key, recorder, labels, label_count);
  return prepare_and_update(&handle, value, replaces);
}

void bw_make_handle(bw_series_handle *out, char *key, const bw_recorder *recorder,
                    const bw_value *labels, int label_count) {
  *out = handle_of(key, recorder, labels, label_count);
  if (out->key_bytes < 0) return;
  out->series =
      bw_find_or_add_series(&(bw_drop_reason){0}, recorder, key, (size_t)out->key_bytes, 0);
  if (out->series) out->id = out->series->id;
}

int bw_update_by_handle(bw_series_handle *handle, double value, bool replaces) {
  const bw_metric *metric = handle->recorder.metric;
  const bw_series *series = handle->series;
  bool is_current = series && series->id == handle->id;
  if (is_current && is_allowed(metric, value) && try_update(metric, series, value, replaces))
    return BW_NOT_DROPPED;
  return prepare_and_update(handle, value, replaces);
}
