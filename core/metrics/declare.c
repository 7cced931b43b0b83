/* Adding metrics and series to the directory, within their limits. */
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "metrics/read.h"
#include "tensor/scalar.h"

/* ---- Metrics ---- */

/* A declaration that is new in any way ends in a new help entry. */
static bool allows_declaration(const bw_metrics *metrics, const bw_entry *wanted, int64_t most) {
  return metrics->help_count < most;
}

static bw_status declare_entry(bw_entry **out, bw_metrics *metrics, bw_entry_kind kind,
                               bw_entry *parent, const void *key, size_t key_bytes) {
  bw_entry wanted = {.kind = kind, .parent = parent, .key = key, .key_bytes = key_bytes};
  BW_TRY(bw_find_or_add_entry(out, metrics, &wanted, allows_declaration, BW_MOST_DECLARATIONS));
  BW_REQUIRE(*out, "there are already %d different declarations in %s, which is the limit",
             BW_MOST_DECLARATIONS, metrics->log.name);
  return BW_OK;
}

static bw_status declare_layout(bw_entry **out, bw_metrics *metrics, bw_entry *family,
                                const bw_declaration *given) {
  size_t edge_bytes = ((size_t)given->buckets + 1) * sizeof *given->edges,
         name_bytes = strlen(given->label_names),
         bytes = sizeof(bw_layout) + edge_bytes + name_bytes;
  bw_layout *layout = malloc(bytes);
  if (!layout) return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory");
  *layout = (bw_layout){given->buckets, given->is_exponential, (int16_t)given->scale};
  memcpy(mempcpy(layout->edges, given->edges, edge_bytes), given->label_names, name_bytes);
  bw_status status = declare_entry(out, metrics, BW_METRIC, family, layout, bytes);
  free(layout);
  return status;
}

bw_status bw_declare(bw_metric **out, bw_metrics *metrics, const bw_declaration *declaration) {
  BW_REQUIRE(!metrics->log.read_only, "%s was opened with read_only", metrics->log.name);
  const char *name = declaration->name, *text = declaration->help;
  bw_entry *family, *metric, *help;
  BW_TRY(declare_entry(&family, metrics, BW_FAMILY, NULL, name, strlen(name)));
  BW_TRY(declare_layout(&metric, metrics, family, declaration));
  BW_TRY(declare_entry(&help, metrics, BW_HELP, metric, text, strlen(text)));
  __atomic_store_n(&bw_state_of(metrics, (bw_family *)family)->newest_help, help->number,
                   __ATOMIC_RELEASE);
  *out = (bw_metric *)metric;
  return BW_OK;
}

/* ---- Series ---- */

enum { MOST_KEY_BYTES = BW_MOST_LABELS * (BW_MOST_LABEL_BYTES + 1) };

/* Prometheus refuses a whole scrape for one label that is not UTF-8. */
static bw_status check_utf8(const char *text, size_t bytes) {
  iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
  if ((intptr_t)decoder == -1) return BW_OUT_OF_MEMORY;
  wchar_t decoded[BW_MOST_LABEL_BYTES];
  char *end = (char *)decoded;
  iconv(decoder, (char **)&text, &bytes, &end, &(size_t){sizeof decoded});
  iconv_close(decoder);
  for (const wchar_t *character = decoded; (const char *)character < end; character++)
    if (*character > 0x10ffff) return BW_INVALID; /* where Unicode ends, and glibc does not */
  return bytes == 0 ? BW_OK : BW_INVALID;
}

/* A number gets the text that people would write, so 200 and "200" are one label. */
static size_t write_number(char *into, const bw_scalar *number) {
  double real = bw_nearest_real(number);
  if (number->is_integer || (real == floor(real) && fabs(real) <= 0x1p53))
    snprintf(into, BW_REAL_TEXT_BYTES, "%" PRId64,
             number->is_integer ? number->integer : (int64_t)real);
  else
    bw_format_real(into, real);
  return strlen(into);
}

static bw_status write_key(char *key, size_t *bytes, const bw_value *labels, int count) {
  for (const bw_value *label = labels; label < labels + count; label++) {
    if (label->text) {
      if (label->length > BW_MOST_LABEL_BYTES) return BW_INVALID;
      BW_TRY(check_utf8(label->text, label->length));
      memcpy(key + *bytes, label->text, label->length);
      *bytes += label->length;
    } else {
      if (!isfinite(bw_nearest_real(&label->number))) return BW_INVALID;
      *bytes += write_number(key + *bytes, &label->number);
    }
    key[(*bytes)++] = (char)BW_LABEL_END;
  }
  return BW_OK;
}

/* The limit is on the series that would be exposed with this one, so those of buckets that have
 * been replaced take no room from their successors. */
static bool allows_series(const bw_metrics *metrics, const bw_entry *wanted, int64_t most) {
  const bw_metric *own = bw_metric_of(wanted);
  int64_t count = own->series_count;
  for (bw_family *family = metrics->first_family; family; family = family->next) {
    const bw_entry *help = family == bw_family_of(own) ? NULL : bw_newest_help(metrics, family);
    if (help) count += bw_metric_of(help)->series_count;
  }
  return count < most;
}

bw_series *bw_find_series(bw_drop_reason *reason, bw_metric *metric, const bw_value *labels,
                          int64_t max_series) {
  char key[MOST_KEY_BYTES];
  bw_entry wanted = {.kind = BW_SERIES, .parent = &metric->entry, .key = key}, *found = NULL;
  bw_status status = write_key(key, &wanted.key_bytes, labels, metric->label_count);
  if (status != BW_OK) {
    *reason = status == BW_INVALID ? BW_BAD_LABELS : BW_NO_SPACE;
    return NULL;
  }
  if (metric->metrics->log.read_only) max_series = 0;
  status = bw_find_or_add_entry(&found, metric->metrics, &wanted, allows_series, max_series);
  *reason = status == BW_OK ? BW_TOO_MANY_SERIES : BW_NO_SPACE;
  return (bw_series *)found;
}
