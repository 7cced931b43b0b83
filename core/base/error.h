/* Failing with a message. */
#pragma once

#include "base/inline.h"
#include "binwise.h"

enum { BW_MESSAGE_BYTES = 1024 };

BW_EXPORT __attribute__((format(printf, 1, 2), cold)) void bw_set_error(const char *format, ...);

#define BW_FAIL(status, ...) (bw_set_error(__VA_ARGS__), (status))

static inline bw_status bw_out_of_memory(void) {
  return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory");
}

#define BW_REQUIRE(condition, ...)                                                                 \
  do {                                                                                             \
    if (!(condition)) return BW_FAIL(BW_INVALID, __VA_ARGS__);                                     \
  } while (0)

#define BW_TRY(call)                                                                               \
  do {                                                                                             \
    bw_status tried = (call);                                                                      \
    if (tried != BW_OK) return tried;                                                              \
  } while (0)

/* Text returned by value, so that it can be used inside one message: bw_show_real(x).text. */
typedef struct {
  char text[BW_MAX_DIMS * 22 + 4];
} bw_shown;

bw_shown bw_show_integer(int64_t value);
bw_shown bw_show_real(double value);
bw_shown bw_show_scalar(const bw_scalar *value);
BW_EXPORT bw_shown bw_show_value(const bw_value *value);
bw_shown bw_show_shape(int ndim, const int64_t *shape);
bw_shown bw_show_device(int device);
