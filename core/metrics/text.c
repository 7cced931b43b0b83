/* Prometheus's text format, version 0.0.4. Functions that take `at` write there, and return where
 * they have ended. Their callers have made room. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "metrics/digits.h"
#include "metrics/exposition.h"

enum {
  /* A name, its suffix, and each label as name="value", where escapes can double the value. */
  MOST_PREFIX_BYTES = BW_MOST_LABEL_BYTES + 16 + BW_MOST_LABELS * (3 * BW_MOST_LABEL_BYTES + 4),
  /* The rest of any line: a bound, a value and punctuation. */
  MOST_REST_BYTES = 3 * BW_REAL_TEXT_BYTES,
};

/* ---- Words ---- */

static char *put_escaped(char *at, const char *text, size_t bytes, bool is_quoted) {
  for (const char *c = text; c < text + bytes; c++) {
    if (*c == '\\' || *c == '\n' || (*c == '"' && is_quoted)) *at++ = '\\';
    *at++ = (char)(*c == '\n' ? 'n' : *c);
  }
  return at;
}

static char *put_value(char *at, double value) {
  if (!isfinite(value)) return stpcpy(at, isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
  return bw_is_exact_integer(value) ? bw_put_integer(at, (int64_t)value)
                                    : bw_put_shortest(at, value);
}

/* Each is followed by a comma. */
static char *put_labels(char *at, const bw_metric *metric, const bw_sample *sample) {
  const char *names = metric->label_names, *values = sample->key, *label;
  for (int i = 0; i < metric->label_count; i++) {
    size_t bytes = bw_take_label(&label, &names);
    at = stpcpy(bw_put_bytes(at, label, bytes), "=\"");
    bytes = bw_take_label(&label, &values);
    at = stpcpy(put_escaped(at, label, bytes, true), "\",");
  }
  return at;
}

/* ---- Lines ---- */

static bw_status write_heading(bw_body *body, const char *name, const char *help,
                               const char *type) {
  BW_TRY(bw_make_room(body, 2 * strlen(name) + 2 * strlen(help) + MOST_REST_BYTES));
  char *at = stpcpy(stpcpy(stpcpy(bw_end_of(body), "# HELP "), name), " ");
  at = put_escaped(at, help, strlen(help), false);
  at = stpcpy(stpcpy(stpcpy(stpcpy(at, "\n# TYPE "), name), " "), type);
  *at++ = '\n';
  body->used = (size_t)(at - body->start);
  return BW_OK;
}

/* A bucket's line has this between its labels and its count. */
typedef struct {
  char text[BW_REAL_TEXT_BYTES + 8];
  int bytes;
  int last_bucket; /* of those that it counts */
} bound;

static bound bound_at(double edge, int last_bucket) {
  char number[BW_REAL_TEXT_BYTES] = "+Inf";
  if (isfinite(edge)) bw_format_real(number, edge); /* which writes 100000 out, as people do */
  bound made = {.last_bucket = last_bucket};
  made.bytes = snprintf(made.text, sizeof made.text, "le=\"%s\"} ", number);
  return made;
}

/* The start of any line but a bucket's. */
static char *put_line_start(char *at, const char *name, const char *suffix, const char *labels,
                            const char *labels_end) {
  at = stpcpy(stpcpy(at, name), suffix);
  if (labels_end == labels) return stpcpy(at, " ");
  return stpcpy(bw_put_bytes(stpcpy(at, "{"), labels, (size_t)(labels_end - labels - 1)), "} ");
}

/* The count is the last of the running totals, so the two agree whatever writers do meanwhile. */
static bw_status write_series(bw_body *body, const bw_metric *metric, const bw_sample *sample,
                              const bound *bounds, int bound_count) {
  const char *name = bw_family_of(metric)->entry.key;
  char prefix[MOST_PREFIX_BYTES], *labels = stpcpy(stpcpy(prefix, name), "_bucket{");
  char *labels_end = put_labels(labels, metric, sample);
  size_t prefix_bytes = (size_t)(labels_end - prefix);
  BW_TRY(bw_make_room(body, ((size_t)bound_count + 2) * (prefix_bytes + MOST_REST_BYTES)));

  char *at = bw_end_of(body);
  uint64_t total = 0;
  int k = 0;
  for (const bound *le = bounds; le < bounds + bound_count; le++) {
    while (k <= le->last_bucket) total += (uint64_t)sample->counts[k++];
    at = bw_put_bytes(at, prefix, prefix_bytes);
    at = bw_put_integer(bw_put_bytes(at, le->text, (size_t)le->bytes), (int64_t)total);
    *at++ = '\n';
  }
  at = stpcpy(put_value(put_line_start(at, name, "_sum", labels, labels_end), sample->value), "\n");
  at = stpcpy(
      bw_put_integer(put_line_start(at, name, "_count", labels, labels_end), (int64_t)total), "\n");
  body->used = (size_t)(at - body->start);
  return BW_OK;
}

static bw_status write_histogram(bw_body *body, const bw_metric *metric) {
  const bw_metric_buckets *buckets = &metric->buckets;
  BW_SCRATCH(bound_memory);
  BW_TRY(bw_allocate(&bound_memory, ((size_t)buckets->count + 1) * sizeof(bound), false));
  bound *bounds = bound_memory;
  int bound_count = 0;
  for (int k = 0; k < buckets->count; k++)
    if (buckets->is_bound[k]) bounds[bound_count++] = bound_at(buckets->edges[k + 1], k);
  bounds[bound_count++] = bound_at(INFINITY, buckets->count);

  for (bw_sample sample = {0}; bw_next_sample(&sample, metric);)
    BW_TRY(write_series(body, metric, &sample, bounds, bound_count));
  return BW_OK;
}

static bw_status write_values(bw_body *body, const bw_metric *metric) {
  const char *name = bw_family_of(metric)->entry.key;
  for (bw_sample sample = {0}; bw_next_sample(&sample, metric);) {
    char labels[MOST_PREFIX_BYTES], *labels_end = put_labels(labels, metric, &sample);
    BW_TRY(bw_make_room(body, MOST_PREFIX_BYTES + MOST_REST_BYTES));
    char *at = put_line_start(bw_end_of(body), name, "", labels, labels_end);
    body->used = (size_t)(stpcpy(put_value(at, sample.value), "\n") - body->start);
  }
  return BW_OK;
}

static bw_status write_metric(bw_body *body, const bw_metric *metric, const char *help) {
  bool is_histogram = bw_is_histogram(metric->kind);
  const char *type = is_histogram ? "histogram" : metric->kind == BW_GAUGE ? "gauge" : "counter";
  BW_TRY(write_heading(body, bw_family_of(metric)->entry.key, help, type));
  return is_histogram ? write_histogram(body, metric) : write_values(body, metric);
}

static bw_status write_dropped(bw_body *body, const bw_metrics *metrics) {
  BW_TRY(write_heading(body, BW_DROPPED_NAME, BW_DROPPED_HELP, "counter"));
  for (const bw_family *family = metrics->first_family; family; family = family->next) {
    for (int reason = 0; reason < BW_DROP_REASONS; reason++) {
      BW_TRY(bw_make_room(body, sizeof BW_DROPPED_NAME + BW_MOST_LABEL_BYTES + MOST_REST_BYTES));
      body->used += (size_t)sprintf(
          bw_end_of(body), BW_DROPPED_NAME "{metric=\"%s\",reason=\"%s\"} %" PRIu64 "\n",
          family->entry.key, bw_reason_name(reason), bw_dropped(metrics, family, reason));
    }
  }
  return BW_OK;
}

bw_status bw_expose_text(bw_tensor *out, bw_metrics *metrics) {
  return bw_expose(out, metrics, &(bw_exposition_format){write_metric, write_dropped});
}
