/* Prometheus's protobuf format: each family as one message, after its length. Two messages in a row
 * read as one with the fields of both, so a family is packed a series at a time. */
#include "base/memory.h"
#include "metrics/exposition.h"
#include "prometheus.pb-c.h"

enum { MOST_VARINT_BYTES = 10 };

/* ---- Families ---- */

static ProtobufCBinaryData as_bytes(const char *text, size_t length) {
  return (ProtobufCBinaryData){length, (uint8_t *)text};
}

static Prometheus__Label label_of(ProtobufCBinaryData name, ProtobufCBinaryData value) {
  return (Prometheus__Label){PROTOBUF_C_MESSAGE_INIT(&prometheus__label__descriptor), name, value};
}

static ProtobufCBinaryData text_of(const char *text) { return as_bytes(text, strlen(text)); }

static bw_status pack(bw_body *body, const Prometheus__Family *part) {
  BW_TRY(bw_make_room(body, prometheus__family__get_packed_size(part)));
  body->used += prometheus__family__pack(part, (uint8_t *)bw_end_of(body));
  return BW_OK;
}

static bw_status pack_heading(bw_body *body, const char *name, const char *help,
                              Prometheus__Family__Type type) {
  Prometheus__Family heading = PROMETHEUS__FAMILY__INIT;
  heading.has_name = heading.has_help = heading.has_type = true;
  heading.name = text_of(name);
  heading.help = text_of(help);
  heading.type = type;
  return pack(body, &heading);
}

static bw_status pack_series(bw_body *body, Prometheus__Series *series, Prometheus__Label *labels) {
  Prometheus__Label *pointers[BW_MOST_LABELS];
  for (size_t i = 0; i < series->n_labels; i++) pointers[i] = &labels[i];
  Prometheus__Series labelled = *series;
  labelled.labels = pointers;
  Prometheus__Family part = PROMETHEUS__FAMILY__INIT;
  part.n_series = 1;
  part.series = &(Prometheus__Series *){&labelled};
  return pack(body, &part);
}

/* Puts the length of all that follows `start` before it. protobuf-c has no call for that. */
static bw_status delimit(bw_body *body, size_t start) {
  size_t length = body->used - start, bytes = 0;
  uint8_t varint[MOST_VARINT_BYTES];
  for (size_t rest = length; rest > 0; rest >>= 7)
    varint[bytes++] = (uint8_t)(rest > 0x7f ? rest | 0x80 : rest);
  BW_TRY(bw_make_room(body, bytes));
  memmove(body->start + start + bytes, body->start + start, length);
  memcpy(body->start + start, varint, bytes);
  body->used += bytes;
  return BW_OK;
}

/* ---- Histograms ---- */

/* What one series' message points to. Each array has an element for every cell. */
typedef struct {
  int64_t *counts, *deltas;
  Prometheus__Bucket *buckets, **bucket_pointers;
  Prometheus__Span *spans, **span_pointers;
  bool *is_bound;
} arrays;

static bw_status make_arrays(arrays *made, void **memory, const bw_layout *layout) {
  size_t cells = (size_t)layout->buckets + 1;
  BW_TRY(bw_allocate(memory,
                     cells * (2 * sizeof(int64_t) + sizeof(Prometheus__Bucket) +
                              sizeof(Prometheus__Span) + 2 * sizeof(void *) + sizeof(bool)),
                     false));
  made->counts = *memory;
  made->deltas = made->counts + cells;
  made->buckets = (Prometheus__Bucket *)(made->deltas + cells);
  made->bucket_pointers = (Prometheus__Bucket **)(made->buckets + cells);
  made->spans = (Prometheus__Span *)(made->bucket_pointers + cells);
  made->span_pointers = (Prometheus__Span **)(made->spans + cells);
  made->is_bound = (bool *)(made->span_pointers + cells);
  for (int k = 0; k <= layout->buckets; k++) {
    prometheus__bucket__init(made->bucket_pointers[k] = &made->buckets[k]);
    prometheus__span__init(made->span_pointers[k] = &made->spans[k]);
    made->is_bound[k] = k < layout->buckets && bw_is_exposed_bound(layout, k);
  }
  return BW_OK;
}

/* A native histogram has these too, for a scraper that takes protobuf and ignores native buckets.
 */
