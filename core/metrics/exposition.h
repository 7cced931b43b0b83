/* What Prometheus's two formats share. */
#pragma once

#include "metrics/read.h"

#define BW_DROPPED_NAME "binwise_dropped_observations_total"
#define BW_DROPPED_HELP "Observations that are in no histogram."

/* Takes the first label off a list that has one, and gives its length. */
static inline size_t bw_take_label(const char **label, const char **list) {
  *label = *list;
  *list = (const char *)rawmemchr(*list, BW_LABEL_END) + 1;
  return (size_t)(*list - *label - 1);
}

/* ---- Buckets ---- */

/* Prometheus's index of bucket k > 0 of an exponential metric. */
int32_t bw_native_index(const bw_layout *layout, int k);
/* Whether the right edge of bucket k is an `le` bound. All are, unless the metric is exponential.
 */
bool bw_is_exposed_bound(const bw_layout *layout, int k);

/* ---- The body of a response ---- */

typedef struct {
  char *start;
  size_t used, room;
} bw_body;

/* Sees to it that `bytes` more can be written at bw_end_of(body). */
bw_status bw_make_room(bw_body *body, size_t bytes);

static inline char *bw_end_of(const bw_body *body) { return body->start + body->used; }

typedef struct {
  bw_status (*write_histogram)(bw_body *body, const bw_metric *metric, const char *help);
  bw_status (*write_dropped)(bw_body *body, const bw_metrics *metrics);
} bw_exposition_format;

bw_status bw_expose(bw_tensor *out, bw_metrics *metrics, const bw_exposition_format *format);
