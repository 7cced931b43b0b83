#include "metrics/slots.h"

#include "metrics/directory.h"
#include "metrics/format1.h"
#include "metrics/labels.h"
#include "metrics/lookup.h"
#include "metrics/shards.h"

static bool is_filled(uint64_t id) { return id & BW_ONE_CHANGE; }

static bw_slot_record *record_of(const bw_metrics *metrics, const bw_series *slot) {
  return (bw_slot_record *)(metrics->log.start + slot->place.slot_offset);
}

/* A slot of size s has 2^s lines. */
static size_t room_for_key(int size) {
  return ((size_t)BW_LINE_BYTES << size) - sizeof(bw_slot_record);
}

bw_series *bw_series_with_id(const bw_metrics *metrics, uint64_t id) {
  uint64_t number = id % BW_ONE_CHANGE;
  if (!is_filled(id) || number >= metrics->slot_count) return NULL;
  return metrics->slots[number]->place.id == id ? metrics->slots[number] : NULL;
}

/* ---- This process's copies ---- */

/* A slot stays in the list when it is filled, until take_free_slot passes over it. */
static void list_as_free(bw_metrics *metrics, bw_series *slot) {
  if (slot->is_in_free_list) return;
  slot->is_in_free_list = true;
  slot->next = metrics->free_slots[slot->size];
  metrics->free_slots[slot->size] = slot;
}

static void forget_series(bw_metrics *metrics, bw_series *slot) {
  if (!slot->place.id) return;
  bw_delete_entry(&metrics->lookup, &slot->entry);
  bw_metric_of(&slot->entry)->slot_count--;
  bw_free_own_shard(metrics, slot);
  slot->place.id = 0;
  list_as_free(metrics, slot);
}

bw_status bw_note_slot(bw_metrics *metrics, bw_record record) {
  int size = __builtin_ctz(record.lines);
  BW_REQUIRE_SOUND(&metrics->log, record.lines == 1 << size && size < BW_SLOT_SIZES &&
                                      metrics->slot_count < BW_ONE_CHANGE);
  bw_series **slots = bw_grow_by_one(metrics->slots, metrics->slot_count, sizeof(bw_series *));
  if (!slots) return bw_out_of_memory();
  metrics->slots = slots;
  bw_series *slot = calloc(1, sizeof *slot + room_for_key(size));
  if (!slot) return bw_out_of_memory();
  slot->entry =
      (bw_entry){.kind = BW_SLOT, .number = metrics->slot_count, .key = (char *)(slot + 1)};
  slot->place = (bw_series_place){.metrics = metrics, .slot_offset = metrics->log.end};
  slot->size = (uint8_t)size;
  slots[metrics->slot_count++] = slot;
  list_as_free(metrics, slot);
  return BW_OK;
}

static bw_status remember_series(bw_metrics *metrics, bw_series *slot, uint64_t id) {
  BW_TRY(bw_reserve_lookup(&metrics->lookup));
  /* If another slot had this key, it has been emptied, and the journal will say so later. */
  bw_series *earlier = (bw_series *)bw_look_up(&metrics->lookup, &slot->entry);
  if (earlier) forget_series(metrics, earlier);
  bw_insert_entry(&metrics->lookup, &slot->entry);
  bw_metric_of(&slot->entry)->slot_count++;
  slot->place.id = id;
  return BW_OK;
}

/* A slot that changes meanwhile, or names a metric that has not been read, counts as empty. Such a
 * change is later than the part of the journal that is being followed, so it will be read again. */
static bw_status read_slot(bw_metrics *metrics, bw_series *slot) {
  uint64_t id = bw_current_id(&slot->place);
  if (id == slot->place.id) return BW_OK;
  forget_series(metrics, slot);
  if (!is_filled(id)) return BW_OK;

  const bw_slot_record *stored = record_of(metrics, slot);
  bw_entry *copy = &slot->entry;
  size_t room = room_for_key(slot->size);
  copy->parent = bw_numbered_entry(metrics, __atomic_load_n(&stored->metric, __ATOMIC_RELAXED));
  copy->key_bytes = __atomic_load_n(&stored->key_bytes, __ATOMIC_RELAXED);
  memcpy(slot + 1, stored->key, copy->key_bytes < room ? copy->key_bytes : room);
  bw_order_loads();
  if (bw_current_id(&slot->place) != id || !copy->parent) return BW_OK;

  BW_REQUIRE_SOUND(&metrics->log, id % BW_ONE_CHANGE == copy->number &&
                                      copy->parent->kind == BW_METRIC && copy->key_bytes <= room);
  BW_REQUIRE_SOUND(&metrics->log,
                   bw_count_labels(copy->key, copy->key_bytes) == bw_metric_of(copy)->label_count);
  return remember_series(metrics, slot, id);
}

