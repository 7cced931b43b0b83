/* A date and a clock as they are written, for the two readers of times. This is C++. */
#pragma once

#include <string_view>

struct bw_civil_time {
  int year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0, nanoseconds = 0;
  int zone = 0; /* seconds east of UTC */
};

/* The nanoseconds that the digits after a second's point stand for. */
inline int bw_nanoseconds(std::string_view digits) {
  int nanoseconds = 0;
  for (size_t place = 0; place < 9; place++)
    nanoseconds = 10 * nanoseconds + (place < digits.size() ? digits[place] - '0' : 0);
  return nanoseconds;
}

/* Says whether all of the text fits the format. */
bool bw_read_by_format(bw_civil_time *time, std::string_view text, std::string_view format);
