#include "groups/numbering.h"

#include <string.h>

#include "base/memory.h"

/* A sparse table has few collisions, each of which is a mispredicted branch. */
enum { FIRST_SLOT_BITS = 11, FIRST_ROOM = 2 * BW_NUMBERING_BLOCK, MOST_CACHED_BITS = 15 };

enum { LOOKAHEAD = 24 };

static const uint64_t UPPER_HALF = 0xffffffff00000000;

bw_status bw_start_numbering(bw_numbering *numbering, int width, uint64_t direct_size) {
  *numbering = (bw_numbering){
      .width = width, .room = FIRST_ROOM, .direct_size = direct_size, .slot_bits = FIRST_SLOT_BITS};
  size_t entry_bytes = (size_t)width * sizeof(uint64_t);
  BW_TRY(bw_allocate((void **)&numbering->entries, FIRST_ROOM * entry_bytes, false));
  BW_TRY(bw_allocate((void **)&numbering->direct, direct_size * sizeof(uint32_t), true));
  return bw_allocate((void **)&numbering->slots, sizeof(uint64_t) << FIRST_SLOT_BITS, true);
}

void bw_free_numbering(bw_numbering *numbering) {
  bw_free(numbering->entries);
  bw_free(numbering->direct);
  bw_free(numbering->slots);
  *numbering = (bw_numbering){0};
}

/* ---- Finding ---- */

/* Floats differ mostly in their high bits and integers in their low ones, so each word is folded
 * before it is multiplied. */
BW_INLINE uint64_t hash_of(const uint64_t *entry, int width) {
  uint64_t hash = 0;
  for (int k = 0; k < width; k++) {
    hash = (hash ^ entry[k] ^ entry[k] >> 32) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
  }
  return hash & UPPER_HALF;
}

BW_INLINE uint64_t first_slot(const bw_numbering *numbering, uint64_t hash) {
  return hash >> (64 - numbering->slot_bits);
}

/* The slot that has the entry, or the free one where it would go. */
BW_INLINE uint64_t *slot_for(const bw_numbering *numbering, const uint64_t *entry, uint64_t hash,
                             int width) {
  uint64_t last = ((uint64_t)1 << numbering->slot_bits) - 1;
  for (uint64_t i = first_slot(numbering, hash);; i = (i + 1) & last) {
    uint64_t slot = numbering->slots[i];
    if (!slot || ((slot & UPPER_HALF) == hash &&
                  memcmp(numbering->entries + (size_t)(uint32_t)slot * (size_t)width, entry,
                         (size_t)width * sizeof *entry) == 0))
      return &numbering->slots[i];
  }
}

/* Each search also fetches the slot of a later entry, so the hashes go on past the block's end. */
typedef uint64_t block_hashes[BW_NUMBERING_BLOCK + LOOKAHEAD];

BW_INLINE void hash_block(block_hashes hashes, const bw_numbering *numbering,
                          const uint64_t *entries, int n, int width) {
  for (int64_t i = 0; i < n; i++) hashes[i] = hash_of(entries + i * width, width);
  memset(hashes + n, 0, LOOKAHEAD * sizeof *hashes);
  for (int i = 0; i < LOOKAHEAD; i++)
    __builtin_prefetch(&numbering->slots[first_slot(numbering, hashes[i])]);
}

BW_INLINE uint64_t *next_slot(const bw_numbering *numbering, const uint64_t *entry,
                              const uint64_t *hash, int width) {
  __builtin_prefetch(&numbering->slots[first_slot(numbering, hash[LOOKAHEAD])]);
  return slot_for(numbering, entry, *hash, width);
}

BW_INLINE void find(uint32_t *restrict numbers, const bw_numbering *numbering,
                    const uint64_t *entries, int n, int width) {
  block_hashes hashes;
  hash_block(hashes, numbering, entries, n, width);
  for (int64_t i = 0; i < n; i++) {
    const uint64_t *entry = entries + i * width;
    numbers[i] = *entry < numbering->direct_size
                     ? numbering->direct[*entry]
                     : (uint32_t)*next_slot(numbering, entry, &hashes[i], width);
  }
}

