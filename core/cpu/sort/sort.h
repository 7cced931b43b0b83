/* Ordering one line, or a part of it. Each function returns false if memory ran out. */
#pragma once

#include "cpu/sort/keys.h"

/* Writes the line's elements in order, in its dtype. */
bool bw_sort_line(void *out, bw_line line, bool descending);
/* Writes the offsets of the line's elements, in the order of the elements. */
bool bw_argsort_line(int64_t *order, bw_line line, bool descending);

/* Replaces each of `count` ranks, which never decrease, by the key that so many others come before.
 * `range` holds the line's keys, but for any NaN. */
bool bw_select_keys(int64_t *ranks, int64_t count, bw_line line, bw_key_range range);
