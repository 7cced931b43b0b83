/* Numbers as text. printf would take most of the time of an observation, and half of a scrape's. */
#pragma once

#include <math.h>

#include "binwise.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Such a number is written out as an integer, as people do, and not as 1e+06. */
static inline bool bw_is_exact_integer(double number) {
  return fabs(number) <= 0x1p53 && number == (double)(int64_t)number;
}

/* Each writes fewer than BW_REAL_TEXT_BYTES, with no NUL, and returns where it has ended. */
char *bw_put_integer(char *at, int64_t number);
/* The shortest text that reads back exactly. */
char *bw_put_shortest(char *at, double number);

#ifdef __cplusplus
}
#endif
