/* The category axis: one bin for each of some integers or strings, which a hash table finds. */
#include "axis/category.h"

#include "base/memory.h"
#include "tensor/scalar.h"

/* A sparse table has few collisions, each of which is a mispredicted branch. */
enum { SPARSE_ENTRIES_PER_BIN = 16, MOST_SPARSE_ENTRIES = 1 << 13 };
/* Ids and status codes are below this, and are found without hashing. */
enum { SMALL_INTEGERS = 1024 };

/* The arrays follow the struct of the axis that made them, with room to spare. The first axis to
 * grow from this one appends to them in place, so that a stream of new categories does not copy all
 * for each. Every axis therefore passes over any slots beyond its own, which another thread may
 * write. */
typedef struct {
  bw_axis axis;
  int64_t given; /* how many bins it had before it grew */
  bool is_text;
  int64_t bin_room, text_room;
  int64_t *keys;   /* of each bin: its integer, or the hash of its text */
  int64_t *starts; /* of each bin's text, and the end of the last */
  char *text;
  int table_bits;
  uint32_t *table;       /* of slots, with 0 for none; by linear probing */
  uint32_t *small_slots; /* likewise, for each small integer */
} category_axis;

static const category_axis *own(const bw_axis *axis) { return (const category_axis *)axis; }

bw_value bw_category_at(const bw_axis *axis, int64_t bin) {
  const category_axis *all = own(axis);
  if (!all->is_text) return (bw_value){.number = bw_integer(all->keys[bin])};
  return (bw_value){.text = all->text + all->starts[bin],
                    .length = (size_t)(all->starts[bin + 1] - all->starts[bin])};
}

/* ---- Finding ---- */

/* FNV-1a, for text. */
static int64_t key_of(const bw_value *category) {
  if (!category->text) return category->number.integer;
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < category->length; i++)
    hash = (hash ^ (uint8_t)category->text[i]) * 0x100000001b3;
  return (int64_t)hash;
}

static bool has_text(const category_axis *axis, int64_t bin, const bw_value *text) {
  bw_value held = bw_category_at(&axis->axis, bin);
  return held.length == text->length && memcmp(held.text, text->text, held.length) == 0;
}

/* The slot in an entry, or 0. */
BW_INLINE uint32_t slot_in(const category_axis *axis, const uint32_t *entry) {
  uint32_t slot = __atomic_load_n(entry, __ATOMIC_RELAXED);
  return slot <= axis->axis.bins ? slot : 0;
}

/* The entry that has the key, or the free one where it would go. `text` is NULL for an integer.
 * Fibonacci hashing spreads consecutive integers evenly. */
BW_INLINE uint32_t *find_entry(const category_axis *axis, int64_t key, const bw_value *text) {
  uint64_t last = ((uint64_t)1 << axis->table_bits) - 1;
  for (uint64_t i = (uint64_t)key * 0x9e3779b97f4a7c15 >> (64 - axis->table_bits);;
       i = (i + 1) & last) {
    uint32_t slot = slot_in(axis, &axis->table[i]);
    if (!slot || (axis->keys[slot - 1] == key && (!text || has_text(axis, slot - 1, text))))
      return &axis->table[i];
  }
}

BW_INLINE uint32_t *entry_of(const category_axis *axis, const bw_value *category) {
  if (category->text) return find_entry(axis, key_of(category), category);
  int64_t integer = category->number.integer;
  return (uint64_t)integer < SMALL_INTEGERS ? &axis->small_slots[integer]
                                            : find_entry(axis, integer, NULL);
}

static bool has(const category_axis *axis, const bw_value *category) {
  return slot_in(axis, entry_of(axis, category));
}

uint32_t bw_category_slot(const bw_axis *axis, const bw_value *category) {
  uint32_t slot = slot_in(own(axis), entry_of(own(axis), category));
  return slot ? slot : (uint32_t)axis->bins + 1;
}

