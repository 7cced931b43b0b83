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

/* What one series' message points to. Each array has an element for every count. */
typedef struct {
  int64_t *deltas;
  Prometheus__Bucket *buckets, **bucket_pointers;
  Prometheus__Span *spans, **span_pointers;
} arrays;

static bw_status make_arrays(arrays *made, void **memory, const bw_metric_buckets *buckets) {
  size_t length = (size_t)buckets->count + 1;
  BW_TRY(bw_allocate(memory,
                     length * (sizeof(int64_t) + sizeof(Prometheus__Bucket) +
                               sizeof(Prometheus__Span) + 2 * sizeof(void *)),
                     false));
  made->deltas = *memory;
  made->buckets = (Prometheus__Bucket *)(made->deltas + length);
  made->bucket_pointers = (Prometheus__Bucket **)(made->buckets + length);
  made->spans = (Prometheus__Span *)(made->bucket_pointers + length);
  made->span_pointers = (Prometheus__Span **)(made->spans + length);
  for (size_t k = 0; k < length; k++) {
    prometheus__bucket__init(made->bucket_pointers[k] = &made->buckets[k]);
    prometheus__span__init(made->span_pointers[k] = &made->spans[k]);
  }
  return BW_OK;
}

/* A native histogram has these too, for a scraper that takes protobuf and ignores native buckets.
 */
static void add_classic_buckets(Prometheus__Histogram *histogram, const arrays *room,
                                const bw_metric_buckets *buckets, const int64_t *counts) {
  histogram->buckets = room->bucket_pointers;
  for (int k = 0; k <= buckets->count; k++) {
    histogram->count += (uint64_t)counts[k];
    if (!buckets->is_bound[k]) continue;
    Prometheus__Bucket *bucket = histogram->buckets[histogram->n_buckets++];
    bucket->cumulative_count = histogram->count;
    bucket->upper_bound = buckets->edges[k + 1];
  }
}

/* Empty buckets are left out, and those that a classic bound has split are joined. */
static void add_native_buckets(Prometheus__Histogram *histogram, const arrays *room,
                               const bw_metric_buckets *buckets, const int64_t *counts) {
  histogram->has_schema = histogram->has_zero_threshold = histogram->has_zero_count = true;
  histogram->schema = buckets->scale;
  histogram->zero_threshold = buckets->zero_threshold;
  histogram->spans = room->span_pointers;
  histogram->deltas = room->deltas;
  Prometheus__Span *span = NULL;
  int32_t last_index = 0;
  uint64_t last_count = 0;
  for (int k = 0; k <= buckets->count;) {
    int32_t index = buckets->native_indices[k];
    uint64_t count = 0;
    while (k <= buckets->count && buckets->native_indices[k] == index)
      count += (uint64_t)counts[k++];
    if (index == BW_ZERO_BUCKET) histogram->zero_count = count;
    if (index == BW_ZERO_BUCKET || count == 0) continue;
    if (!span || index > last_index + 1) {
      int32_t offset = span ? index - last_index - 1 : index;
      span = histogram->spans[histogram->n_spans++];
      span->offset = offset;
      span->length = 0;
    }
    span->length++;
    histogram->deltas[histogram->n_deltas++] = (int64_t)(count - last_count);
    last_index = index;
    last_count = count;
  }
}

/* ---- Metrics ---- */

static bw_status write_series(bw_body *body, const bw_metric *metric, const bw_sample *sample,
                              const arrays *room) {
  Prometheus__Series message = PROMETHEUS__SERIES__INIT;
  Prometheus__Histogram histogram = PROMETHEUS__HISTOGRAM__INIT;
  Prometheus__Number number = PROMETHEUS__NUMBER__INIT;
  histogram.sum = number.value = sample->value;
  if (bw_is_histogram(metric->kind)) {
    const bw_metric_buckets *buckets = &metric->buckets;
    add_classic_buckets(&histogram, room, buckets, sample->counts);
    if (buckets->is_native) add_native_buckets(&histogram, room, buckets, sample->counts);
    message.histogram = &histogram;
  } else {
    *(metric->kind == BW_GAUGE ? &message.gauge : &message.counter) = &number;
  }

  Prometheus__Label labels[BW_MOST_LABELS];
  const char *names = metric->label_names, *values = sample->key, *name, *value;
  for (int i = 0; i < metric->label_count; i++) {
    size_t name_bytes = bw_take_label(&name, &names), value_bytes = bw_take_label(&value, &values);
    labels[i] = label_of(as_bytes(name, name_bytes), as_bytes(value, value_bytes));
  }
  message.n_labels = (size_t)metric->label_count;
  return pack_series(body, &message, labels);
}

static Prometheus__Family__Type type_of(bw_metric_kind kind) {
  if (bw_is_histogram(kind)) return PROMETHEUS__FAMILY__TYPE__HISTOGRAM;
  return kind == BW_GAUGE ? PROMETHEUS__FAMILY__TYPE__GAUGE : PROMETHEUS__FAMILY__TYPE__COUNTER;
}

static bw_status write_metric(bw_body *body, const bw_metric *metric, const char *help) {
  bw_sample sample = {0};
  if (!bw_next_sample(&sample, metric)) return BW_OK; /* some readers refuse a family of none */
  BW_SCRATCH(memory);
  arrays room;
  BW_TRY(make_arrays(&room, &memory, &metric->buckets));
  size_t start = body->used;
  BW_TRY(pack_heading(body, bw_family_of(metric)->entry.key, help, type_of(metric->kind)));
  do BW_TRY(write_series(body, metric, &sample, &room));
  while (bw_next_sample(&sample, metric));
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
      Prometheus__Number counter = PROMETHEUS__NUMBER__INIT;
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
  return bw_expose(out, metrics, &(bw_exposition_format){write_metric, write_dropped});
}
