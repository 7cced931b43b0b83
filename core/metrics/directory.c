/* The directory in the file. It is in parts, each a record of the log, and grows only in the last.
 * Whoever has the lock writes an entry and then publishes it, so readers need no lock, and what a
 * killed process had half written is written over. */
#include "io/io_error.h"
#include "metrics/entries.h"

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

bw_status bw_catch_up(bw_metrics *metrics) {
  for (bw_log *log = &metrics->log;;) {
    bw_record record;
    BW_TRY(bw_peek_record(&record, log));
    /* In this order, the entries include all that were published before the record was appended. */
    BW_TRY(read_entries(metrics));
    if (!record.word) return BW_OK;
    if (record.writer == BW_DIRECTORY_PART) {
      metrics->part = log->end;
      metrics->part_bytes = bw_record_bytes(record) - sizeof(part_head);
      metrics->part_read = 0;
    } else {
      BW_TRY(bw_note_cells(metrics, record));
    }
    log->end += bw_record_bytes(record);
  }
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

static bw_status add_if_allowed(bw_metrics *metrics, const bw_entry *wanted, bw_entry_limit *allows,
                                int64_t most) {
  BW_TRY(bw_catch_up(metrics));
  if (bw_find_entry(metrics, wanted) || !allows(metrics, wanted, most)) return BW_OK;
  return append_entry(metrics, wanted);
}

bw_status bw_find_or_add_entry(bw_entry **out, bw_metrics *metrics, const bw_entry *wanted,
                               bw_entry_limit *allows, int64_t most) {
  BW_TRY(bw_catch_up(metrics));
  *out = bw_find_entry(metrics, wanted);
  if (*out || !allows(metrics, wanted, most)) return BW_OK;
  bw_shared_file *file = metrics->log.file;
  if (file && !bw_lock_directory(file)) return bw_io_error("lock", metrics->log.name);
  bw_status status = add_if_allowed(metrics, wanted, allows, most);
  if (file) bw_unlock_directory(file);
  *out = bw_find_entry(metrics, wanted);
  return status;
}
