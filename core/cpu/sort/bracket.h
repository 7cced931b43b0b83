/* Floyd and Rivest's first step, for one quantile of a long line. A sample tells two values that it
 * almost surely lies between, and one pass then counts what is below those and keeps what is
 * inside. */
#pragma once

#include "cpu/lines.h"

typedef struct {
  double *inside; /* in no particular order; the caller frees it with bw_free */
  int64_t length, below, nans;
} bw_bracket;

/* False if that does not work: the line is short, ties are too many to keep, or memory ran out.
 * The caller must also check that the ranks it wants are inside. */
bool bw_bracket_quantile(bw_bracket *bracket, bw_line line, double q);
