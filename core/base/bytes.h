/* Writing bytes one piece after another. */
#pragma once

#include <string.h>

/* Copies the bytes to `at`, and returns where they end. */
static inline char *bw_put_bytes(void *at, const void *bytes, size_t count) {
  return (char *)memcpy(at, bytes, count) + count;
}
