#include "metrics/entries.h"

#include <search.h>
#include <stdlib.h>

static bw_status out_of_memory(void) { return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory"); }

/* ---- Finding ---- */

static int compare_sizes(size_t a, size_t b) { return (a > b) - (a < b); }

static int compare_entries(const void *first, const void *second) {
  const bw_entry *a = first, *b = second;
  if (a->parent != b->parent) return compare_sizes((size_t)a->parent, (size_t)b->parent);
  if (a->kind != b->kind) return compare_sizes(a->kind, b->kind);
  if (a->key_bytes != b->key_bytes) return compare_sizes(a->key_bytes, b->key_bytes);
  return memcmp(a->key, b->key, a->key_bytes);
}

bw_entry *bw_find_entry(const bw_metrics *metrics, const bw_entry *wanted) {
  bw_entry **found = tfind(wanted, &metrics->tree, compare_entries);
  return found ? *found : NULL;
}

bw_entry *bw_numbered_entry(const bw_metrics *metrics, uint64_t number) {
  return number - 1 < metrics->entry_count ? metrics->entries[number - 1] : NULL;
}

/* ---- Checking ---- */

/* How many labels a list has, or -1 if it is not one. */
static int count_labels(const char *list, size_t bytes) {
  int count = 0;
  for (const char *end = list + bytes; list < end; count++) {
    const char *stop = memchr(list, BW_LABEL_END, (size_t)(end - list));
    if (!stop || stop - list > BW_MOST_LABEL_BYTES || count == BW_MOST_LABELS) return -1;
    list = stop + 1;
  }
  return count;
}

/* Then the number of each native bucket follows from its edge. */
static bool has_native_buckets(const bw_layout *layout) {
  return layout->buckets >= 2 && layout->edges[1] > 0 && layout->scale >= BW_LEAST_NATIVE_SCALE &&
         layout->scale <= BW_GREATEST_NATIVE_SCALE;
}

static bw_status read_layout(bw_metric *metric, const bw_log *log) {
  const bw_entry *entry = &metric->entry;
  const bw_layout *layout = metric->layout = (const bw_layout *)entry->key;
  BW_REQUIRE_SOUND(log, entry->key_bytes >= sizeof *layout && layout->buckets >= 1 &&
                            layout->buckets <= BW_MOST_BUCKETS);
  size_t names_start = sizeof *layout + ((size_t)layout->buckets + 1) * sizeof *layout->edges;
  BW_REQUIRE_SOUND(log, names_start <= entry->key_bytes);
  metric->label_names = entry->key + names_start;
  metric->label_count = count_labels(metric->label_names, entry->key_bytes - names_start);
  BW_REQUIRE_SOUND(log, metric->label_count >= 0 &&
                            strlen(metric->label_names) == entry->key_bytes - names_start);
  BW_REQUIRE_SOUND(log, layout->edges[0] <= 0 && isfinite(layout->edges[layout->buckets]) &&
                            (!layout->is_exponential || has_native_buckets(layout)));
  bw_status status =
      bw_variable_axis(&metric->axis, layout->edges, layout->buckets, BW_CLOSED_RIGHT);
  BW_REQUIRE_SOUND(log, status != BW_INVALID);
  return status;
}

static bw_status read_key(bw_entry *entry, const bw_log *log) {
  if (entry->kind == BW_METRIC) return read_layout((bw_metric *)entry, log);
  if (entry->kind == BW_SERIES)
    BW_REQUIRE_SOUND(log, count_labels(entry->key, entry->key_bytes) ==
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
                                        [BW_SERIES] = sizeof(bw_series)};
  bw_entry *entry = calloc(1, struct_bytes[stored->kind] + stored->key_bytes + 1);
  if (!entry) return NULL;
  *entry = *stored;
  entry->key = memcpy((char *)entry + struct_bytes[entry->kind], stored->key, stored->key_bytes);
  return entry;
}

static void free_entry(void *freed) {
  bw_entry *entry = freed;
  if (entry->kind == BW_METRIC) bw_axis_release(((bw_metric *)entry)->axis);
  if (entry->kind == BW_SERIES) free(((bw_series *)entry)->lines);
  free(entry);
}

static bw_status index_entry(bw_metrics *metrics, bw_entry *entry) {
  if (metrics->entry_count == metrics->entry_room) {
    uint32_t room = 2 * metrics->entry_room + 64;
    bw_entry **grown = realloc(metrics->entries, room * sizeof(bw_entry *));
    if (!grown) return out_of_memory();
    metrics->entries = grown;
    metrics->entry_room = room;
  }
  bw_entry **found = tsearch(entry, &metrics->tree, compare_entries);
  if (!found) return out_of_memory();
  BW_REQUIRE_SOUND(&metrics->log, *found == entry);
  metrics->entries[metrics->entry_count++] = entry;
  entry->number = metrics->entry_count;
  return BW_OK;
}

static void link_family(bw_metrics *metrics, bw_family *family, size_t state_offset) {
  family->state_offset = state_offset;
  *(metrics->last_family ? &metrics->last_family->next : &metrics->first_family) = family;
  metrics->last_family = family;
}

static void link_series(bw_series *series) {
  bw_metric *metric = bw_metric_of(&series->entry);
  series->metrics = metric->metrics;
  *(metric->last_series ? &metric->last_series->next : &metric->first_series) = series;
  metric->last_series = series;
  metric->series_count++;
}

bw_status bw_copy_entry(bw_metrics *metrics, const bw_entry *stored, size_t state_offset) {
  BW_REQUIRE_SOUND(&metrics->log, stored->kind < BW_ENTRY_KINDS && has_right_parent(stored));
  bw_entry *entry = new_entry(stored);
  if (!entry) return out_of_memory();
  bw_status status = read_key(entry, &metrics->log);
  if (status == BW_OK) status = index_entry(metrics, entry);
  if (status != BW_OK) {
    free_entry(entry);
    return status;
  }
  if (entry->kind == BW_FAMILY) link_family(metrics, (bw_family *)entry, state_offset);
  if (entry->kind == BW_METRIC) ((bw_metric *)entry)->metrics = metrics;
  if (entry->kind == BW_HELP) metrics->help_count++;
  if (entry->kind == BW_SERIES) link_series((bw_series *)entry);
  return BW_OK;
}

bw_status bw_note_cells(bw_metrics *metrics, bw_record record) {
  bw_series *series = (bw_series *)bw_numbered_entry(metrics, record.series);
  BW_REQUIRE_SOUND(&metrics->log,
                   series && series->entry.kind == BW_SERIES && record.writer < BW_MOST_WRITERS &&
                       record.lines == bw_lines_of_cells(bw_metric_of(&series->entry)));
  uint32_t *lines = realloc(series->lines, ((size_t)series->writers + 1) * sizeof *lines);
  if (!lines) return out_of_memory();
  lines[series->writers++] = (uint32_t)(metrics->log.end / BW_LINE_BYTES);
  series->lines = lines;
  return BW_OK;
}

void bw_free_entries(bw_metrics *metrics) {
  tdestroy(metrics->tree, free_entry);
  free(metrics->entries);
}
