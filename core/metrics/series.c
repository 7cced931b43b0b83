/* From the values of labels to their series, which is added if it is new and within the limit. */
#include <iconv.h>
#include <wchar.h>

#include "metrics/digits.h"
#include "metrics/entries.h"
#include "metrics/read.h"
#include "tensor/scalar.h"

enum { MOST_KEY_BYTES = BW_MOST_LABELS * (BW_MOST_LABEL_BYTES + 1) };

/* ---- Keys ---- */

/* A number gets the text that people would write, so 200 and "200" are one value. */
static char *put_number(char *at, const bw_scalar *number) {
  double real = bw_nearest_real(number);
  if (!isfinite(real)) return NULL;
  if (number->is_integer) return bw_put_integer(at, number->integer);
  if (fabs(real) <= 0x1p53 && real == (double)(int64_t)real)
    return bw_put_integer(at, (int64_t)real);
  bw_format_real(at, real);
  return at + strlen(at);
}

static char *put_label(char *at, const bw_value *label) {
  if (!label->text) return put_number(at, &label->number);
  return label->length <= BW_MOST_LABEL_BYTES ? mempcpy(at, label->text, label->length) : NULL;
}

/* Returns the end of the key, or NULL if a label cannot be in one. */
static char *put_key(char *at, const bw_value *labels, int count) {
  for (int i = 0; i < count; i++) {
    at = put_label(at, &labels[i]);
    if (!at) return NULL;
    *at++ = (char)BW_LABEL_END;
  }
  return at;
}

/* ---- New series ---- */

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

__attribute__((cold)) static bw_series *add_series(bw_drop_reason *reason, const bw_entry *wanted,
                                                   const bw_value *labels, int64_t max_series) {
  const bw_metric *metric = bw_metric_of(wanted);
  bw_status status = BW_OK;
  for (int i = 0; i < metric->label_count && status == BW_OK; i++)
    if (labels[i].text) status = check_utf8(labels[i].text, labels[i].length);
  if (status == BW_INVALID) return NULL;
  if (metric->metrics->log.read_only) max_series = 0;
  bw_entry *added = NULL;
  if (status == BW_OK)
    status = bw_find_or_add_entry(&added, metric->metrics, wanted, allows_series, max_series);
  *reason = status == BW_OK ? BW_TOO_MANY_SERIES : BW_NO_SPACE;
  return (bw_series *)added;
}

/* ---- Finding ---- */

static bw_series *find_series(bw_drop_reason *reason, bw_metric *metric, const bw_value *labels,
                              int label_count, int64_t max_series) {
  *reason = BW_BAD_LABELS;
  char key[MOST_KEY_BYTES];
  const char *end = label_count == metric->label_count ? put_key(key, labels, label_count) : NULL;
  if (!end) return NULL;
  bw_entry wanted = {
      .kind = BW_SERIES, .parent = &metric->entry, .key = key, .key_bytes = (size_t)(end - key)};
  bw_entry *known = bw_find_entry(metric->metrics, &wanted);
  return known ? (bw_series *)known : add_series(reason, &wanted, labels, max_series);
}

bw_series *bw_find_series(bw_metric *metric, const bw_value *labels, int label_count,
                          int64_t max_series) {
  return find_series(&(bw_drop_reason){0}, metric, labels, label_count, max_series);
}

void bw_observe_by_labels(bw_metric *metric, double value, const bw_value *labels, int label_count,
                          int64_t max_series) {
  bw_drop_reason reason = BW_BAD_VALUE;
  bw_series *series =
      value >= 0 ? find_series(&reason, metric, labels, label_count, max_series) : NULL;
  if (series)
    bw_observe(series, value);
  else
    bw_drop(metric, reason);
}
