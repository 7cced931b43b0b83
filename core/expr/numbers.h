/* The two containers that compiling needs: arrays that grow, and a hash table of small numbers. */
#pragma once

#include "backend/program.h"

/* Makes room for one more entry in an array that holds `count`, and has grown only in this way. */
bw_status bw_make_room(void *address_of_array, int count, size_t entry_bytes);

typedef struct {
  uint64_t words[4];
} bw_number_key;

/* It starts zeroed, and its holder frees `entries` with bw_free. */
typedef struct {
  struct bw_numbered_key *entries;
  int count, capacity;
} bw_numbers;

/* BW_NONE if the key has no number. */
int bw_find_number(const bw_numbers *table, bw_number_key key);
/* The key has none so far. */
bw_status bw_give_number(bw_numbers *table, bw_number_key key, int number);