void bw_find_numbers(uint32_t *restrict numbers, const bw_numbering *numbering,
                     const uint64_t *entries, int n) {
  uint64_t all_bits = 0;
  for (int i = 0; i < n; i++) all_bits |= entries[i];
  if (all_bits < numbering->direct_size) {
    const uint32_t *direct = numbering->direct;
#pragma GCC unroll 4
    for (int i = 0; i < n; i++) numbers[i] = direct[entries[i]];
  } else if (numbering->width == 1) {
    find(numbers, numbering, entries, n, 1);
  } else {
    find(numbers, numbering, entries, n, numbering->width);
  }
}

/* ---- Adding ---- */

static bw_status reserve_entries(bw_numbering *numbering, int64_t count) {
  if (count < numbering->room) return BW_OK;
  size_t entry_bytes = (size_t)numbering->width * sizeof(uint64_t);
  int64_t room = bw_max(2 * numbering->room, count + 1);
  void *entries;
  BW_TRY(bw_allocate(&entries, (size_t)room * entry_bytes, false));
  memcpy(entries, numbering->entries, (size_t)(numbering->count + 1) * entry_bytes);
  bw_free(numbering->entries);
  numbering->entries = entries, numbering->room = room;
  return BW_OK;
}

/* Slots lie in the order of their hashes, so this reads and writes memory in order. */
static bw_status reserve_slots(bw_numbering *numbering, int64_t count) {
  int bits = FIRST_SLOT_BITS;
  while (8 * count > (int64_t)(bits < MOST_CACHED_BITS ? 2 : 5) << bits) bits++;
  if (bits <= numbering->slot_bits) return BW_OK;
  uint64_t *old = numbering->slots, old_count = (uint64_t)1 << numbering->slot_bits, *slots;
  BW_TRY(bw_allocate((void **)&slots, sizeof *slots << bits, true));
  numbering->slots = slots, numbering->slot_bits = bits;
  for (uint64_t i = 0; i < old_count; i++) {
    if (!old[i]) continue;
    uint64_t to = first_slot(numbering, old[i]);
    while (slots[to]) to = (to + 1) & (((uint64_t)1 << bits) - 1);
    slots[to] = old[i];
  }
  bw_free(old);
  return BW_OK;
}

bw_status bw_reserve_numbers(bw_numbering *numbering, int64_t more) {
  BW_TRY(reserve_entries(numbering, numbering->count + more));
  return reserve_slots(numbering, numbering->used_slots + more);
}

BW_INLINE uint32_t append(bw_numbering *numbering, const uint64_t *entry, int width) {
  memcpy(numbering->entries + ++numbering->count * width, entry, (size_t)width * sizeof *entry);
  return (uint32_t)numbering->count;
}

BW_INLINE void add(uint32_t *restrict numbers, bw_numbering *numbering, const uint64_t *entries,
                   int n, int width) {
  block_hashes hashes;
  hash_block(hashes, numbering, entries, n, width);
  for (int64_t i = 0; i < n; i++) {
    const uint64_t *entry = entries + i * width;
    if (*entry < numbering->direct_size) {
      if (!numbering->direct[*entry]) numbering->direct[*entry] = append(numbering, entry, width);
      numbers[i] = numbering->direct[*entry];
      continue;
    }
    uint64_t *slot = next_slot(numbering, entry, &hashes[i], width);
    if (!*slot) *slot = hashes[i] | append(numbering, entry, width), numbering->used_slots++;
    numbers[i] = (uint32_t)*slot;
  }
}

bw_status bw_add_numbers(uint32_t *numbers, bw_numbering *numbering, const uint64_t *entries,
                         int n) {
  BW_TRY(bw_reserve_numbers(numbering, n));
  if (numbering->width == 1)
    add(numbers, numbering, entries, n, 1);
  else
    add(numbers, numbering, entries, n, numbering->width);
  return BW_OK;
}
