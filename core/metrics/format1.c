#include "metrics/format1.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "metrics/directory.h"
#include "metrics/lookup.h"
#include "metrics/slots.h"

/* Nobody can declare a name that starts with two underscores. */
#define HIDDEN_NAME "__records"
/* The keys of the hidden series. The third is followed by the number of an entry. */
#define SLOT_KEY "slot\xff"
#define SHARD_KEY "shard\xff"
#define REMOVED_KEY "removed "

bool bw_is_hidden(const bw_family *family) { return strcmp(family->entry.key, HIDDEN_NAME) == 0; }

/* ---- Record types ---- */

/* A shard of format 1 is a record's first word, a sum, and one count more than there are buckets.
 */
enum { WORDS_BESIDE_BUCKETS = 3, WORDS_PER_LINE = BW_LINE_BYTES / sizeof(int64_t) };

static bw_status find_or_add_hidden_series(bw_series **out, bw_metrics *metrics, uint16_t lines,
                                           const char *key) {
  int32_t buckets = (int32_t)bw_min(lines * WORDS_PER_LINE - WORDS_BESIDE_BUCKETS, BW_MOST_BUCKETS);
  BW_SCRATCH(edges);
  BW_TRY(bw_allocate(&edges, ((size_t)buckets + 1) * sizeof(double), false));
  for (int k = 0; k <= buckets; k++) ((double *)edges)[k] = k;
  bw_declaration declaration = {
      .name = HIDDEN_NAME, .label_names = "type\xff", .edges = edges, .buckets = buckets};
  bw_metric *metric = NULL;
  BW_TRY(bw_find_or_add_metric(&metric, metrics, &declaration));
  bw_entry wanted = {
      .kind = BW_LISTED_SERIES, .parent = &metric->entry, .key = key, .key_bytes = strlen(key)};
  bw_entry *found = NULL;
  BW_TRY(bw_find_or_add_entry(&found, metrics, &wanted));
  *out = (bw_series *)found;
  return BW_OK;
}

bw_status bw_find_or_add_record_type(bw_series **out, bw_metrics *metrics, bw_record_kind kind,
                                     uint16_t lines) {
  return find_or_add_hidden_series(out, metrics, lines,
                                   kind == BW_SLOT_RECORD ? SLOT_KEY : SHARD_KEY);
}

bw_status bw_check_record(const bw_metrics *metrics, bw_record record) {
  const bw_entry *type = bw_numbered_entry(metrics, record.type);
  BW_REQUIRE_SOUND(&metrics->log,
                   type && type->kind == BW_LISTED_SERIES && record.writer < BW_MOST_WRITERS);
  size_t words = (size_t)bw_metric_of(type)->layout->buckets + WORDS_BESIDE_BUCKETS;
  BW_REQUIRE_SOUND(&metrics->log, record.lines == bw_lines_for(words * sizeof(int64_t)));
  return BW_OK;
}

bw_record_kind bw_kind_of_record(const bw_metrics *metrics, bw_record record) {
  return ((const bw_series *)metrics->entries[record.type - 1])->record_kind;
}

/* ---- The series of format 1 ---- */

static void note_hidden_series(const bw_metrics *metrics, bw_series *series) {
  const char *key = series->entry.key;
  series->record_kind = strcmp(key, SLOT_KEY) == 0 ? BW_SLOT_RECORD : BW_SHARD_RECORD;
  if (strncmp(key, REMOVED_KEY, strlen(REMOVED_KEY)) != 0) return;
  bw_entry *removed = bw_numbered_entry(metrics, strtoull(key + strlen(REMOVED_KEY), NULL, 10));
  if (removed && removed->kind == BW_LISTED_SERIES) ((bw_series *)removed)->is_removed = true;
}

void bw_note_listed_series(bw_metrics *metrics, bw_series *series) {
  bw_metric *metric = bw_metric_of(&series->entry);
  if (bw_is_hidden(bw_family_of(metric))) {
    note_hidden_series(metrics, series);
  } else {
    series->record_kind = BW_FORMAT1_SHARD;
    series->next = metric->format1_series;
    metric->format1_series = series;
  }
}

bw_status bw_remove_format1_series(bw_series *series) {
  if (series->is_removed) return BW_OK;
  char key[sizeof REMOVED_KEY + BW_REAL_TEXT_BYTES];
  snprintf(key, sizeof key, REMOVED_KEY "%" PRIu32 "\xff", series->entry.number);
  return find_or_add_hidden_series(&(bw_series *){NULL}, bw_metric_of(&series->entry)->metrics, 1,
                                   key);
}

static bool lacks_slot(const bw_series *series) {
  const bw_entry *entry = &series->entry;
  return entry->kind == BW_LISTED_SERIES && series->record_kind == BW_FORMAT1_SHARD &&
         !series->is_removed &&
         !bw_look_up_series(bw_metric_of(entry), BW_SLOT, entry->key, entry->key_bytes);
}

static bw_status give_slot(bw_metrics *metrics, const bw_series *series) {
  BW_LOCK_UNTIL_RETURN(metrics);
  const bw_entry *entry = &series->entry;
  if (!lacks_slot(series)) return BW_OK; /* another process has been quicker */
  return bw_fill_slot(bw_metric_of(entry), entry->key, entry->key_bytes, 0);
}

bw_status bw_upgrade_file(bw_metrics *metrics) {
  __atomic_store_n(&bw_header_of(&metrics->log)->format, BW_METRICS_FORMAT, __ATOMIC_RELEASE);
  for (uint32_t i = 0; i < metrics->entry_count; i++) {
    const bw_series *series = (const bw_series *)metrics->entries[i];
    if (lacks_slot(series)) BW_TRY(give_slot(metrics, series));
  }
  return BW_OK;
}
