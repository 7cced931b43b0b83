/* What the C programs of the specs check with. Each failure ends the program. */
#pragma once

#include <binwise.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void require(bool condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "%s\n", what);
  exit(1);
}

static inline void must(bw_status status) {
  if (status != BW_OK) require(false, bw_error_message());
}

static inline void must_refuse(bw_status status, const char *words) {
  require(status == BW_INVALID && strstr(bw_error_message(), words), words);
}
