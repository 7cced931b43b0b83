/* Histograms that processes share through a file, and their exposition to Prometheus. A library of
 * its own, called from lua/binwise/metrics/. docs/architecture.md describes the file.
 *
 * A bw_metrics serves one thread at a time. What it hands out is valid until it is closed. */
#pragma once

#include "binwise.h"

#pragma GCC visibility push(default)

enum {
  BW_MOST_WRITERS = 256,
  BW_MOST_LABELS = 16,
  BW_MOST_LABEL_BYTES = 256, /* of a name or a value */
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
/* A name with one choice of labels and buckets. Another choice is another metric. */
typedef struct bw_metric bw_metric;
/* A metric with a value for each label. */
typedef struct bw_series bw_series;

/* Without a path, the metrics are in this process's own memory. `mode` is the file's permissions,
 * and `owner` a user's name or number; -1 and NULL leave them as they are. */
bw_status bw_metrics_open(bw_metrics **out, const char *path, bool read_only, int mode,
                          const char *owner);
void bw_metrics_close(bw_metrics *metrics);
/* The same for all that this process has open on one file. 0 if there is no file. */
size_t bw_metrics_file_id(const bw_metrics *metrics);

/* ---- Declaring ---- */

/* The caller checks its names, its help and the limits. */
typedef struct {
  const char *name, *help;
  const char *label_names; /* a list of labels */
  const double *edges;     /* buckets + 1 of them; a bucket holds its right edge */
  int32_t buckets;
  /* Then the first bucket is for zeros, and the others are an exponential axis's at `scale`. */
  bool is_exponential;
  int32_t scale;
} bw_declaration;

/* Finds the metric or adds it, and makes it the one that is exposed under its name. */
bw_status bw_declare(bw_metric **out, bw_metrics *metrics, const bw_declaration *declaration);

/* ---- Observing. None of these can fail: what cannot be placed is counted as dropped. ---- */

typedef enum {
  BW_BAD_VALUE,
  BW_BAD_LABELS,
  BW_TOO_MANY_SERIES,
  BW_TOO_MANY_WRITERS,
  BW_NO_SPACE,
  BW_DROP_REASONS,
} bw_drop_reason;

/* Adds the series if it is new, and only then may wait for another process. NULL if the labels are
 * bad or there is no room, which is not counted. */
bw_series *bw_find_series(bw_metric *metric, const bw_value *labels, int label_count,
                          int64_t max_series);
void bw_observe(bw_series *series, double value);
/* Both of those. */
void bw_observe_by_labels(bw_metric *metric, double value, const bw_value *labels, int label_count,
                          int64_t max_series);
void bw_drop(bw_metric *metric, bw_drop_reason reason);

/* ---- Reading ---- */

/* Learns of what other processes have added. The next four calls see only what has been learnt. */
bw_status bw_metrics_refresh(bw_metrics *metrics);
/* The metrics that are exposed, and their declarations. `after` is NULL at first, as is the result
 * at the end. */
bw_metric *bw_next_metric(bw_declaration *declaration, const bw_metrics *metrics,
                          const bw_metric *after);
/* Likewise. */
bw_series *bw_next_series(const bw_metric *metric, const bw_series *after);
/* Its values, as a list of labels. */
const char *bw_series_labels(size_t *bytes, const bw_series *series);
/* Adds what all writers have counted to `counts`, which has a cell for each bucket and one for the
 * values above them. Returns the sum of the values. */
double bw_add_counts(int64_t *counts, const bw_series *series);

/* How many observations have been dropped for that reason, under the metric's name. */
uint64_t bw_metric_dropped(const bw_metric *metric, bw_drop_reason reason);
const char *bw_reason_name(bw_drop_reason reason);

/* All the metrics in one of Prometheus's formats, as a uint8 tensor. */
bw_status bw_expose_text(bw_tensor *out, bw_metrics *metrics);
bw_status bw_expose_protobuf(bw_tensor *out, bw_metrics *metrics);

#pragma GCC visibility pop
