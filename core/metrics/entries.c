#include "metrics/entries.h"

#include <stdlib.h>

/* A sparse table has few collisions, each of which is a mispredicted branch. */
enum { PLACES_PER_ENTRY = 4, FIRST_ENTRY_ROOM = 256 };

/* ---- Finding ---- */

static uint64_t mix(uint64_t hash, uint64_t word) {
  __uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15;
  return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* It starts from an address, so that those who choose label values cannot choose collisions. */
static uint64_t hash_of(const bw_entry *entry) {
  uint64_t hash = mix((uintptr_t)entry->parent, entry->key_bytes), word = 0;
  size_t i = 0;
  for (; i + sizeof word <= entry->key_bytes; i += sizeof word) {
    memcpy(&word, entry->key + i, sizeof word);
    hash = mix(hash, word);
  }
  for (; i < entry->key_bytes; i++) word = word << 8 | (uint8_t)entry->key[i];
  return mix(hash, word);
}

static bool are_same(const bw_entry *a, const bw_entry *b) {
  return a->parent == b->parent && a->kind == b->kind && a->key_bytes == b->key_bytes &&
         memcmp(a->key, b->key, a->key_bytes) == 0;
}

/* Where the hash table has the entry, or else the free place for it, by linear probing. */
static bw_entry **place_of(const bw_metrics *metrics, const bw_entry *wanted) {
  size_t last = PLACES_PER_ENTRY * (size_t)metrics->entry_room - 1, i = hash_of(wanted) & last;
  while (metrics->table[i] && !are_same(metrics->table[i], wanted)) i = (i + 1) & last;
  return &metrics->table[i];
}

bw_entry *bw_find_entry(const bw_metrics *metrics, const bw_entry *wanted) {
  return metrics->entry_count > 0 ? *place_of(metrics, wanted) : NULL;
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

static void free_entry(bw_entry *entry) {
  if (entry->kind == BW_METRIC) bw_axis_release(((bw_metric *)entry)->axis);
  if (entry->kind == BW_SERIES) free(((bw_series *)entry)->lines);
  free(entry);
}

/* The list and the table are one allocation. */
static bw_status double_room(bw_metrics *metrics) {
  uint32_t room = metrics->entry_room ? 2 * metrics->entry_room : FIRST_ENTRY_ROOM;
  bw_entry **old = metrics->entries,
           **grown = calloc((size_t)room * (1 + PLACES_PER_ENTRY), sizeof(bw_entry *));
  if (!grown) return bw_out_of_memory();
  metrics->entries = grown;
  metrics->table = grown + room;
  metrics->entry_room = room;
  for (uint32_t i = 0; i < metrics->entry_count; i++)
    grown[i] = *place_of(metrics, old[i]) = old[i];
  free(old);
  return BW_OK;
}

static bw_status index_entry(bw_metrics *metrics, bw_entry *entry) {
  if (metrics->entry_count == metrics->entry_room) BW_TRY(double_room(metrics));
  bw_entry **place = place_of(metrics, entry);
  BW_REQUIRE_SOUND(&metrics->log, !*place);
  *place = entry;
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
  if (entry->kind == BW_SERIES) link_series((bw_series *)entry);
  return BW_OK;
}

bw_status bw_note_cells(bw_metrics *metrics, bw_record record) {
  bw_series *series = (bw_series *)bw_numbered_entry(metrics, record.series);
  BW_REQUIRE_SOUND(&metrics->log,
                   series && series->entry.kind == BW_SERIES && record.writer < BW_MOST_WRITERS &&
                       record.lines == bw_lines_of_cells(bw_metric_of(&series->entry)));
  uint32_t *lines = realloc(series->lines, ((size_t)series->writers + 1) * sizeof *lines);
  if (!lines) return bw_out_of_memory();
  lines[series->writers++] = (uint32_t)(metrics->log.end / BW_LINE_BYTES);
  series->lines = lines;
  return BW_OK;
}

void bw_free_entries(bw_metrics *metrics) {
  for (uint32_t i = 0; i < metrics->entry_count; i++) free_entry(metrics->entries[i]);
  free(metrics->entries);
}
