/* Finding and appending many categories. A search of a large table mostly waits for memory, so each
 * step is taken for a whole run of keys, and asks for what the next step will read. */
#include "axis/category_table.h"

#include "base/memory.h"

/* A sparse table has few collisions, each of which is a mispredicted branch. */
enum { SPARSE_ENTRIES_PER_BIN = 16, MOST_SPARSE_ENTRIES = 1 << 13 };
enum { RUN = 256, MOST_CACHED_BINS = 1 << 13, LEAST_GROWN_ROOM = 16 };

static void start_searches(uint64_t *restrict hashes, const bw_category_table *table,
                           const bw_category_key *keys, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    hashes[i] = bw_hash_of_key(&keys[i]);
    __builtin_prefetch(bw_first_entry(table, hashes[i]));
  }
}

/* ---- Finding ---- */

static void find_in_steps(uint32_t *restrict slots, const bw_category_table *table,
                          const bw_category_key *keys, int64_t count) {
  uint64_t hashes[RUN];
  start_searches(hashes, table, keys, count);
  for (int64_t i = 0; i < count; i++) {
    slots[i] = bw_probe(table, hashes[i], NULL).slot;
    if (slots[i]) __builtin_prefetch(&table->keys[slots[i] - 1]);
  }
  for (int64_t i = 0; table->text_bytes > 0 && i < count; i++) {
    const bw_category_key *likely = slots[i] ? &table->keys[slots[i] - 1] : NULL;
    if (!likely || !bw_is_long_key(likely)) continue;
    __builtin_prefetch(likely->long_text);
    __builtin_prefetch(likely->long_text + bw_long_length(likely) - 1);
  }
  for (int64_t i = 0; i < count; i++)
    if (!slots[i] || !bw_are_equal_keys(&keys[i], &table->keys[slots[i] - 1]))
      slots[i] = bw_find_key(table, &keys[i], hashes[i]).slot;
}

void bw_find_keys(uint32_t *restrict slots, const bw_axis *axis, const bw_category_key *keys,
                  int64_t count) {
  const bw_category_table table = *bw_table_of(axis); /* a copy can stay in registers */
  if (axis->bins <= MOST_CACHED_BINS)
    for (int64_t i = 0; i < count; i++) slots[i] = bw_slot_of_key(&table, &keys[i]);
  else
    for (int64_t i = 0; i < count; i += RUN)
      find_in_steps(slots + i, &table, keys + i, bw_min(RUN, count - i));
}

/* ---- Making ---- */

static int bits_in(int64_t number) { return 64 - __builtin_clzll((uint64_t)number | 1); }

/* At least half of the entries stay free. */
static int entry_bits_for(int64_t bins) {
  return bits_in(bw_max(2 * bins - 1, bw_min(SPARSE_ENTRIES_PER_BIN * bins, MOST_SPARSE_ENTRIES)));
}

bw_status bw_new_category_table(bw_category_table **out, const bw_axis_kind *kind, int64_t bin_room,
                                int64_t text_room) {
  int bits = entry_bits_for(bin_room);
  bw_category_table empty = {.axis = {.kind = kind},
                             .bin_room = bin_room,
                             .text_room = text_room,
                             .entry_bits = bits,
                             .slot_mask = (uint32_t)(((uint64_t)1 << bits) - 1)};
  size_t key_bytes = (size_t)bin_room * sizeof(bw_category_key);
  size_t entry_bytes = (BW_SMALL_INTEGERS + ((size_t)1 << bits)) * sizeof(uint32_t);
  BW_TRY(bw_copy_axis((bw_axis **)out, &empty.axis, sizeof empty,
                      BW_CACHE_LINE + entry_bytes + key_bytes + (size_t)text_room));
  bw_category_table *table = *out;
  char *room = (char *)(table + 1);
  room += -(uintptr_t)room % BW_CACHE_LINE; /* so that no key straddles two lines */
  table->keys = (bw_category_key *)room;
  table->small_slots = memset(room + key_bytes, 0, entry_bytes);
  table->entries = table->small_slots + BW_SMALL_INTEGERS;
  table->text = room + key_bytes + entry_bytes;
  return BW_OK;
}

