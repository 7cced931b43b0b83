/* Finding an entry or a slot by its kind, parent and key. */
#pragma once

#include "metrics/state.h"

/* NULL if there is none. */
bw_entry *bw_look_up(const bw_lookup *lookup, const bw_entry *wanted);
/* After this succeeds, one more can be inserted. */
bw_status bw_reserve_lookup(bw_lookup *lookup);
/* The table must have no equal of the entry. */
void bw_insert_entry(bw_lookup *lookup, bw_entry *entry);
void bw_delete_entry(bw_lookup *lookup, const bw_entry *entry);

/* The series of the metric that has this key, in a slot or listed in the directory. */
static inline bw_series *bw_look_up_series(const bw_metric *metric, bw_entry_kind kind,
                                           const char *key, size_t key_bytes) {
  bw_entry wanted = {
      .kind = kind, .parent = (bw_entry *)&metric->entry, .key = key, .key_bytes = key_bytes};
  return (bw_series *)bw_look_up(&metric->metrics->lookup, &wanted);
}