/* ---- The journal ---- */

/* The journal is a ring, and a change's place in it is written before the change is counted. */
static bool is_still_in_journal(const bw_header_page *header, uint64_t change) {
  bw_order_loads();
  return __atomic_load_n(&header->changes, __ATOMIC_RELAXED) - change < BW_JOURNAL_LENGTH;
}

/* The latest change that was read may not have been made by then, so it is read again. */
bw_status bw_follow_journal(bw_metrics *metrics, uint64_t changes) {
  const bw_header_page *header = bw_header_of(&metrics->log);
  uint64_t change = metrics->changes_read > 0 ? metrics->changes_read - 1 : 0;
  for (; change != changes; change++) {
    uint32_t number =
        __atomic_load_n(&header->journal[change % BW_JOURNAL_LENGTH], __ATOMIC_RELAXED);
    if (change > changes || !is_still_in_journal(header, change)) break;
    BW_REQUIRE_SOUND(&metrics->log, number < metrics->slot_count);
    BW_TRY(read_slot(metrics, metrics->slots[number]));
  }
  for (uint32_t i = 0; change != changes && i < metrics->slot_count; i++)
    BW_TRY(read_slot(metrics, metrics->slots[i]));
  metrics->changes_read = changes;
  return BW_OK;
}

static void announce_change(const bw_metrics *metrics, const bw_series *slot) {
  bw_header_page *header = bw_header_of(&metrics->log);
  uint64_t change = __atomic_load_n(&header->changes, __ATOMIC_RELAXED);
  __atomic_store_n(&header->journal[change % BW_JOURNAL_LENGTH], slot->entry.number,
                   __ATOMIC_RELEASE);
  __atomic_store_n(&header->changes, change + 1, __ATOMIC_RELEASE);
}

/* ---- Changing. The last store makes the change, so a kill leaves it whole or not begun. ---- */

static bw_series *take_free_slot(bw_metrics *metrics, int size) {
  bw_series **first = &metrics->free_slots[size];
  for (; *first && (*first)->place.id; *first = (*first)->next) (*first)->is_in_free_list = false;
  return *first;
}

static bw_status append_slot(bw_metrics *metrics, int size) {
  BW_REQUIRE(metrics->slot_count < BW_ONE_CHANGE, "%s has reached its limit of 2^%d series",
             metrics->log.name, BW_SLOT_NUMBER_BITS);
  uint16_t lines = (uint16_t)(1 << size);
  bw_series **type = &metrics->slot_types[size];
  if (!*type) BW_TRY(bw_find_or_add_record_type(type, metrics, BW_SLOT_RECORD, lines));
  BW_TRY(bw_offer_record(&metrics->log, (bw_record){{(*type)->entry.number, 0, lines}}));
  return bw_catch_up(metrics);
}

bw_status bw_fill_slot(bw_metric *metric, const char *key, size_t key_bytes, double value) {
  bw_metrics *metrics = metric->metrics;
  /* Writers append their shards without the lock, so the type of those must be there already. */
  if (metric->kind != BW_GAUGE) BW_TRY(bw_find_shard_type(metric));
  int size = 0;
  while (room_for_key(size) < key_bytes) size++;
  bw_series *slot;
  while (!(slot = take_free_slot(metrics, size))) BW_TRY(append_slot(metrics, size));

  announce_change(metrics, slot);
  bw_slot_record *stored = record_of(metrics, slot);
  uint64_t changes = bw_current_id(&slot->place) / BW_ONE_CHANGE;
  BW_REQUIRE_SOUND(&metrics->log, changes % 2 == 0);
  bw_order_stores();
  stored->metric = metric->entry.number;
  stored->key_bytes = (uint32_t)key_bytes;
  memcpy(stored->key, key, key_bytes);
  __atomic_store(&stored->state.value, &value, __ATOMIC_RELAXED);
  __atomic_store_n(&stored->state.id, (changes + 1) * BW_ONE_CHANGE + slot->entry.number,
                   __ATOMIC_RELEASE);
  return bw_catch_up(metrics);
}

bw_status bw_empty_slot(bw_metrics *metrics, const bw_series *slot) {
  announce_change(metrics, slot);
  __atomic_store_n(&bw_state_of_slot(&slot->place)->id, slot->place.id + BW_ONE_CHANGE,
                   __ATOMIC_RELEASE);
  return bw_catch_up(metrics);
}
