#include "metrics/series.h"

#include "metrics/directory.h"
#include "metrics/format1.h"
#include "metrics/labels.h"
#include "metrics/lookup.h"
#include "metrics/read.h"
#include "metrics/slots.h"

/* ---- Adding ---- */

/* The limit is on the series that would be exposed with this one, so those of a declaration that
 * has been replaced take no room from its successor. */
static bool has_room(const bw_recorder *recorder) {
  const bw_metric *own = recorder->metric;
  int64_t count = own->slot_count;
  for (bw_family *family = own->metrics->first_family; family; family = family->next) {
    const bw_entry *help =
        family == bw_family_of(own) ? NULL : bw_newest_help(own->metrics, family);
    if (help) count += bw_metric_of(help)->slot_count;
  }
  return count < recorder->max_series && !own->metrics->log.read_only;
}

static bool may_add(const bw_recorder *recorder, const char *key, size_t key_bytes) {
  return !bw_look_up_series(recorder->metric, BW_SLOT, key, key_bytes) && has_room(recorder);
}

static bw_status add_if_allowed(const bw_recorder *recorder, const char *key, size_t key_bytes,
                                double value) {
  bw_metric *metric = recorder->metric;
  BW_TRY(bw_catch_up(metric->metrics));
  if (!may_add(recorder, key, key_bytes)) return BW_OK;
  BW_LOCK_UNTIL_RETURN(metric->metrics);
  return may_add(recorder, key, key_bytes) ? bw_fill_slot(metric, key, key_bytes, value) : BW_OK;
}

bw_series *bw_find_or_add_series(bw_drop_reason *reason, const bw_recorder *recorder,
                                 const char *key, size_t key_bytes, double value) {
  bw_status status = add_if_allowed(recorder, key, key_bytes, value);
  *reason = status == BW_OK ? BW_TOO_MANY_SERIES : BW_NO_SPACE;
  return status == BW_OK ? bw_look_up_series(recorder->metric, BW_SLOT, key, key_bytes) : NULL;
}

/* ---- Removing ---- */

bw_status bw_remove_by_labels(const bw_recorder *recorder, const bw_value *labels,
                              int label_count) {
  bw_metric *metric = recorder->metric;
  char key[BW_MOST_KEY_BYTES];
  int key_bytes = bw_write_key(key, recorder, labels, label_count);
  BW_REQUIRE(key_bytes >= 0,
             "%s takes %d label(s), each a finite number or up to %d bytes of UTF-8",
             bw_family_of(metric)->entry.key, metric->label_count, BW_MOST_LABEL_BYTES);
  BW_LOCK_UNTIL_RETURN(metric->metrics);
  bw_series *listed = bw_look_up_series(metric, BW_LISTED_SERIES, key, (size_t)key_bytes);
  if (listed) BW_TRY(bw_remove_format1_series(listed));
  const bw_series *slot = bw_look_up_series(metric, BW_SLOT, key, (size_t)key_bytes);
  return slot ? bw_empty_slot(metric->metrics, slot) : BW_OK;
}

bw_status bw_remove_all_series(bw_metric *metric) {
  bw_metrics *metrics = metric->metrics;
  BW_LOCK_UNTIL_RETURN(metrics);
  for (bw_series *listed = metric->format1_series; listed; listed = listed->next)
    BW_TRY(bw_remove_format1_series(listed));
  for (uint32_t i = 0; i < metrics->slot_count && metric->slot_count > 0; i++) {
    const bw_series *slot = metrics->slots[i];
    if (slot->place.id && slot->entry.parent == &metric->entry)
      BW_TRY(bw_empty_slot(metrics, slot));
  }
  return BW_OK;
}
