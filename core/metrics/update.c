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
BW_INLINE bool is_allowed(double value, bool is_gauge) {
  return value <= DBL_MAX && value >= (is_gauge ? -DBL_MAX : 0);
}

/* ---- Changing the file ---- */

/* The stores are atomic only so that a reader sees each word whole. */
BW_INLINE void add_to_shard(const bw_series_place *place, double value) {
  bw_shard_totals *totals = (bw_shard_totals *)(place->metrics->log.start + place->totals_offset);
  const bw_prepared_axis *axis = place->axis;
  double sum = totals->sum + value;
  if (axis) {
    uint32_t bin = bw_slot(axis, axis->method, BW_FLOAT64, (bw_wide){.real = value});
    int64_t *count = &bw_counts_after(totals)[bin - 1]; /* nothing is below the axis's start, 0 */
    __atomic_store_n(count, (int64_t)((uint64_t)*count + 1), __ATOMIC_RELAXED);
  }
  __atomic_store(&totals->sum, &sum, __ATOMIC_RELAXED);
}

/* False if the series has been removed. */
BW_INLINE bool change_gauge(const bw_series_place *place, double value, bool replaces) {
  bw_slot_state *state = bw_state_of_slot(place), seen;
  while ((seen.id = bw_current_id(place)) == place->id) {
    __atomic_load(&state->value, &seen.value, __ATOMIC_RELAXED);
    bw_slot_state changed = {{seen.id, replaces ? value : seen.value + value}};
    if (changed.both == seen.both) return true; /* which spares the other cores' caches */
    if (__sync_bool_compare_and_swap(&state->both, seen.both, changed.both)) return true;
  }
  return false;
}

/* False if that needs preparing first, or the value must be dropped. */
BW_INLINE bool try_update(const bw_metric *metric, const bw_series_place *place, double value,
                          bool replaces) {
  const bw_metrics *metrics = place->metrics;
  bool has_shard = place->token == metrics->claim.token && bw_has_claim(metrics) &&
                   bw_current_id(place) == place->id;
  if (__builtin_expect(has_shard && is_allowed(value, false), true)) {
    add_to_shard(place, value);
    return true;
  }
  return metric->kind == BW_GAUGE && place->id && !metrics->log.read_only &&
         is_allowed(value, true) && change_gauge(place, value, replaces);
}

/* ---- Preparing ---- */

/* If the series is removed after it has been found here, the update counts as made just before. */
__attribute__((cold, noinline)) static int prepare_and_update(bw_series_handle *handle,
                                                              double value, bool replaces) {
  bw_metric *metric = handle->recorder.metric;
  bool is_gauge = metric->kind == BW_GAUGE;
  if (metric->metrics->log.read_only) return BW_NOT_DROPPED;
  if (!is_allowed(value, is_gauge)) return bw_drop(metric, BW_BAD_VALUE);
  if (handle->key_bytes < 0) return bw_drop(metric, BW_BAD_LABELS);
  bw_drop_reason reason;
  if (!is_gauge && !bw_keep_or_make_claim(&reason, metric->metrics)) return bw_drop(metric, reason);
  bw_series *series = bw_find_or_add_series(&reason, &handle->recorder, handle->key,
                                            (size_t)handle->key_bytes, replaces ? value : 0);
  if (!series) return bw_drop(metric, reason);
  uint64_t id = series->place.id;
  if (!is_gauge && bw_find_own_shard(series) != BW_OK) return bw_drop(metric, BW_NO_SPACE);
  if (series->place.id != id) return BW_NOT_DROPPED;

  handle->place = series->place;
  if (is_gauge)
    change_gauge(&handle->place, value, replaces);
  else
    add_to_shard(&handle->place, value);
  return BW_NOT_DROPPED;
}

static bw_series_handle handle_of(char *key, const bw_recorder *recorder, const bw_value *labels,
                                  int label_count) {
  return (bw_series_handle){.place.metrics = recorder->metric->metrics,
                            .recorder = *recorder,
                            .key_bytes = bw_write_key(key, recorder, labels, label_count),
                            .key = key};
}

/* ---- By labels, and by a handle ---- */

int bw_update_by_labels(const bw_recorder *recorder, double value, bool replaces,
                        const bw_value *labels, int label_count) {
  const bw_metric *metric = recorder->metric;
  char key[BW_MOST_KEY_BYTES];
  if (label_count == metric->label_count) {
    int key_bytes = bw_write_unchecked_key(key, labels, label_count);
    const bw_series *series =
        key_bytes < 0 ? NULL : bw_look_up_series(metric, BW_SLOT, key, (size_t)key_bytes);
    if (series && try_update(metric, &series->place, value, replaces)) return BW_NOT_DROPPED;
  }
  bw_series_handle handle = handle_of(key, recorder, labels, label_count);
  return prepare_and_update(&handle, value, replaces);
}

void bw_make_handle(bw_series_handle *out, char *key, const bw_recorder *recorder,
                    const bw_value *labels, int label_count) {
  *out = handle_of(key, recorder, labels, label_count);
  if (out->key_bytes >= 0)
    bw_find_or_add_series(&(bw_drop_reason){0}, recorder, key, (size_t)out->key_bytes, 0);
}

int bw_update_by_handle(bw_series_handle *handle, double value, bool replaces) {
  if (try_update(handle->recorder.metric, &handle->place, value, replaces)) return BW_NOT_DROPPED;
  return prepare_and_update(handle, value, replaces);
}
