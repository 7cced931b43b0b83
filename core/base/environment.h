/* Settings that come from environment variables. */
#pragma once

#include <stdlib.h>

#include "binwise.h"

/* NULL where the variable is unset or empty. */
static inline const char *bw_setting(const char *variable) {
  const char *text = getenv(variable);
  return text && *text ? text : NULL;
}

bw_status bw_check_thread_setting(void);
