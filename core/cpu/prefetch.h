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

/* The cache lines of the next block of several tensors. A CPU drops prefetches that come in a
 * burst, so loops take turns at these between their other work. */
typedef struct {
  const bw_lookahead *next, *end; /* the lines of the first block */
  int64_t start;                  /* of the block that is wanted */
  int lines_per_turn, turns_taken;
} bw_prefetch_queue;

/* A loop takes a turn for about every 5 ns of its work. */
BW_INLINE void bw_take_prefetch_turns(bw_prefetch_queue *queue, int turns) {
  queue->turns_taken += turns;
  for (int k = turns * queue->lines_per_turn; k > 0 && queue->next < queue->end; k--)
    bw_prefetch(*queue->next++, queue->start);
}