/* Returns its slot. */
BW_INLINE uint32_t append_key(bw_category_table *table, const bw_category_key *key, uint64_t hash,
                              uint32_t *free_entry) {
  bw_category_key *kept = &table->keys[table->axis.bins++];
  *kept = *key;
  if (bw_is_long_key(key)) {
    kept->long_text = memcpy(table->text + table->text_bytes, key->long_text, bw_long_length(key));
    table->text_bytes += (int64_t)bw_long_length(key);
  }
  uint32_t slot = (uint32_t)table->axis.bins;
  uint32_t tag = bw_is_small_integer(key) ? 0 : bw_tag_of(table, hash);
  __atomic_store_n(free_entry, tag | slot, __ATOMIC_RELAXED);
  return slot;
}

BW_INLINE void append_if_new(bw_category_table *table, const bw_category_key *key, uint64_t hash) {
  bw_table_place place = bw_find_key(table, key, hash);
  if (!place.slot) append_key(table, key, hash, place.entry);
}

void bw_append_key_if_new(bw_category_table *table, const bw_category_key *key) {
  append_if_new(table, key, bw_hash_of_key(key));
}

/* ---- Growing ---- */

static bool has_room_for(const bw_category_table *table, const bw_category_key *key) {
  return table->axis.bins < table->bin_room &&
         table->text_bytes + (int64_t)bw_long_length(key) <= table->text_room;
}

/* Its room is a power of two, so that no entries are wasted. */
static bw_status copy_with_room(bw_category_table **out, const bw_category_table *table,
                                const bw_category_key *key) {
  int64_t bins = table->axis.bins;
  int64_t bin_room = bw_max((int64_t)1 << bits_in(bins + bins / 2), LEAST_GROWN_ROOM);
  int64_t text_room = 2 * (table->text_bytes + (int64_t)bw_long_length(key));
  BW_TRY(bw_new_category_table(out, table->axis.kind, bin_room, text_room));
  (*out)->given = table->given;
  for (int64_t first = 0; first < bins; first += RUN) {
    uint64_t hashes[RUN];
    int64_t count = bw_min(RUN, bins - first);
    start_searches(hashes, *out, table->keys + first, count);
    for (int64_t i = 0; i < count; i++) append_if_new(*out, &table->keys[first + i], hashes[i]);
  }
  return BW_OK;
}

/* A new axis with the same categories, to which the key can be appended. */
static bw_status make_extensible(bw_category_table **out, const bw_category_table *table,
                                 const bw_category_key *key) {
  bw_axis_sharing *sharing = table->axis.sharing;
  if (!has_room_for(table, key) ||
      __atomic_test_and_set(&sharing->has_been_extended, __ATOMIC_RELAXED))
    return copy_with_room(out, table, key);
  BW_TRY(bw_copy_axis((bw_axis **)out, &table->axis, sizeof *table, 0));
  (*out)->axis.sharing->lender = bw_axis_share(sharing->lender ? sharing->lender : &table->axis);
  return BW_OK;
}

bw_status bw_append_keys(const bw_axis **out, uint32_t *slots, const bw_axis *axis,
                         const bw_category_key *keys, int64_t count) {
  if (count > 0) BW_TRY(bw_check_category_type(axis, bw_is_text_key(keys)));
  BW_LOCAL_AXIS(latest);
  latest = bw_axis_share(axis);
  bw_category_table *grown = NULL; /* the latest, from when that is this call's own */
  uint64_t hashes[RUN];
  for (int64_t i = 0; i < count; i++) {
    if (i % RUN == 0) start_searches(hashes, bw_table_of(latest), &keys[i], bw_min(RUN, count - i));
    const bw_category_key *key = &keys[i];
    uint64_t hash = hashes[i % RUN];
    bw_table_place place = bw_find_key(bw_table_of(latest), key, hash);
    if (!place.slot && !(grown && has_room_for(grown, key))) {
      BW_TRY(make_extensible(&grown, bw_table_of(latest), key));
      bw_replace_axis(&latest, &grown->axis);
      grown->is_text = bw_is_text_key(key);
      place = bw_find_key(grown, key, hash);
    }
    if (!place.slot) place.slot = append_key(grown, key, hash, place.entry);
    if (slots) slots[i] = place.slot;
  }
  if (grown) BW_TRY(bw_check_bin_limit("the category axis", (double)latest->bins));
  return bw_give_axis(out, latest);
}
