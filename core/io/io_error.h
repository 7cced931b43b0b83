/* Failing with the reason that the system gave. */
#pragma once

#include <errno.h>
#include <string.h>

#include "base/error.h"

static inline bw_status bw_io_error(const char *action, const char *path) {
  const char *reason = strerror(errno);
  return BW_FAIL(BW_IO_ERROR, "cannot %s %s: %s", action, path, reason);
}
