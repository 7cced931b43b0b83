/* Finding and appending many categories. A search of a large table mostly waits for memory, so each
 * step is taken for a whole run of keys, and asks for what the next step will read. */
#include "axis/category_table.h"

#include "base/memory.h"

/* A sparse table has few collisions, each of which is a mispredicted branch. */
enum { SPARSE_ENTRIES_PER_BIN = 16, MOST_SPARSE_ENTRIES = 1 << 13 };
enum { RUN = 256, MOST_CACHED_TEXT = 1 << 18 };
enum { LEAST_GROWN_ROOM = 16, MOST_QUADRUPLED_ROOM = 1 << 20 };

BW_INLINE void start_searches(uint64_t *restrict hashes, const bw_category_table *table,
                              const bw_category_key *keys, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    hashes[i] = bw_hash_of_key(&keys[i]);
    __builtin_prefetch(&table->entries[bw_first_entry(table, hashes[i])]);
  }
}

/* ---- Finding ---- */

/* It stays out of line, which leaves the registers to a loop that seldom needs it. */
static __attribute__((noinline)) uint32_t
search_in_full(const bw_axis *axis, const bw_category_key *key, uint64_t hash) {
  return bw_find_text(bw_table_of(axis), key, hash).slot;
}

BW_INLINE void prefetch_long_texts(const bw_category_table *table, const uint32_t *slots,
                                   int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    const bw_category_key *key = slots[i] ? &table->keys[slots[i] - 1] : NULL;
    if (!key || !bw_is_long_key(key)) continue;
    __builtin_prefetch(key->long_text);
    __builtin_prefetch(key->long_text + bw_long_length(key) - 1);
  }
}

/* It guesses each slot by the tags alone, and then checks the guesses. */
static void find_texts(uint32_t *restrict slots, const bw_axis *axis, const bw_category_key *keys,
                       int64_t count) {
  const bw_category_table table = *bw_table_of(axis); /* a copy can stay in registers */
  uint64_t hashes[RUN];
  start_searches(hashes, &table, keys, count);
  for (int64_t i = 0; i < count; i++) {
    slots[i] = bw_find_text(&table, NULL, hashes[i]).slot;
    if (slots[i]) __builtin_prefetch(&table.keys[slots[i] - 1]);
  }
  if (table.text_bytes > MOST_CACHED_TEXT) prefetch_long_texts(&table, slots, count);
  for (int64_t i = 0; i < count; i++)
    if (slots[i] && !bw_are_equal_keys(&keys[i], &table.keys[slots[i] - 1]))
      slots[i] = search_in_full(axis, &keys[i], hashes[i]);
}

void bw_find_keys(uint32_t *slots, const bw_axis *axis, const bw_category_key *keys,
                  int64_t count) {
  const bw_category_table *table = bw_table_of(axis);
  if (count > 0 && table->is_text != bw_is_text_key(keys))
    memset(slots, 0, (size_t)count * sizeof *slots);
  else if (table->is_text)
    for (int64_t i = 0; i < count; i += RUN)
      find_texts(slots + i, axis, keys + i, bw_min(RUN, count - i));
  else
    for (int64_t i = 0; i < count; i++) slots[i] = bw_find_integer(table, keys[i].integer).slot;
}

/* ---- Making ---- */

static int bits_in(int64_t number) { return 64 - __builtin_clzll((uint64_t)number | 1); }

/* At least half of the entries stay free, for as many bins as any axis may have. */
static int entry_bits_for(int64_t bins) {
  int64_t sparse = bw_min(SPARSE_ENTRIES_PER_BIN * bins, MOST_SPARSE_ENTRIES);
  return bits_in(bw_min(bw_max(2 * bins - 1, sparse), UINT32_MAX));
}

bw_status bw_new_category_table(bw_category_table **out, const bw_axis_kind *kind, int64_t bin_room,
                                int64_t text_room) {
  int bits = entry_bits_for(bin_room);
  bw_category_table empty = {.axis = {.kind = kind},
                             .bin_room = bin_room,
                             .text_room = text_room,
                             .last_entry = (uint32_t)(((uint64_t)1 << bits) - 1),
                             .hash_shift = 64 - bits};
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
  uint32_t tag = bw_is_text_key(key) ? bw_tag_of(table, hash) : 0;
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

static const char *type_name(bool is_text) { return is_text ? "strings" : "integers"; }

bw_status bw_check_category_type(const bw_axis *axis, bool is_text) {
  BW_REQUIRE(axis->bins == 0 || bw_table_of(axis)->is_text == is_text,
             "the categories are %s, so the axis cannot take %s", type_name(!is_text),
             type_name(is_text));
  return BW_OK;
}

static bool has_room_for(const bw_category_table *table, const bw_category_key *key) {
  return table->axis.bins < table->bin_room &&
         table->text_bytes + (int64_t)bw_long_length(key) <= table->text_room;
}

/* A power of two wastes no entries. While spare room costs little, it rises fourfold, and so fewer
 * keys are copied. */
static int64_t room_beyond(int64_t bins) {
  int64_t room = LEAST_GROWN_ROOM;
  while (room < bins + bins / 2) room *= room < MOST_QUADRUPLED_ROOM ? 4 : 2;
  return room;
}

static bw_status copy_with_room(bw_category_table **out, const bw_category_table *table,
                                const bw_category_key *key) {
  int64_t bins = table->axis.bins, bin_room = room_beyond(bins);
  int64_t growth = bw_clamp(bw_divide_up(bin_room, bins + 1), 2, 4);
  int64_t text_room = growth * (table->text_bytes + (int64_t)bw_long_length(key));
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
