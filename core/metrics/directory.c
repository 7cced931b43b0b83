/* The directory in the file. It is in parts, each a record of the log, and grows only in the last.
 * Whoever has the lock writes an entry and then publishes it, so readers need no lock, and what a
 * killed process had half written is written over. */
#include "metrics/directory.h"

#include "io/io_error.h"
#include "metrics/entries.h"
#include "metrics/format1.h"
#include "metrics/lookup.h"
#include "metrics/shards.h"
#include "metrics/slots.h"

enum { LEAST_PART_BYTES = 1 << 14 };

typedef struct {
  bw_record record;
  uint64_t published; /* the bytes of the entries that follow */
} part_head;

/* A family's state comes next, then the key, and then zeros up to a whole word. */
typedef struct {
  uint32_t kind, parent; /* the parent's number, or 0 */
  uint64_t key_bytes;
} entry_head;

static size_t key_start(uint32_t kind) {
  return sizeof(entry_head) + (kind == BW_FAMILY ? sizeof(bw_family_state) : 0);
}

static size_t entry_bytes(entry_head head) {
  return key_start(head.kind) + (head.key_bytes + 7) / 8 * 8;
}

static part_head *last_part(const bw_metrics *metrics) {
  return (part_head *)(metrics->log.start + metrics->part);
}

static size_t next_entry_offset(const bw_metrics *metrics) {
  return metrics->part + sizeof(part_head) + metrics->part_read;
}

/* ---- Reading ---- */

static bw_status read_entry(bw_metrics *metrics, size_t unread) {
  const bw_log *log = &metrics->log;
  size_t offset = next_entry_offset(metrics);
  entry_head head;
  BW_REQUIRE_SOUND(log, unread >= sizeof head);
  memcpy(&head, log->start + offset, sizeof head);
  BW_REQUIRE_SOUND(log, head.key_bytes <= unread && entry_bytes(head) <= unread);
  bw_entry stored = {.kind = head.kind,
                     .parent = bw_numbered_entry(metrics, head.parent),
                     .key = log->start + offset + key_start(head.kind),
                     .key_bytes = head.key_bytes};
  BW_TRY(bw_copy_entry(metrics, &stored, offset + sizeof head));
  metrics->part_read += entry_bytes(head);
  return BW_OK;
}

static bw_status read_entries(bw_metrics *metrics) {
  if (!metrics->part) return BW_OK;
  uint64_t published = __atomic_load_n(&last_part(metrics)->published, __ATOMIC_ACQUIRE);
  BW_REQUIRE_SOUND(&metrics->log, published <= metrics->part_bytes);
  while (metrics->part_read < published)
    BW_TRY(read_entry(metrics, published - metrics->part_read));
  return BW_OK;
}

static bw_status note_record(bw_metrics *metrics, bw_record record) {
  if (record.writer == BW_DIRECTORY_PART) {
    metrics->part = metrics->log.end;
    metrics->part_bytes = bw_record_bytes(record) - sizeof(part_head);
    metrics->part_read = 0;
    return BW_OK;
  }
  BW_TRY(bw_check_record(metrics, record));
  bool is_slot = bw_kind_of_record(metrics, record) == BW_SLOT_RECORD;
  return is_slot ? bw_note_slot(metrics, record) : bw_note_shard(metrics, record);
}

/* In this order, whatever a change or a record refers to has been read before it is. */
bw_status bw_catch_up(bw_metrics *metrics) {
  bw_log *log = &metrics->log;
  uint64_t changes = __atomic_load_n(&bw_header_of(log)->changes, __ATOMIC_ACQUIRE);
  for (;;) {
    bw_record record;
    BW_TRY(bw_peek_record(&record, log));
    BW_TRY(read_entries(metrics));
    if (!record.word) return bw_follow_journal(metrics, changes);
    BW_TRY(note_record(metrics, record));
    log->end += bw_record_bytes(record);
  }
}

/* ---- Locking ---- */

bw_status bw_lock(bw_metrics **locked, bw_metrics *metrics) {
  const bw_log *log = &metrics->log;
  BW_REQUIRE(!log->read_only, "%s was opened with read_only", log->name);
  if (metrics->lock_depth == 0 && log->file && !bw_lock_directory(log->file))
    return bw_io_error("lock", log->name);
  metrics->lock_depth++;
  *locked = metrics;
  return bw_catch_up(metrics);
}

void bw_unlock(bw_metrics **locked) {
  bw_metrics *metrics = *locked;
  if (metrics && --metrics->lock_depth == 0 && metrics->log.file)
    bw_unlock_directory(metrics->log.file);
}

/* ---- Adding ---- */

/* The caller has the lock, and has caught up. */
static bw_status append_entry(bw_metrics *metrics, const bw_entry *entry) {
  entry_head head = {entry->kind, entry->parent ? entry->parent->number : 0, entry->key_bytes};
  size_t bytes = entry_bytes(head);
  while (bytes > metrics->part_bytes - metrics->part_read) {
    size_t needed = sizeof(part_head) + bytes;
    uint16_t lines = bw_lines_for(needed > LEAST_PART_BYTES ? needed : LEAST_PART_BYTES);
    BW_TRY(bw_offer_record(&metrics->log, (bw_record){{0, BW_DIRECTORY_PART, lines}}));
    BW_TRY(bw_catch_up(metrics));
  }
  char *place = memset(metrics->log.start + next_entry_offset(metrics), 0, bytes);
  memcpy(place, &head, sizeof head);
  memcpy(place + key_start(head.kind), entry->key, entry->key_bytes);
  __atomic_store_n(&last_part(metrics)->published, metrics->part_read + bytes, __ATOMIC_RELEASE);
  return bw_catch_up(metrics);
}

bw_status bw_find_or_add_entry(bw_entry **out, bw_metrics *metrics, const bw_entry *wanted) {
  *out = bw_look_up(&metrics->lookup, wanted);
  if (*out) return BW_OK;
  BW_LOCK_UNTIL_RETURN(metrics);
  if (!bw_look_up(&metrics->lookup, wanted)) BW_TRY(append_entry(metrics, wanted));
  *out = bw_look_up(&metrics->lookup, wanted);
  BW_REQUIRE_SOUND(&metrics->log, *out);
  return BW_OK;
}
