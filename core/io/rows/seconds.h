/* A time as a float64, which every format must round alike. */
#pragma once

#include <math.h>
#include <stdint.h>

static inline double bw_seconds(int64_t whole, int64_t nanoseconds) {
  double seconds = (double)whole + (double)nanoseconds / 1e9;
  /* Rounding must not carry a day's last instant into the next day. */
  return seconds < (double)whole + 1 ? seconds : nextafter(seconds, (double)whole);
}
