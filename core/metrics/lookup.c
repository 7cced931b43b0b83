/* A hash table with linear probing. */
#include "metrics/lookup.h"

/* A sparse table has few collisions, each of which is a mispredicted branch. */
enum { PLACES_PER_ENTRY = 4, FIRST_PLACE_COUNT = 1024 };

static uint64_t mix(uint64_t hash, uint64_t word) {
  __uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15;
  return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static uint64_t word_at(const char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

/* It starts from an address, so that those who choose label values cannot choose collisions. */
static uint64_t hash_of(const bw_entry *entry) {
  uint64_t hash = mix((uintptr_t)entry->parent, entry->key_bytes), word = 0;
  if (entry->key_bytes < sizeof word) {
    for (size_t i = 0; i < entry->key_bytes; i++) word = word << 8 | (uint8_t)entry->key[i];
    return mix(hash, word);
  }
  /* The last word overlaps the one before it, since a loop over the odd bytes is mispredicted. */
  const char *last = entry->key + entry->key_bytes - sizeof word;
  for (const char *at = entry->key; at < last; at += sizeof word) hash = mix(hash, word_at(at));
  return mix(hash, word_at(last));
}

static bool are_same(const bw_entry *a, const bw_entry *b) {
  return a->parent == b->parent && a->kind == b->kind && a->key_bytes == b->key_bytes &&
         memcmp(a->key, b->key, a->key_bytes) == 0;
}

/* Where the table has the entry, or else the free place for it. */
static size_t place_of(const bw_lookup *lookup, const bw_entry *wanted) {
  size_t last = lookup->place_count - 1, i = hash_of(wanted) & last;
  while (lookup->places[i] && !are_same(lookup->places[i], wanted)) i = (i + 1) & last;
  return i;
}

bw_entry *bw_look_up(const bw_lookup *lookup, const bw_entry *wanted) {
  return lookup->places ? lookup->places[place_of(lookup, wanted)] : NULL;
}

bw_status bw_reserve_lookup(bw_lookup *lookup) {
  if (lookup->used < lookup->place_count / PLACES_PER_ENTRY) return BW_OK;
  bw_lookup grown = {.place_count = lookup->places ? 2 * lookup->place_count : FIRST_PLACE_COUNT};
  grown.places = calloc(grown.place_count, sizeof(bw_entry *));
  if (!grown.places) return bw_out_of_memory();
  for (size_t i = 0; lookup->places && i < lookup->place_count; i++)
    if (lookup->places[i]) bw_insert_entry(&grown, lookup->places[i]);
  free(lookup->places);
  *lookup = grown;
  return BW_OK;
}

void bw_insert_entry(bw_lookup *lookup, bw_entry *entry) {
  lookup->places[place_of(lookup, entry)] = entry;
  lookup->used++;
}

/* The gap would hide the entries that probed past it, so those that follow it are placed again. */
void bw_delete_entry(bw_lookup *lookup, const bw_entry *entry) {
  size_t last = lookup->place_count - 1, i = place_of(lookup, entry);
  lookup->places[i] = NULL;
  lookup->used--;
  for (i = (i + 1) & last; lookup->places[i]; i = (i + 1) & last) {
    bw_entry *follower = lookup->places[i];
    lookup->places[i] = NULL;
    lookup->places[place_of(lookup, follower)] = follower;
  }
}
