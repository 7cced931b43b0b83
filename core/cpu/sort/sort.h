/* Ordering one line, or a part of it. */
#pragma once

#include "cpu/sort/keys.h"

/* The dtype of keys that are as wide as the elements, which have 32 or 64 bits. */
static inline bw_dtype bw_key_type(bw_dtype dtype) {
  return bw_size_of(dtype) == sizeof(int32_t) ? BW_INT32 : BW_INT64;
}

/* Writes such elements in order, but every zero as +0, and says whether one was -0. It needs
 * bw_vqsort. */
bool bw_quicksort_line(void *out, bw_keys keys, int workers);

/* ---- These return false if memory ran out ---- */

/* Writes the offsets of the line's elements, in the order of the elements. */
bool bw_argsort_line(int64_t *order, bw_line line, bool descending);

/* Replaces each of `count` ranks, which never decrease, by the key that so many others come before.
 * `range` holds the line's keys, but for any NaN. */
bool bw_select_keys(int64_t *ranks, int64_t count, bw_line line, bw_key_range range);
