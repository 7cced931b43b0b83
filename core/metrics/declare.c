/* Adding a metric to the directory, and making it the newest of its name. */
#include "base/bytes.h"
#include "base/memory.h"
#include "metrics/directory.h"
#include "metrics/lookup.h"
#include "metrics/read.h"

/* A declaration that is new in any way ends in a new help entry, so those are what is counted. */
static bw_status declare_entry(bw_entry **out, bw_metrics *metrics, const bw_entry *wanted,
                               bool is_limited) {
  *out = bw_look_up(&metrics->lookup, wanted);
  if (*out) return BW_OK;
  BW_LOCK_UNTIL_RETURN(metrics);
  BW_REQUIRE(!is_limited || metrics->help_count < BW_MOST_DECLARATIONS ||
                 bw_look_up(&metrics->lookup, wanted),
             "there are already %d different declarations in %s, which is the limit",
             BW_MOST_DECLARATIONS, metrics->log.name);
  return bw_find_or_add_entry(out, metrics, wanted);
}

/* Makes the key of the metric's entry. */
static bw_status make_layout(void **key, size_t *key_bytes, const bw_declaration *given) {
  bool has_edges = bw_is_histogram(given->kind);
  const double *edges = has_edges ? given->edges : (const double[]){0, 1};
  bw_layout head = {.buckets = has_edges ? given->buckets : 1,
                    .is_exponential = (int16_t)(given->kind == BW_EXPONENTIAL_HISTOGRAM)};
  head.scale = (int16_t)(head.is_exponential ? given->scale : (int)given->kind);
  size_t edge_bytes = ((size_t)head.buckets + 1) * sizeof *edges,
         name_bytes = strlen(given->label_names);
  *key_bytes = sizeof head + edge_bytes + name_bytes;
  BW_TRY(bw_allocate(key, *key_bytes, false));
  memcpy(bw_put_bytes(bw_put_bytes(*key, &head, sizeof head), edges, edge_bytes),
         given->label_names, name_bytes);

  /* An entry that could not be read back would spoil the file for good. */
  bw_metric_buckets trial = {0};
  bw_status status = bw_make_buckets(&trial, *key);
  bw_free_buckets(&trial);
  return status;
}

bw_status bw_find_or_add_metric(bw_metric **out, bw_metrics *metrics,
                                const bw_declaration *declaration) {
  BW_SCRATCH(layout);
  size_t layout_bytes = 0;
  BW_TRY(make_layout(&layout, &layout_bytes, declaration));
  const char *name = declaration->name;
  bool is_limited = declaration->help; /* the hidden metrics of format1.h have none */
  bw_entry *family, *metric;
  bw_entry wanted = {.kind = BW_FAMILY, .key = name, .key_bytes = strlen(name)};
  BW_TRY(declare_entry(&family, metrics, &wanted, is_limited));
  wanted =
      (bw_entry){.kind = BW_METRIC, .parent = family, .key = layout, .key_bytes = layout_bytes};
  BW_TRY(declare_entry(&metric, metrics, &wanted, is_limited));
  *out = (bw_metric *)metric;
  return BW_OK;
}

/* Prometheus would take the old counts of a declaration that comes back for new events. Of several
 * workers that declare it at once, only the first removes them. */
static bw_status make_newest(bw_metrics *metrics, const bw_entry *help) {
  bw_metric *metric = bw_metric_of(help);
  bw_family *family = bw_family_of(metric);
  if (__atomic_load_n(&bw_state_of(metrics, family)->newest_help, __ATOMIC_ACQUIRE) == help->number)
    return BW_OK;
  BW_LOCK_UNTIL_RETURN(metrics);
  const bw_entry *newest = bw_newest_help(metrics, family);
  if (newest && bw_metric_of(newest) != metric) BW_TRY(bw_remove_all_series(metric));
  __atomic_store_n(&bw_state_of(metrics, family)->newest_help, help->number, __ATOMIC_RELEASE);
  return BW_OK;
}

bw_status bw_declare(bw_metric **out, bw_metrics *metrics, const bw_declaration *declaration) {
  BW_REQUIRE(!metrics->log.read_only, "%s was opened with read_only", metrics->log.name);
  BW_TRY(bw_catch_up(metrics));
  BW_TRY(bw_find_or_add_metric(out, metrics, declaration));
  const char *text = declaration->help;
  bw_entry *help;
  bw_entry wanted = {
      .kind = BW_HELP, .parent = &(*out)->entry, .key = text, .key_bytes = strlen(text)};
  BW_TRY(declare_entry(&help, metrics, &wanted, true));
  return make_newest(metrics, help);
}
