/* Reading while others write. No lock is taken, so a writer that is killed cannot hold this up. */
#include "metrics/read.h"

#include "metrics/entries.h"

bw_status bw_metrics_refresh(bw_metrics *metrics) {
  BW_TRY(bw_check_not_truncated(&metrics->log));
  return bw_catch_up(metrics);
}

const bw_entry *bw_newest_help(const bw_metrics *metrics, bw_family *family) {
  uint64_t number = __atomic_load_n(&bw_state_of(metrics, family)->newest_help, __ATOMIC_ACQUIRE);
  const bw_entry *help = bw_numbered_entry(metrics, number);
  /* One that is too new to have been read leaves the earlier in place. */
  if (help && help->kind == BW_HELP && bw_family_of(bw_metric_of(help)) == family)
    family->help = help;
  return family->help;
}

bw_metric *bw_next_metric(bw_declaration *declaration, const bw_metrics *metrics,
                          const bw_metric *after) {
  bw_family *family = after ? bw_family_of(after)->next : metrics->first_family;
  while (family && !bw_newest_help(metrics, family)) family = family->next;
  if (!family) return NULL;
  bw_metric *metric = bw_metric_of(family->help);
  *declaration = (bw_declaration){.name = family->entry.key,
                                  .help = family->help->key,
                                  .label_names = metric->label_names,
                                  .edges = metric->layout->edges,
                                  .buckets = metric->layout->buckets,
                                  .is_exponential = metric->layout->is_exponential,
                                  .scale = metric->layout->scale};
  return metric;
}

bw_series *bw_next_series(const bw_metric *metric, const bw_series *after) {
  return after ? after->next : metric->first_series;
}

const char *bw_series_labels(size_t *bytes, const bw_series *series) {
  *bytes = series->entry.key_bytes;
  return series->entry.key;
}

/* Writers are always added in one order, so rounding cannot make the sum go back. */
double bw_add_counts(int64_t *counts, const bw_series *series) {
  int buckets = bw_metric_of(&series->entry)->layout->buckets;
  double total = 0;
  for (int i = 0; i < series->writers; i++) {
    const char *record = series->metrics->log.start + (size_t)series->lines[i] * BW_LINE_BYTES;
    const bw_writer_cells *cells = (const bw_writer_cells *)record;
    for (int k = 0; k <= buckets; k++)
      __builtin_add_overflow(counts[k], __atomic_load_n(&cells->counts[k], __ATOMIC_RELAXED),
                             &counts[k]);
    double sum;
    __atomic_load(&cells->sum, &sum, __ATOMIC_RELAXED);
    total += sum;
  }
  return total >= 0 ? total : NAN; /* Lua must not meet the NaNs of a damaged file */
}

uint64_t bw_metric_dropped(const bw_metric *metric, bw_drop_reason reason) {
  return bw_dropped(metric->metrics, bw_family_of(metric), reason);
}

const char *bw_reason_name(bw_drop_reason reason) {
  static const char *const names[] = {[BW_BAD_VALUE] = "value",
                                      [BW_BAD_LABELS] = "labels",
                                      [BW_TOO_MANY_SERIES] = "series",
                                      [BW_TOO_MANY_WRITERS] = "writers",
                                      [BW_NO_SPACE] = "space"};
  return names[reason];
}
