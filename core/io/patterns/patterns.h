/* Regular expressions and Unicode's cases, by PCRE2. A library of its own, called from
 * lua/binwise/expr/patterns.lua. Text is UTF-8, and a byte that is not matches nothing. */
#pragma once

#include "binwise.h"

#pragma GCC visibility push(default)

typedef struct bw_pattern bw_pattern;

bw_status bw_pattern_new(bw_pattern **out, const char *text, size_t length);
void bw_pattern_free(bw_pattern *pattern);

/* Gives the offsets of the start and end of the first group, or of the whole match if the pattern
 * has no group. They are -1 if there is none. */
bw_status bw_pattern_find(bool *matches, int64_t *span, bw_pattern *pattern, const char *text,
                          size_t length);

/* `size` is the room in `into`, and becomes the bytes written. The text must be valid UTF-8. */
bw_status bw_change_case(char *into, size_t *size, const char *text, size_t length, bool to_upper);

#pragma GCC visibility pop
