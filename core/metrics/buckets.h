/* A histogram's buckets, and what each is in Prometheus's classic and native forms. */
#pragma once

#include "metrics/metrics.h"

/* The start of a metric's key in the file. Its list of label names follows the edges. A counter or
 * a gauge has one bucket here, which is not used. */
typedef struct {
  int32_t buckets;
  int16_t is_exponential;
  union {
    int16_t scale; /* if it is exponential */
    int16_t kind;  /* otherwise */
  };
  double edges[];
} bw_layout;

static inline bw_metric_kind bw_kind_of_layout(const bw_layout *layout) {
  return layout->is_exponential ? BW_EXPONENTIAL_HISTOGRAM : (bw_metric_kind)layout->kind;
}

enum { BW_ZERO_BUCKET = INT32_MIN };

/* Each array has count + 1 elements. For all but the edges, the last is for the values above the
 * last edge. */
typedef struct {
  int32_t count;
  double *edges;
  const bw_axis *axis;
  int64_t *counts; /* room to read one series into */

  bool *is_bound; /* whether the bucket's right edge is an `le` bound */

  bool is_native;
  int32_t scale;
  double zero_threshold;
  int32_t *native_indices; /* of the native bucket that holds each, or BW_ZERO_BUCKET */
} bw_metric_buckets;

/* `buckets` starts as zeros, and must be freed even after a failure. */
bw_status bw_make_buckets(bw_metric_buckets *buckets, const bw_layout *layout);
void bw_free_buckets(bw_metric_buckets *buckets);
