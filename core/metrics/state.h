/* What one bw_metrics knows of its file. It holds a checked copy of all that it has read, except
 * for the numbers that writers change. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/inline.h"
#include "metrics/buckets.h"
#include "metrics/log.h"

/* ---- The directory's entries, and slots ---- */

/* The directory has entries of all kinds but the last. */
typedef enum { BW_FAMILY, BW_METRIC, BW_HELP, BW_LISTED_SERIES, BW_SLOT } bw_entry_kind;

/* The first member of each kind's own struct. */
typedef struct bw_entry {
  bw_entry_kind kind;
  uint32_t number; /* entries count from 1 in the order of the file, and slots from 0 */
  struct bw_entry *parent;
  const char *key; /* a NUL follows an entry's */
  size_t key_bytes;
} bw_entry;

/* What a family keeps in the file. All processes change it, atomically. */
typedef struct {
  uint64_t newest_help; /* the number of that entry, whose metric is the one exposed; or 0 */
  uint64_t dropped[BW_DROP_REASONS];
} bw_family_state;

typedef struct bw_family {
  bw_entry entry;
  struct bw_family *next;
  size_t state_offset;
  const bw_entry *help; /* the newest that has been read, or NULL */
} bw_family;

struct bw_metric {
  bw_entry entry;
  bw_metrics *metrics;
  bw_metric_kind kind;
  int label_count;
  const char *label_names;
  const bw_layout *layout;
  bw_metric_buckets buckets; /* a histogram's */
  bw_series *shard_type;     /* the record type of its shards, once that has been needed */

  int64_t slot_count;        /* of those that hold its series */
  bw_series *format1_series; /* a list, which includes those that have been removed */

  bw_series *first_to_read; /* see bw_list_series */
};

/* What a record holds, unless it is a part of the directory. */
typedef enum { BW_FORMAT1_SHARD, BW_SLOT_RECORD, BW_SHARD_RECORD } bw_record_kind;

/* The copy of a slot, or of a series that the directory lists. Shards are numbered from 1. */
struct bw_series {
  bw_entry entry;
  union {
    struct {                 /* a slot's */
      bw_series_place place; /* whose id is 0 while the slot is empty */
      uint32_t own_shard;
      uint8_t size;
      bool is_in_free_list;
    };
    struct {                      /* a listed series' */
      bw_record_kind record_kind; /* of the records that name it as their type */
      uint32_t first_free_shard;  /* of those that are this writer's */
      bool is_removed;
      bw_series *read_with; /* its slot, or itself; or NULL if it has been removed */
    };
  };
  bw_series *next; /* among the free slots, or its metric's series of format 1 */

  /* bw_list_series sets these. */
  uint64_t listed_id;
  bw_series *next_to_read;
  uint32_t first_shard;
};

/* ---- Shards ---- */

/* A record of one writer's totals for one series. */
typedef struct {
  bw_record record;
  size_t totals_offset;
  uint64_t series_id;      /* as it was last read */
  uint32_t next_free;      /* of this writer, and of the same size */
  uint32_t next_of_series; /* bw_list_series sets it */
} bw_shard;

/* ---- The whole ---- */

enum { BW_SLOT_SIZES = 8 };

/* A hash table of entries and slots, by their kind, parent and key. */
typedef struct {
  bw_entry **places;
  size_t place_count, used;
} bw_lookup;

struct bw_metrics {
  bw_log log;
  bw_claim claim;
  int64_t next_claim_ms; /* after finding no writer free */
  int lock_depth;
  bw_lookup lookup;

  bw_entry **entries; /* by number - 1 */
  uint32_t entry_count, help_count;
  bw_family *first_family, *last_family;
  /* The directory's last record: its offset, its size, and how much of it has been read. */
  size_t part, part_bytes, part_read;

  bw_series **slots;
  uint32_t slot_count;
  bw_series *free_slots[BW_SLOT_SIZES], *slot_types[BW_SLOT_SIZES];
  uint64_t changes_read; /* of the journal */

  bw_shard *shards; /* by number - 1 */
  uint32_t shard_count;
};

static inline bw_family *bw_family_of(const bw_metric *metric) {
  return (bw_family *)metric->entry.parent;
}

static inline bw_metric *bw_metric_of(const bw_entry *help_or_series) {
  return (bw_metric *)help_or_series->parent;
}

static inline bw_family_state *bw_state_of(const bw_metrics *metrics, const bw_family *family) {
  return (bw_family_state *)(metrics->log.start + family->state_offset);
}

static inline bool bw_is_histogram(bw_metric_kind kind) {
  return kind != BW_COUNTER && kind != BW_GAUGE;
}

/* NULL if there is none. */
static inline bw_entry *bw_numbered_entry(const bw_metrics *metrics, uint64_t number) {
  return number - 1 < metrics->entry_count ? metrics->entries[number - 1] : NULL;
}

/* Gives the array room for one more element, or returns NULL. Its room is the power of two that is
 * not below its count, so the room need not be stored. */
static inline void *bw_grow_by_one(void *array, size_t count, size_t element_bytes) {
  return count & (count - 1) ? array : realloc(array, (count ? 2 * count : 1) * element_bytes);
}
