/* What Prometheus's two formats share. */
#pragma once

#include "metrics/labels.h"
#include "metrics/read.h"

#define BW_DROPPED_NAME "binwise_dropped_observations_total"
#define BW_DROPPED_HELP "Observations that are in no metric."

/* The body of a response. */
typedef struct {
  char *start;
  size_t used, room;
} bw_body;

/* Sees to it that `bytes` more can be written at bw_end_of(body). */
bw_status bw_make_room(bw_body *body, size_t bytes);

static inline char *bw_end_of(const bw_body *body) { return body->start + body->used; }

typedef struct {
  bw_status (*write_metric)(bw_body *body, const bw_metric *metric, const char *help);
  bw_status (*write_dropped)(bw_body *body, const bw_metrics *metrics);
} bw_exposition_format;

bw_status bw_expose(bw_tensor *out, bw_metrics *metrics, const bw_exposition_format *format);