static void index_values(const bw_axis *axis, bw_dtype type, const bw_wide *values, int n,
                         uint32_t *restrict slots) {
  uint32_t overflow = (uint32_t)axis->bins + 1;
  const uint32_t *small_slots = own(axis)->small_slots;
#pragma GCC unroll 4
  for (int i = 0; i < n; i++) {
    int64_t integer = values[i].integer;
    const uint32_t *entry = __builtin_expect((uint64_t)integer < SMALL_INTEGERS, 1)
                                ? &small_slots[integer]
                                : find_entry(own(axis), integer, NULL);
    uint32_t slot = __atomic_load_n(entry, __ATOMIC_RELAXED);
    slots[i] = slot - 1 < overflow ? slot : overflow;
  }
}

static const char *type_name(bool is_text) { return is_text ? "strings" : "integers"; }

bw_status bw_check_category_type(const bw_axis *axis, bool is_text) {
  BW_REQUIRE(axis->bins == 0 || own(axis)->is_text == is_text,
             "the categories are %s, so the axis cannot take %s", type_name(!is_text),
             type_name(is_text));
  return BW_OK;
}

bw_status bw_as_category(bw_value *category, const bw_value *value) {
  *category = *value;
  if (value->text || value->number.is_integer) return BW_OK;
  double real = value->number.real;
  BW_REQUIRE(real == floor(real) && real >= -0x1p63 && real < 0x1p63,
             "a category must be a string or a whole number within int64, got %s",
             bw_show_real(real).text);
  category->number = bw_integer((int64_t)real);
  return BW_OK;
}

bw_status bw_slot_of_value(uint32_t *slot, const bw_axis *axis, const bw_value *value) {
  if (!value->text && (!axis->kind->is_unordered || isnan(bw_nearest_real(&value->number)))) {
    *slot = bw_flow_slot_of(axis, &value->number);
    return BW_OK;
  }
  BW_REQUIRE(axis->kind->is_unordered, "value must be a number, got %s", bw_show_value(value).text);
  bw_value category;
  BW_TRY(bw_as_category(&category, value));
  BW_TRY(bw_check_category_type(axis, category.text));
  *slot = bw_category_slot(axis, &category);
  return BW_OK;
}

/* ---- Appending ---- */

static int table_bits_for(int64_t bins) {
  int64_t entries = bw_max(2 * bins, bw_min(SPARSE_ENTRIES_PER_BIN * bins, MOST_SPARSE_ENTRIES));
  return 64 - __builtin_clzll((uint64_t)entries | 1);
}

static void append_if_new(category_axis *axis, const bw_value *category) {
  uint32_t *entry = entry_of(axis, category);
  if (*entry) return;
  int64_t bin = axis->axis.bins++;
  size_t length = category->text ? category->length : 0;
  if (length > 0) memcpy(axis->text + axis->starts[bin], category->text, length);
  axis->starts[bin + 1] = axis->starts[bin] + (int64_t)length;
  axis->keys[bin] = key_of(category);
  __atomic_store_n(entry, (uint32_t)bin + 1, __ATOMIC_RELAXED);
}

/* An axis with no categories yet, and arrays of its own. */
static bw_status make_empty(category_axis **out, const bw_axis_kind *kind, int64_t bin_room,
                            int64_t text_room) {
  category_axis empty = {.axis = {.kind = kind},
                         .bin_room = bin_room,
                         .text_room = text_room,
                         .table_bits = table_bits_for(bin_room)};
  size_t entries = SMALL_INTEGERS + ((size_t)1 << empty.table_bits);
  size_t room =
      (2 * (size_t)bin_room + 1) * sizeof(int64_t) + entries * sizeof(uint32_t) + (size_t)text_room;
  BW_TRY(bw_copy_axis((bw_axis **)out, &empty.axis, sizeof empty, room));
  category_axis *axis = *out;
  axis->keys = (int64_t *)(axis + 1);
  axis->starts = axis->keys + bin_room;
  axis->starts[0] = 0;
  axis->small_slots = memset(axis->starts + bin_room + 1, 0, entries * sizeof(uint32_t));
  axis->table = axis->small_slots + SMALL_INTEGERS;
  axis->text = (char *)(axis->small_slots + entries);
  return BW_OK;
}

