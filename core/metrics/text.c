/* Prometheus's text format, version 0.0.4. Functions that take `at` write there, and return where
 * they have ended. Their callers have made room. */
#include <inttypes.h>
#include <stdio.h>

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

static char *put_sum(char *at, double sum) {
  return isfinite(sum) ? bw_put_shortest(at, sum) : stpcpy(at, isnan(sum) ? "NaN" : "+Inf");
}

/* Each is followed by a comma. */
static char *put_labels(char *at, const bw_series *series) {
  const bw_metric *metric = bw_metric_of(&series->entry);
  const char *names = metric->label_names, *values = series->entry.key, *label;
  for (int i = 0; i < metric->label_count; i++) {
    size_t bytes = bw_take_label(&label, &names);
    at = stpcpy(mempcpy(at, label, bytes), "=\"");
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

/* The start of the line of the sum or the count. */
static char *put_total(char *at, const char *name, const char *suffix, const char *labels,
                       const char *labels_end) {
  at = stpcpy(stpcpy(at, name), suffix);
  if (labels_end == labels) return stpcpy(at, " ");
  return stpcpy(mempcpy(stpcpy(at, "{"), labels, (size_t)(labels_end - labels - 1)), "} ");
}

/* The count is the last of the running totals, so the two agree whatever writers do meanwhile. */
static bw_status write_series(bw_body *body, const bw_series *series, const int64_t *counts,
                              double sum, const bound *bounds, int bound_count) {
  const char *name = bw_family_of(bw_metric_of(&series->entry))->entry.key;
  char prefix[MOST_PREFIX_BYTES], *labels = stpcpy(stpcpy(prefix, name), "_bucket{");
  char *labels_end = put_labels(labels, series);
  size_t prefix_bytes = (size_t)(labels_end - prefix);
  BW_TRY(bw_make_room(body, ((size_t)bound_count + 2) * (prefix_bytes + MOST_REST_BYTES)));

  char *at = bw_end_of(body);
  uint64_t total = 0;
  int k = 0;
  for (const bound *le = bounds; le < bounds + bound_count; le++) {
    while (k <= le->last_bucket) total += (uint64_t)counts[k++];
    at = mempcpy(at, prefix, prefix_bytes);
    at = bw_put_integer(mempcpy(at, le->text, (size_t)le->bytes), (int64_t)total);
    *at++ = '\n';
  }
  at = stpcpy(put_sum(put_total(at, name, "_sum", labels, labels_end), sum), "\n");
  at = stpcpy(bw_put_integer(put_total(at, name, "_count", labels, labels_end), (int64_t)total),
              "\n");
  body->used = (size_t)(at - body->start);
  return BW_OK;
}

static bw_status write_histogram(bw_body *body, const bw_metric *metric, const char *help) {
  const bw_layout *layout = metric->layout;
  size_t cells = (size_t)layout->buckets + 1;
  BW_SCRATCH(counts);
  BW_SCRATCH(bound_memory);
  BW_TRY(bw_allocate(&counts, cells * sizeof(int64_t), false));
  BW_TRY(bw_allocate(&bound_memory, cells * sizeof(bound), false));
  bound *bounds = bound_memory;
  int bound_count = 0;
  for (int k = 0; k < layout->buckets; k++)
    if (bw_is_exposed_bound(layout, k)) bounds[bound_count++] = bound_at(layout->edges[k + 1], k);
  bounds[bound_count++] = bound_at(INFINITY, layout->buckets);

  BW_TRY(write_heading(body, bw_family_of(metric)->entry.key, help, "histogram"));
  for (const bw_series *series = metric->first_series; series; series = series->next) {
    double sum = bw_add_counts(memset(counts, 0, cells * sizeof(int64_t)), series);
    BW_TRY(write_series(body, series, counts, sum, bounds, bound_count));
  }
  return BW_OK;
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
  return bw_expose(out, metrics, &(bw_exposition_format){write_histogram, write_dropped});
}
