/* A stable counting sort into buckets, on threads. Grouping is one, and so is each step of sorting
 * a long line or selecting from it. */
#pragma once

#include "cpu/sort/keys.h"

/* A bucket is 2^shift keys wide, and the first starts at `least`. Keys outside them all go to one
 * more, the last. Each slice of the line has its own counts, and so its own places to write to. */
typedef struct {
  bw_keys keys;
  int64_t least;
  int shift;
  int64_t buckets;

  int64_t slices, slice_length;
  int64_t *counts; /* [slices][buckets + 1] */
  int64_t *starts; /* [buckets + 2]: how many keys come before each bucket, and then their total */
} bw_counting_sort;

static inline void bw_end_counting_sort(bw_counting_sort *sort) { bw_free(sort->counts); }

/* Declares one, whose tables are freed when its scope ends. */
#define BW_COUNTING_SORT(name) __attribute__((cleanup(bw_end_counting_sort))) bw_counting_sort name

/* A sort into at most 2^bits buckets that cover the range, each at least 2^least_shift wide. */
bw_counting_sort bw_buckets_over(const bw_keys *keys, bw_key_range range, int bits,
                                 int least_shift);

/* Fills in the counts and the starts. False if memory ran out. */
bool bw_count_buckets(bw_counting_sort *sort);

/* Writes each bucket's keys, or else their offsets, to `out` from the bucket's entry of `places`.
 * A bucket with a negative entry is left out. This uses up the counts. */
void bw_place_buckets(int64_t *out, const bw_counting_sort *sort, const int64_t *places,
                      bool as_offsets);
