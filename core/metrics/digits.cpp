#include "metrics/digits.h"

#include <charconv>

char *bw_put_integer(char *at, int64_t number) {
  return std::to_chars(at, at + BW_REAL_TEXT_BYTES, number).ptr;
}

char *bw_put_shortest(char *at, double number) {
  return std::to_chars(at, at + BW_REAL_TEXT_BYTES, number).ptr;
}
