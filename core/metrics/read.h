/* What a family has now, which other processes may change at any moment. */
#pragma once

#include "metrics/state.h"

/* The help of the family's latest declaration, whose parent is the metric to expose. NULL if a
 * process has begun the first and not finished it. */
const bw_entry *bw_newest_help(const bw_metrics *metrics, bw_family *family);

static inline uint64_t bw_dropped(const bw_metrics *metrics, const bw_family *family, int reason) {
  return __atomic_load_n(&bw_state_of(metrics, family)->dropped[reason], __ATOMIC_RELAXED);
}
