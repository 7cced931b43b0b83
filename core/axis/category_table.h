/* The hash table inside a category axis. Only category.c and category_table.c see it. */
#pragma once

#include "axis/category.h"

/* Ids and status codes are below this, and are found without hashing. */
enum { BW_SMALL_INTEGERS = 1024 };

/* The arrays follow the struct of the axis that made them, with room to spare. The first axis to
 * grow from this one appends to them in place, so that a stream of new categories does not copy all
 * for each. Every axis therefore passes over any slots beyond its own, which another thread may
 * write. */
typedef struct {
  bw_axis axis;
  int64_t given; /* how many bins it had before it grew */
  bool is_text;
  int64_t bin_room, text_bytes, text_room;
  bw_category_key *keys; /* of each bin */
  char *text;            /* that is too long for its key */

  /* An entry is 0 if it is free, and otherwise has a slot. For text, the bits that are left have a
   * tag from the hash, so that a search seldom looks at any other key. */
  uint32_t *entries;     /* by linear probing */
  uint32_t *small_slots; /* an entry for each small integer */
  uint32_t last_entry;   /* all ones, which also cover any slot */
  int hash_shift;        /* from a hash to its first entry */
} bw_category_table;

BW_INLINE const bw_category_table *bw_table_of(const bw_axis *axis) {
  return (const bw_category_table *)axis;
}

/* An axis with no categories yet, and arrays of its own. */
bw_status bw_new_category_table(bw_category_table **out, const bw_axis_kind *kind, int64_t bin_room,
                                int64_t text_room);
/* The table must have room for it, and nobody else may have seen the table. */
void bw_append_key_if_new(bw_category_table *table, const bw_category_key *key);

/* ---- Finding one key ---- */

/* Where a search has stopped. The slot is 0 at an entry that is free for this axis. */
typedef struct {
  uint32_t *entry;
  uint32_t slot;
} bw_table_place;

BW_INLINE uint32_t bw_first_entry(const bw_category_table *table, uint64_t hash) {
  return (uint32_t)(hash >> table->hash_shift);
}

BW_INLINE uint32_t bw_tag_of(const bw_category_table *table, uint64_t hash) {
  return (uint32_t)hash & ~table->last_entry;
}

BW_INLINE bool bw_is_own_slot(const bw_category_table *table, uint32_t slot) {
  return slot - 1 < (uint32_t)table->axis.bins;
}

/* This and the next stop at the key, or at the free entry where it would go. With no key, any will
 * do that has the hash's tag. */
BW_INLINE bw_table_place bw_find_text(const bw_category_table *table, const bw_category_key *key,
                                      uint64_t hash) {
  for (uint32_t i = bw_first_entry(table, hash);; i = (i + 1) & table->last_entry) {
    uint32_t entry = __atomic_load_n(&table->entries[i], __ATOMIC_RELAXED);
    uint32_t slot = entry & table->last_entry;
    if (!bw_is_own_slot(table, slot)) return (bw_table_place){&table->entries[i], 0};
    if (entry - slot == bw_tag_of(table, hash) &&
        (!key || bw_are_equal_keys(key, &table->keys[slot - 1])))
      return (bw_table_place){&table->entries[i], slot};
  }
}

/* The table must not be of text. */
BW_INLINE bw_table_place bw_find_integer(const bw_category_table *table, int64_t integer) {
  bool is_small = (uint64_t)integer < BW_SMALL_INTEGERS;
  bw_category_key key = bw_key_of_integer(integer);
  for (uint32_t i = bw_first_entry(table, bw_hash_of_key(&key));; i = (i + 1) & table->last_entry) {
    uint32_t *entry = is_small ? &table->small_slots[integer] : &table->entries[i];
    uint32_t slot = __atomic_load_n(entry, __ATOMIC_RELAXED);
    if (!bw_is_own_slot(table, slot)) return (bw_table_place){entry, 0};
    if (is_small || table->keys[slot - 1].integer == integer) return (bw_table_place){entry, slot};
  }
}

BW_INLINE bw_table_place bw_find_key(const bw_category_table *table, const bw_category_key *key,
                                     uint64_t hash) {
  return bw_is_text_key(key) ? bw_find_text(table, key, hash)
                             : bw_find_integer(table, key->integer);
}
