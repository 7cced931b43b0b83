/* Numbering entries of one or more words, from 1, in the order in which they are added. */
#pragma once

#include "base/error.h"

/* Entries are looked up so many at a time, so that their cache misses overlap. */
enum { BW_NUMBERING_BLOCK = 512, BW_UNKNOWN = 0 };

typedef struct {
  int width; /* the words of an entry */
  int64_t count, room;
  uint64_t *entries; /* by number, and so with an unused one first */
  /* An entry of one word that is below `direct_size` needs no hash: its number is at that index. */
  uint32_t *direct;
  uint64_t direct_size;
  /* Each slot has the upper half of a hash over a number, or 0. It is probed linearly. */
  uint64_t *slots;
  int slot_bits;
  int64_t used_slots;
} bw_numbering;

/* Even after a failure, it is the caller's to free. `direct_size` is 0 for a width above 1. */
bw_status bw_start_numbering(bw_numbering *numbering, int width, uint64_t direct_size);
void bw_free_numbering(bw_numbering *numbering);

/* Makes room for so many more entries at once, which is quicker than by doubling. */
bw_status bw_reserve_numbers(bw_numbering *numbering, int64_t more);

static inline const uint64_t *bw_entry(const bw_numbering *numbering, int64_t number) {
  return numbering->entries + number * numbering->width;
}

/* These two take up to a block of entries. The first gives BW_UNKNOWN for one that is new, and
 * threads can share it. */
void bw_find_numbers(uint32_t *numbers, const bw_numbering *numbering, const uint64_t *entries,
                     int n);
bw_status bw_add_numbers(uint32_t *numbers, bw_numbering *numbering, const uint64_t *entries,
                         int n);
