/* The directory, which says what has been declared. Its entries form a tree:
 *
 *   a family, whose key is a name
 *     a metric, whose key is its kind, buckets and label names
 *       a help text
 *       a listed series, whose key is its label values; see format1.h
 *
 * An entry is never changed or removed, and no two have the same parent, kind and key. So declaring
 * the same things again adds nothing. */
#pragma once

#include "metrics/state.h"

/* Reads what has been added to the log, and what has changed in its slots. It takes no lock. */
bw_status bw_catch_up(bw_metrics *metrics);

bw_status bw_lock(bw_metrics **locked, bw_metrics *metrics);
void bw_unlock(bw_metrics **locked);

/* Waits for the lock that guards the directory and the slots, and catches up. The lock is held
 * until the calling function returns, and whatever that calls may take it again. */
#define BW_LOCK_UNTIL_RETURN(metrics)                                                              \
  __attribute__((cleanup(bw_unlock))) bw_metrics *locked = NULL;                                   \
  BW_TRY(bw_lock(&locked, metrics))

/* Finds the entry with the kind, parent and key of `wanted`. Only if there is none does it take the
 * lock, and add one. */
bw_status bw_find_or_add_entry(bw_entry **out, bw_metrics *metrics, const bw_entry *wanted);
/* The same for the metric of the family that has the declaration's kind, buckets and labels. */
bw_status bw_find_or_add_metric(bw_metric **out, bw_metrics *metrics,
                                const bw_declaration *declaration);
