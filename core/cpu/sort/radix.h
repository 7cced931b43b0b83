/* A stable radix sort of int64 keys. Each function returns false if memory ran out. */
#pragma once

#include "cpu/sort/keys.h"

/* Keys that take the places from `start` in the sorted order, and as much room again to work in. */
typedef struct {
  int64_t *keys, *spare;
  int64_t start, length;
} bw_segment;

static inline bw_segment bw_subsegment(bw_segment whole, int64_t first, int64_t end) {
  return (bw_segment){whole.keys + first, whole.spare + first, whole.start + first, end - first};
}

/* Takes a sorted segment, on any thread, while it is still in the cache. It may overwrite both
 * arrays. Equal keys always come in one segment. */
typedef bool bw_segment_taker(const void *context, bw_segment sorted);

typedef struct {
  int ignored_bits; /* the lowest, which must already be in order where the others are equal */
  bw_segment_taker *take;
  const void *context;
} bw_radix_sort;

bool bw_sort_segment(const bw_radix_sort *sort, bw_segment segment);
/* Sorts keys that lie in `range`, and uses `room`, which is as long as their line. */
bool bw_sort_keys(const bw_radix_sort *sort, const bw_keys *keys, bw_key_range range,
                  int64_t *room);
