/* Counters, gauges and histograms that processes share through a file, and their exposition to
 * Prometheus. A library of its own, called from lua/binwise/metrics/. docs/architecture.md
 * describes the file.
 *
 * A bw_metrics serves one thread at a time. What it hands out is valid until it is closed. */
#pragma once

#include "binwise.h"

#pragma GCC visibility push(default)

enum {
  BW_MOST_WRITERS = 256,
  BW_MOST_LABELS = 16,
  BW_MOST_LABEL_BYTES = 256, /* of a name or a value */
  BW_MOST_KEY_BYTES = BW_MOST_LABELS * (BW_MOST_LABEL_BYTES + 1),
  BW_MOST_HELP_BYTES = 4096,
  BW_MOST_BUCKETS = 16384,
  BW_MOST_DECLARATIONS = 4096,
  /* Those of Prometheus's native histograms. */
  BW_LEAST_NATIVE_SCALE = -4,
  BW_GREATEST_NATIVE_SCALE = 8,
  /* Follows each name or value in a list of labels. UTF-8 never has this byte. */
  BW_LABEL_END = 0xff,
};

typedef struct bw_metrics bw_metrics;
/* A name with one choice of kind, labels and buckets. Another choice is another metric. */
typedef struct bw_metric bw_metric;
/* A metric with a value for each label. The list of those values is the series' key. */
typedef struct bw_series bw_series;

/* Without a path, the metrics are in this process's own memory. `mode` is the file's permissions,
 * and `owner` a user's name or number; -1 and NULL leave them as they are. */
bw_status bw_metrics_open(bw_metrics **out, const char *path, bool read_only, int mode,
                          const char *owner);
void bw_metrics_close(bw_metrics *metrics);
/* The same for all that this process has open on one file. 0 if there is no file. */
size_t bw_metrics_file_id(const bw_metrics *metrics);

/* ---- Declaring ---- */

/* The first four are stored in the file. */
typedef enum {
  BW_CLASSIC_HISTOGRAM,
  BW_COUNTER,
  BW_GAUGE,
  BW_CLASSIC_AND_NATIVE_HISTOGRAM,
  /* Its first bucket is for zeros, and the others are an exponential axis's at `scale`. */
  BW_EXPONENTIAL_HISTOGRAM,
} bw_metric_kind;

/* The caller checks its names, its help and the limits. */
typedef struct {
  bw_metric_kind kind;
  const char *name, *help;
  const char *label_names; /* a list of labels */
  /* Only a histogram has these. There are buckets + 1 edges, and a bucket holds its right edge. */
  const double *edges;
  int32_t buckets, scale;
} bw_declaration;

/* Finds the metric or adds it, and makes it the one that is exposed under its name. If another was
 * exposed until now, this one starts with no series. */
bw_status bw_declare(bw_metric **out, bw_metrics *metrics, const bw_declaration *declaration);

/* ---- Updating. What cannot be recorded is counted as dropped,
 * and each call returns the reason or BW_NOT_DROPPED. That is an int, as LuaJIT boxes an enum. ----
 */

typedef enum {
  BW_BAD_VALUE,
  BW_BAD_LABELS,
  BW_TOO_MANY_SERIES,
  BW_TOO_MANY_WRITERS,
  BW_NO_SPACE,
  BW_DROP_REASONS,
  BW_NOT_DROPPED = BW_DROP_REASONS,
} bw_drop_reason;

/* A metric, with the options of whoever opened its file. */
typedef struct {
  bw_metric *metric;
  int64_t max_series;
  /* A label then loses its control characters, its bytes that are not UTF-8, and whatever is past
   * the limit of its length. Otherwise a label with either of the last two is bad. */
  bool cleans_labels;
} bw_recorder;

/* A histogram observes the value, and a counter or a gauge adds it, unless the value `replaces` a
 * gauge's. A series that is new is added, and only then may this wait for another process. */
int bw_update_by_labels(const bw_recorder *recorder, double value, bool replaces,
                        const bw_value *labels, int label_count);
int bw_drop(bw_metric *metric, bw_drop_reason reason);

/* Where a process updates a series. It holds for as long as the slot has this id, and a shard's
 * part also for only as long as the claim with this token does. */
typedef struct {
  bw_metrics *metrics;
  uint64_t id;
  size_t slot_offset;
  uint64_t token; /* or 0 */
  size_t totals_offset;
  const void *axis; /* a histogram's bw_prepared_axis */
} bw_series_place;

/* Remembers where a series is, and finds it again by its key if it has been removed since. */
typedef struct {
  bw_series_place place; /* whose id is 0 until the first update */
  bw_recorder recorder;
  int32_t key_bytes; /* or -1 if the labels were bad */
  const char *key;
} bw_series_handle;

/* Also adds the series if it can, and counts nothing as dropped. `key` has BW_MOST_KEY_BYTES. The
 * handle points to it, until the caller points the handle to a lasting copy. */
void bw_make_handle(bw_series_handle *out, char *key, const bw_recorder *recorder,
                    const bw_value *labels, int label_count);
int bw_update_by_handle(bw_series_handle *handle, double value, bool replaces);

/* ---- Removing ---- */

/* Removing a series that does not exist does nothing. */
bw_status bw_remove_by_labels(const bw_recorder *recorder, const bw_value *labels, int label_count);
bw_status bw_remove_all_series(bw_metric *metric);

/* ---- Reading ---- */

/* Learns of what other processes have declared. */
bw_status bw_metrics_refresh(bw_metrics *metrics);
/* The metrics that are exposed, and their declarations. `after` is NULL at first, as is the result
 * at the end. */
bw_metric *bw_next_metric(bw_declaration *declaration, const bw_metrics *metrics,
                          const bw_metric *after);
/* The edges that a histogram counts between. With both classic and native buckets, they are more
 * than were declared. */
const double *bw_counted_edges(int32_t *buckets, const bw_metric *metric);

/* What all writers have recorded in one series. It is valid until the next call on the metrics. */
typedef struct {
  const bw_series *series;
  const char *key;
  size_t key_bytes;
  double value;          /* a histogram's is the sum of its observations */
  const int64_t *counts; /* a histogram's, for each bucket and for the values above them */
} bw_sample;

/* Refreshes, and lists the series that exist now for bw_next_sample. */
bw_status bw_list_series(bw_metrics *metrics);
/* Reads the next series, and says whether there was one. The sample starts as zeros. */
bool bw_next_sample(bw_sample *sample, const bw_metric *metric);

/* How many updates have been dropped for that reason, under the metric's name. */
uint64_t bw_metric_dropped(const bw_metric *metric, bw_drop_reason reason);
const char *bw_reason_name(bw_drop_reason reason);

/* All the metrics in one of Prometheus's formats, as a uint8 tensor. */
bw_status bw_expose_text(bw_tensor *out, bw_metrics *metrics);
bw_status bw_expose_protobuf(bw_tensor *out, bw_metrics *metrics);

#pragma GCC visibility pop
