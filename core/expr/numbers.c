#include "expr/numbers.h"

#include "base/memory.h"

enum { FIRST_CAPACITY = 32 };

bw_status bw_make_room(void *address_of_array, int count, size_t entry_bytes) {
  bool is_full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
  if (!is_full) return BW_OK;
  void *old, *grown;
  memcpy(&old, address_of_array, sizeof old);
  BW_TRY(
      bw_allocate(&grown, (size_t)bw_max(FIRST_CAPACITY, 2 * (int64_t)count) * entry_bytes, false));
  if (count > 0) memcpy(grown, old, (size_t)count * entry_bytes);
  bw_free(old);
  memcpy(address_of_array, &grown, sizeof grown);
  return BW_OK;
}

struct bw_numbered_key {
  bw_number_key key;
  int number;
  bool is_used;
};

/* The entry that has the key, or else the one that it would get. */
static struct bw_numbered_key *entry_for(const bw_numbers *table, bw_number_key key) {
  uint64_t hash = 0;
  for (int k = 0; k < 4; k++) hash = (hash ^ hash >> 32 ^ key.words[k]) * 0x9e3779b97f4a7c15u;
  for (uint64_t i = hash >> 32;; i++) {
    struct bw_numbered_key *entry = &table->entries[i & (uint64_t)(table->capacity - 1)];
    if (!entry->is_used || memcmp(&entry->key, &key, sizeof key) == 0) return entry;
  }
}

int bw_find_number(const bw_numbers *table, bw_number_key key) {
  const struct bw_numbered_key *entry = table->count > 0 ? entry_for(table, key) : NULL;
  return entry && entry->is_used ? entry->number : BW_NONE;
}

static bw_status grow(bw_numbers *table) {
  bw_numbers grown = {NULL, table->count,
                      (int)bw_max(FIRST_CAPACITY, 2 * (int64_t)table->capacity)};
  BW_TRY(
      bw_allocate((void **)&grown.entries, (size_t)grown.capacity * sizeof *grown.entries, true));
  for (int i = 0; i < table->capacity; i++)
    if (table->entries[i].is_used) *entry_for(&grown, table->entries[i].key) = table->entries[i];
  bw_free(table->entries);
  *table = grown;
  return BW_OK;
}

bw_status bw_give_number(bw_numbers *table, bw_number_key key, int number) {
  if (2 * table->count >= table->capacity) BW_TRY(grow(table));
  *entry_for(table, key) = (struct bw_numbered_key){key, number, true};
  table->count++;
  return BW_OK;
}