/* A new axis with the same categories, to which that many more can be appended. */
static bw_status make_extensible(category_axis **out, const category_axis *axis, int64_t more,
                                 int64_t more_bytes) {
  int64_t bins = axis->axis.bins, bytes = axis->starts[bins];
  bool has_room = bins + more <= axis->bin_room && bytes + more_bytes <= axis->text_room;
  if (has_room &&
      !__atomic_test_and_set(&axis->axis.sharing->has_been_extended, __ATOMIC_RELAXED)) {
    BW_TRY(bw_copy_axis((bw_axis **)out, &axis->axis, sizeof *axis, 0));
    const bw_axis *lender = axis->axis.sharing->lender;
    (*out)->axis.sharing->lender = bw_axis_share(lender ? lender : &axis->axis);
    return BW_OK;
  }
  BW_TRY(make_empty(out, axis->axis.kind, 2 * bins + more, 2 * bytes + more_bytes));
  (*out)->given = axis->given;
  (*out)->is_text = axis->is_text;
  for (int64_t bin = 0; bin < bins; bin++) {
    bw_value category = bw_category_at(&axis->axis, bin);
    append_if_new(*out, &category);
  }
  return BW_OK;
}

bw_status bw_append_categories(const bw_axis **out, const bw_axis *axis, const bw_value *categories,
                               int64_t count) {
  if (count == 0) return bw_give_axis(out, axis);
  bool is_text = categories->text;
  BW_TRY(bw_check_category_type(axis, is_text));
  int64_t unknown = 0, bytes = 0;
  for (int64_t i = 0; i < count; i++) {
    if (has(own(axis), &categories[i])) continue;
    unknown++;
    bytes += is_text ? (int64_t)categories[i].length : 0;
  }
  if (unknown == 0) return bw_give_axis(out, axis);

  category_axis *grown;
  BW_TRY(make_extensible(&grown, own(axis), unknown, bytes));
  BW_LOCAL_AXIS(made);
  made = &grown->axis;
  grown->is_text = is_text;
  for (int64_t i = 0; i < count; i++) append_if_new(grown, &categories[i]);
  BW_TRY(bw_check_bin_limit("the category axis", (double)made->bins));
  return bw_give_axis(out, made);
}

static bw_status list_categories(void **list, const bw_axis *axis, int64_t first, int64_t count) {
  BW_TRY(bw_allocate(list, (size_t)count * sizeof(bw_value), false));
  for (int64_t i = 0; i < count; i++) ((bw_value *)*list)[i] = bw_category_at(axis, first + i);
  return BW_OK;
}

/* ---- The two kinds ---- */

static bw_status grow(const bw_axis **grown, const bw_axis *axis, bw_dtype type,
                      const bw_wide *values, int64_t n) {
  BW_SCRATCH(unknown);
  int64_t count = 0;
  for (int64_t i = 0; i < n; i++) {
    bw_value category = {.number = bw_integer(values[i].integer)};
    if (has(own(axis), &category)) continue;
    if (!unknown) BW_TRY(bw_allocate(&unknown, (size_t)(n - i) * sizeof(bw_value), false));
    ((bw_value *)unknown)[count++] = category;
  }
  return bw_append_categories(grown, axis, unknown, count);
}

static bool is_prefix(const category_axis *axis, const category_axis *longer) {
  size_t bins = (size_t)axis->axis.bins;
  if (axis->axis.bins > longer->axis.bins || axis->is_text != longer->is_text) return false;
  return axis->keys == longer->keys ||
         (memcmp(axis->keys, longer->keys, bins * sizeof *axis->keys) == 0 &&
          axis->starts[bins] == longer->starts[bins] &&
          memcmp(axis->text, longer->text, (size_t)axis->starts[bins]) == 0);
}

bool bw_is_category_prefix(const bw_axis *axis, const bw_axis *longer) {
  return axis->bins == 0 || is_prefix(own(axis), own(longer));
}

