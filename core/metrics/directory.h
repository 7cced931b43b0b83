/* The directory, which says what the cells in the log are of. Its entries form a tree:
 *
 *   a family, whose key is a name
 *     a metric, whose key is its buckets and label names
 *       a help text
 *       a series, whose key is its label values
 *
 * An entry is never changed or removed, and no two have the same parent, kind and key. So declaring
 * the same things again adds nothing. Each bw_metrics keeps a copy of the entries that it has read.
 */
#pragma once

#include "axis/prepared.h"
#include "metrics/log.h"

typedef enum { BW_FAMILY, BW_METRIC, BW_HELP, BW_SERIES, BW_ENTRY_KINDS } bw_entry_kind;

/* The first member of each kind's own struct. */
typedef struct bw_entry {
  bw_entry_kind kind;
  uint32_t number; /* from 1, in the order of the file */
  struct bw_entry *parent;
  const char *key; /* a NUL follows it */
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

/* The start of a metric's key. Its list of label names follows the edges. */
typedef struct {
  int32_t buckets;
  int16_t is_exponential, scale;
  double edges[];
} bw_layout;

struct bw_metric {
  bw_entry entry;
  bw_metrics *metrics;
  const bw_layout *layout;
  const char *label_names;
  int label_count;
  const bw_axis *axis;
  bw_series *first_series, *last_series;
  int64_t series_count;
};

/* A record of cells. Only its writer changes it, a whole word at a time. */
typedef struct {
  bw_record record;
  double sum;
  int64_t counts[]; /* for each bucket, and for the values above them */
} bw_writer_cells;

struct bw_series {
  bw_entry entry;
  bw_series *next;
  /* The line at which each writer's cells start, in the order of the log. */
  uint32_t *lines;
  int writers;

  /* All that observing needs. The offset holds for as long as the claim with this token does. */
  bw_metrics *metrics;
  const bw_prepared_axis *axis;
  size_t own_offset;
  uint64_t token;
};

struct bw_metrics {
  bw_log log;
  bw_claim claim;
  int64_t next_claim_ms; /* after finding no writer free */

  bw_entry **entries; /* by number - 1 */
  bw_entry **table;   /* the same, by hash */
  uint32_t entry_count, entry_room, help_count;
  bw_family *first_family, *last_family;

  /* The directory's last record: its offset, its size, and how much of it has been read. */
  size_t part, part_bytes, part_read;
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

static inline uint16_t bw_lines_of_cells(const bw_metric *metric) {
  return bw_lines_for(sizeof(bw_writer_cells) +
                      ((size_t)metric->layout->buckets + 1) * sizeof(int64_t));
}

/* Reads what has been added to the log and the directory. It takes no lock. */
bw_status bw_catch_up(bw_metrics *metrics);

/* Says whether one more entry like `wanted` is allowed. */
typedef bool bw_entry_limit(const bw_metrics *metrics, const bw_entry *wanted, int64_t most);

/* Finds the entry with the kind, parent and key of `wanted`. If there is none it takes the lock and
 * adds one, or gives NULL if `allows` does not. */
bw_status bw_find_or_add_entry(bw_entry **out, bw_metrics *metrics, const bw_entry *wanted,
                               bw_entry_limit *allows, int64_t most);
