#include "metrics/entries.h"

#include "metrics/format1.h"
#include "metrics/labels.h"
#include "metrics/lookup.h"

/* ---- Checking ---- */

static bw_status read_layout(bw_metric *metric, const bw_log *log) {
  const bw_entry *entry = &metric->entry;
  const bw_layout *layout = metric->layout = (const bw_layout *)entry->key;
  BW_REQUIRE_SOUND(log, entry->key_bytes >= sizeof *layout && layout->buckets >= 1 &&
                            layout->buckets <= BW_MOST_BUCKETS);
  BW_REQUIRE_SOUND(log, layout->is_exponential ||
                            (layout->kind >= 0 && layout->kind < BW_EXPONENTIAL_HISTOGRAM));
  metric->kind = bw_kind_of_layout(layout);
  size_t names_start = sizeof *layout + ((size_t)layout->buckets + 1) * sizeof *layout->edges;
  BW_REQUIRE_SOUND(log, names_start <= entry->key_bytes);
  metric->label_names = entry->key + names_start;
  metric->label_count = bw_count_labels(metric->label_names, entry->key_bytes - names_start);
  BW_REQUIRE_SOUND(log, metric->label_count >= 0 &&
                            strlen(metric->label_names) == entry->key_bytes - names_start);
  bw_status status = bw_make_buckets(&metric->buckets, layout);
  BW_REQUIRE_SOUND(log, status != BW_INVALID);
  return status;
}

/* Format 1, which alone lists series, has only these two kinds of metric. */
static bool can_have_listed_series(const bw_metric *metric) {
  return metric->kind == BW_CLASSIC_HISTOGRAM || metric->kind == BW_EXPONENTIAL_HISTOGRAM;
}

static bw_status read_key(bw_entry *entry, const bw_log *log) {
  if (entry->kind == BW_METRIC) return read_layout((bw_metric *)entry, log);
  if (entry->kind == BW_LISTED_SERIES)
    BW_REQUIRE_SOUND(log, can_have_listed_series(bw_metric_of(entry)) &&
                              bw_count_labels(entry->key, entry->key_bytes) ==
                                  bw_metric_of(entry)->label_count);
  else
    BW_REQUIRE_SOUND(log, entry->key_bytes <=
                              (entry->kind == BW_HELP ? BW_MOST_HELP_BYTES : BW_MOST_LABEL_BYTES));
  return BW_OK;
}

static bool has_right_parent(const bw_entry *entry) {
  if (entry->kind == BW_FAMILY) return !entry->parent;
  return entry->parent && entry->parent->kind == (entry->kind == BW_METRIC ? BW_FAMILY : BW_METRIC);
}

/* ---- Adding ---- */

static bw_entry *new_entry(const bw_entry *stored) {
  static const size_t struct_bytes[] = {[BW_FAMILY] = sizeof(bw_family),
                                        [BW_METRIC] = sizeof(bw_metric),
                                        [BW_HELP] = sizeof(bw_entry),
                                        [BW_LISTED_SERIES] = sizeof(bw_series)};
  bw_entry *entry = calloc(1, struct_bytes[stored->kind] + stored->key_bytes + 1);
  if (!entry) return NULL;
  *entry = *stored;
  entry->key = memcpy((char *)entry + struct_bytes[entry->kind], stored->key, stored->key_bytes);
  return entry;
}

static void free_entry(bw_entry *entry) {
  if (entry->kind == BW_METRIC) bw_free_buckets(&((bw_metric *)entry)->buckets);
  free(entry);
}

static bw_status index_entry(bw_metrics *metrics, bw_entry *entry) {
  BW_REQUIRE_SOUND(&metrics->log, !bw_look_up(&metrics->lookup, entry));
  BW_TRY(bw_reserve_lookup(&metrics->lookup));
  bw_entry **entries = bw_grow_by_one(metrics->entries, metrics->entry_count, sizeof(bw_entry *));
  if (!entries) return bw_out_of_memory();
  metrics->entries = entries;
  entries[metrics->entry_count++] = entry;
  entry->number = metrics->entry_count;
  bw_insert_entry(&metrics->lookup, entry);
  return BW_OK;
}

static void link_family(bw_metrics *metrics, bw_family *family, size_t state_offset) {
  family->state_offset = state_offset;
  if (bw_is_hidden(family)) return;
  *(metrics->last_family ? &metrics->last_family->next : &metrics->first_family) = family;
  metrics->last_family = family;
}

bw_status bw_copy_entry(bw_metrics *metrics, const bw_entry *stored, size_t state_offset) {
  BW_REQUIRE_SOUND(&metrics->log, stored->kind < BW_SLOT && has_right_parent(stored));
  bw_entry *entry = new_entry(stored);
  if (!entry) return bw_out_of_memory();
  bw_status status = read_key(entry, &metrics->log);
  if (status == BW_OK) status = index_entry(metrics, entry);
  if (status != BW_OK) {
    free_entry(entry);
    return status;
  }
  if (entry->kind == BW_FAMILY) link_family(metrics, (bw_family *)entry, state_offset);
  if (entry->kind == BW_METRIC) ((bw_metric *)entry)->metrics = metrics;
  if (entry->kind == BW_HELP) metrics->help_count++;
  if (entry->kind == BW_LISTED_SERIES) bw_note_listed_series(metrics, (bw_series *)entry);
  return BW_OK;
}

void bw_free_entries(bw_metrics *metrics) {
  for (uint32_t i = 0; i < metrics->entry_count; i++) free_entry(metrics->entries[i]);
  free(metrics->entries);
}
