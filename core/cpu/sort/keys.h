/* Reading a line as the int64 that are sorted: its sort keys, alone or packed with their offsets.
 */
#pragma once

#include "cpu/lines.h"
#include "tensor/sort_key.h"

typedef struct {
  int64_t least, greatest;
} bw_key_range;

/* How a key and its offset share 63 bits, with the offset in the lowest. The key is counted from
 * `least`, and loses its lowest `dropped_bits`, and any at the top that there is no room for. */
typedef struct {
  int64_t least;
  int dropped_bits, offset_bits;
} bw_packing;

typedef struct {
  bw_line line;
  int64_t flip;              /* -1 reverses the order, and 0 keeps it */
  const bw_packing *packing; /* or NULL */
} bw_keys;

static inline bw_keys bw_keys_of(bw_line line, bool descending) {
  return (bw_keys){line, descending ? -1 : 0, NULL};
}

static inline bw_keys bw_plain_keys(const int64_t *keys, int64_t length) {
  return (bw_keys){.line = {BW_INT64, keys, length}};
}

/* Two keys can be further apart than int64 holds. */
static inline uint64_t bw_key_distance(int64_t from, int64_t to) {
  return (uint64_t)to - (uint64_t)from;
}

static inline int bw_bit_width(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

/* How many of some sorted numbers are at most `value`. */
static inline int64_t bw_count_up_to(const int64_t *sorted, int64_t length, int64_t value) {
  return bw_rank(BW_INT64, (const bw_wide *)sorted, length, BW_INT64, (bw_wide){value}, true);
}

static inline int64_t bw_pack(bw_packing packing, int64_t key, int64_t offset) {
  uint64_t kept = bw_key_distance(packing.least, key) >> packing.dropped_bits;
  return (int64_t)(kept << packing.offset_bits & INT64_MAX) | offset;
}

/* Writes the n keys from `start`. */
void bw_copy_keys(int64_t *out, const bw_keys *keys, int64_t start, int64_t n);
/* The same keys, in the line's own memory if they stand there, and otherwise in `buffer`. */
const int64_t *bw_read_keys(const bw_keys *keys, int64_t start, int64_t n, int64_t *buffer);

/* The range of a line's keys, NaN aside. It is empty if there is nothing else. */
bw_key_range bw_range_of_numbers(bw_line line, bool *has_nan);
/* The range of all the keys, before any packing. */
bw_key_range bw_range_of_keys(const bw_keys *keys);
