/* Prefetching input that is still to come, which may lie past its end. */
#pragma once

#include "backend/backend.h"

/* Memory to prefetch while counting, so that the bus works while the scalar loop does. */
typedef struct {
  uintptr_t address, step;
} bw_lookahead;

/* Call once for each cache line. */
BW_INLINE void bw_prefetch(bw_lookahead ahead, int64_t point) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): past the end a pointer sum would be undefined */
  __builtin_prefetch((const void *)(ahead.address + (uintptr_t)point * ahead.step));
}

BW_INLINE void bw_prefetch_byte(const void *base, int64_t offset) {
  bw_prefetch((bw_lookahead){(uintptr_t)base, 1}, offset);
}
