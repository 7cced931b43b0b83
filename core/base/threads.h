/* Running a loop on several threads. */
#pragma once

#include <stdbool.h>

#include "base/inline.h"

enum { BW_MOST_THREADS = 1024 };

/* Does the items from `start` up to `end`. No two pieces run at once with one `worker`. */
typedef void bw_piece(const void *context, int64_t start, int64_t end, int worker);

/* Runs `count` items in pieces of `grain`, on up to `workers` threads, the caller's among them.
 * Which worker gets which piece varies from run to run. */
BW_EXPORT void bw_parallel(int workers, int64_t count, int64_t grain, bw_piece *piece,
                           const void *context);

/* Runs `count` items in one piece for each thread that is free now, and so in a single piece if the
 * pool is busy. It is for work whose pieces cost the same whatever their size. */
void bw_split_evenly(int count, bw_piece *piece, const void *context);

/* How many threads repay their waking for about this many elements of light work. */
int bw_workers_for(int64_t elements);

/* How many CPUs this process can keep busy, by its affinity mask and its container's quota. */
int bw_usable_cpus(void);