static void add_classic_buckets(Prometheus__Histogram *histogram, const arrays *room,
                                const bw_layout *layout) {
  histogram->buckets = room->bucket_pointers;
  for (int k = 0; k <= layout->buckets; k++) {
    histogram->count += (uint64_t)room->counts[k];
    if (!room->is_bound[k]) continue;
    Prometheus__Bucket *bucket = histogram->buckets[histogram->n_buckets++];
    bucket->cumulative_count = histogram->count;
    bucket->upper_bound = layout->edges[k + 1];
  }
}

/* Empty buckets are left out. The values above the range go in the bucket after its last. */
static void add_native_buckets(Prometheus__Histogram *histogram, const arrays *room,
                               const bw_layout *layout) {
  histogram->has_schema = histogram->has_zero_threshold = histogram->has_zero_count = true;
  histogram->schema = layout->scale;
  histogram->zero_threshold = layout->edges[1];
  histogram->zero_count = (uint64_t)room->counts[0];
  histogram->spans = room->span_pointers;
  histogram->deltas = room->deltas;
  Prometheus__Span *span = NULL;
  for (int k = 1, last = 0; k <= layout->buckets; k++) {
    if (room->counts[k] == 0) continue;
    if (!span || k > last + 1) {
      span = histogram->spans[histogram->n_spans++];
      span->offset = last ? k - last - 1 : bw_native_index(layout, k);
      span->length = 0;
    }
    span->length++;
    uint64_t before = last ? (uint64_t)room->counts[last] : 0;
    histogram->deltas[histogram->n_deltas++] = (int64_t)((uint64_t)room->counts[k] - before);
    last = k;
  }
}

static bw_status write_series(bw_body *body, const bw_series *series, const arrays *room) {
  const bw_metric *metric = bw_metric_of(&series->entry);
  const bw_layout *layout = metric->layout;
  Prometheus__Histogram histogram = PROMETHEUS__HISTOGRAM__INIT;
  memset(room->counts, 0, ((size_t)layout->buckets + 1) * sizeof *room->counts);
  histogram.sum = bw_add_counts(room->counts, series);
  add_classic_buckets(&histogram, room, layout);
  if (layout->is_exponential) add_native_buckets(&histogram, room, layout);

  Prometheus__Label labels[BW_MOST_LABELS];
  const char *names = metric->label_names, *values = series->entry.key, *name, *value;
  for (int i = 0; i < metric->label_count; i++) {
    size_t name_bytes = bw_take_label(&name, &names), value_bytes = bw_take_label(&value, &values);
    labels[i] = label_of(as_bytes(name, name_bytes), as_bytes(value, value_bytes));
  }
  Prometheus__Series message = PROMETHEUS__SERIES__INIT;
  message.n_labels = (size_t)metric->label_count;
  message.histogram = &histogram;
  return pack_series(body, &message, labels);
}

static bw_status write_histogram(bw_body *body, const bw_metric *metric, const char *help) {
  if (!metric->first_series) return BW_OK; /* some readers refuse a family of none */
  BW_SCRATCH(memory);
  arrays room;
  BW_TRY(make_arrays(&room, &memory, metric->layout));
  size_t start = body->used;
  BW_TRY(pack_heading(body, bw_family_of(metric)->entry.key, help,
                      PROMETHEUS__FAMILY__TYPE__HISTOGRAM));
  for (const bw_series *series = metric->first_series; series; series = series->next)
    BW_TRY(write_series(body, series, &room));
  return delimit(body, start);
}

/* ---- What has been dropped ---- */

static bw_status write_dropped(bw_body *body, const bw_metrics *metrics) {
  size_t start = body->used;
  BW_TRY(pack_heading(body, BW_DROPPED_NAME, BW_DROPPED_HELP, PROMETHEUS__FAMILY__TYPE__COUNTER));
  for (const bw_family *family = metrics->first_family; family; family = family->next) {
    for (int reason = 0; reason < BW_DROP_REASONS; reason++) {
      Prometheus__Label labels[] = {label_of(text_of("metric"), text_of(family->entry.key)),
                                    label_of(text_of("reason"), text_of(bw_reason_name(reason)))};
      Prometheus__Counter counter = PROMETHEUS__COUNTER__INIT;
      counter.value = (double)bw_dropped(metrics, family, reason);
      Prometheus__Series message = PROMETHEUS__SERIES__INIT;
      message.n_labels = 2;
      message.counter = &counter;
      BW_TRY(pack_series(body, &message, labels));
    }
  }
  return delimit(body, start);
}

bw_status bw_expose_protobuf(bw_tensor *out, bw_metrics *metrics) {
  return bw_expose(out, metrics, &(bw_exposition_format){write_histogram, write_dropped});
}