static bw_status join(const bw_axis **joined, const bw_axis *axis, const bw_axis *other) {
  if (is_prefix(own(other), own(axis))) return bw_give_axis(joined, axis);
  BW_SCRATCH(theirs);
  BW_TRY(list_categories(&theirs, other, 0, other->bins));
  return bw_append_categories(joined, axis, theirs, other->bins);
}

static bw_status check_has_all(const bw_axis *axis, const bw_axis *other) {
  for (int64_t bin = 0; bin < other->bins; bin++) {
    bw_value category = bw_category_at(other, bin);
    BW_REQUIRE(own(axis)->is_text == own(other)->is_text && has(own(axis), &category),
               "other must have equal axes, but only one has the category %s",
               bw_show_value(&category).text);
  }
  return BW_OK;
}

/* An axis that has left a category in its overflow cannot say how much of that it is. */
static bw_status join_fixed(const bw_axis **joined, const bw_axis *axis, const bw_axis *other) {
  BW_TRY(check_has_all(axis, other));
  if (!other->kind->grow) BW_TRY(check_has_all(other, axis));
  return bw_give_axis(joined, axis);
}

static bw_status undo_growth(const bw_axis **emptied, const bw_axis *axis) {
  return bw_some_categories(emptied, axis, 0, own(axis)->given, true);
}

static int64_t bin_after_growth(const bw_axis *axis, int64_t bin, const bw_axis *grown,
                                int64_t *run) {
  if (bin == 0 && is_prefix(own(axis), own(grown))) *run = axis->bins;
  bw_value category = bw_category_at(axis, bin);
  return bw_category_slot(grown, &category) - 1;
}

static const bw_axis_kind fixed_kind = {.name = "category",
                                        .index = index_values,
                                        .is_unordered = true,
                                        .join = join_fixed,
                                        .bin_after_growth = bin_after_growth};

static const bw_axis_kind growing_kind = {.name = "category",
                                          .index = index_values,
                                          .is_unordered = true,
                                          .grow = grow,
                                          .join = join,
                                          .undo_growth = undo_growth,
                                          .bin_after_growth = bin_after_growth};

bw_status bw_category_axis(const bw_axis **out, const bw_value *values, int64_t count, bool grows) {
  BW_REQUIRE(count >= 0, "count must not be negative, got %s", bw_show_integer(count).text);
  BW_TRY(bw_check_bin_limit("the category axis", (double)count));
  int64_t bytes = 0;
  for (int64_t i = 0; i < count; i++) bytes += values[i].text ? (int64_t)values[i].length : 0;
  category_axis *axis;
  BW_TRY(make_empty(&axis, grows ? &growing_kind : &fixed_kind, count, bytes));
  axis->given = count;
  axis->is_text = count > 0 && values->text;
  BW_LOCAL_AXIS(made);
  made = &axis->axis;
  for (int64_t i = 0; i < count; i++) {
    bw_value category;
    BW_TRY(bw_as_category(&category, &values[i]));
    BW_REQUIRE(axis->is_text == (category.text != NULL),
               "values must be all strings or all integers, got %s and %s",
               bw_show_value(values).text, bw_show_value(&category).text);
    append_if_new(axis, &category);
    BW_REQUIRE(made->bins > i, "values must be distinct, got %s twice",
               bw_show_value(&category).text);
  }
  return bw_give_axis(out, made);
}

bw_status bw_some_categories(const bw_axis **out, const bw_axis *axis, int64_t first, int64_t count,
                             bool grows) {
  BW_SCRATCH(some);
  BW_TRY(list_categories(&some, axis, first, count));
  return bw_category_axis(out, some, count, grows);
}

bw_status bw_axis_category(bw_value *category, const bw_axis *axis, int64_t bin) {
  BW_REQUIRE(axis->kind->is_unordered, "a %s axis has no categories", axis->kind->name);
  BW_REQUIRE(bin >= 0 && bin < axis->bins, "bin must be from 0 up to %s, got %s",
             bw_show_integer(axis->bins).text, bw_show_integer(bin).text);
  *category = bw_category_at(axis, bin);
  return BW_OK;
}
