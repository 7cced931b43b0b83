/* Adding and removing series, which takes the lock. */
#pragma once

#include "metrics/state.h"

/* Catches up, and adds the series if it is new, with `value` if it is a gauge's. If that cannot be
 * done, it gives NULL and the reason. */
bw_series *bw_find_or_add_series(bw_drop_reason *reason, const bw_recorder *recorder,
                                 const char *key, size_t key_bytes, double value);
