/* The category axis: one bin for each of some integers or strings, which a hash table finds. */
#include "axis/category.h"

#include "axis/category_table.h"
#include "base/memory.h"

bw_value bw_category_at(const bw_axis *axis, int64_t bin) {
  return bw_value_of_key(&bw_table_of(axis)->keys[bin]);
}

int64_t bw_long_text_bytes(const bw_axis *axis) { return bw_table_of(axis)->text_bytes; }

uint32_t bw_category_slot(const bw_axis *axis, const bw_value *category) {
  const bw_category_table *table = bw_table_of(axis);
  bw_category_key key = bw_key_of(category);
  bool is_its_type = table->is_text == bw_is_text_key(&key);
  uint32_t slot = is_its_type ? bw_find_key(table, &key, bw_hash_of_key(&key)).slot : 0;
  return slot ? slot : (uint32_t)axis->bins + 1;
}

static void index_values(const bw_axis *axis, bw_dtype type, const bw_wide *values, int n,
                         uint32_t *restrict slots) {
  uint32_t overflow = (uint32_t)axis->bins + 1;
  const bw_category_table table = *bw_table_of(axis); /* a copy can stay in registers */
#pragma GCC unroll 4
  for (int i = 0; i < n; i++) {
    int64_t integer = values[i].integer;
    uint32_t slot = __builtin_expect((uint64_t)integer < BW_SMALL_INTEGERS, 1)
                        ? __atomic_load_n(&table.small_slots[integer], __ATOMIC_RELAXED)
                        : bw_find_integer(&table, integer).slot;
    slots[i] = slot - 1 < overflow ? slot : overflow;
  }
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

bw_status bw_append_categories(const bw_axis **out, const bw_axis *axis, const bw_value *categories,
                               int64_t count) {
  BW_SCRATCH(keys);
  BW_TRY(bw_allocate(&keys, (size_t)count * sizeof(bw_category_key), false));
  for (int64_t i = 0; i < count; i++) ((bw_category_key *)keys)[i] = bw_key_of(&categories[i]);
  return bw_append_keys(out, NULL, axis, keys, count);
}

/* ---- The two kinds ---- */

static bw_status grow(const bw_axis **grown, const bw_axis *axis, bw_dtype type,
                      const bw_wide *values, int64_t n) {
  BW_SCRATCH(unknown);
  int64_t count = 0;
  for (int64_t i = 0; i < n; i++) {
    if (bw_find_integer(bw_table_of(axis), values[i].integer).slot) continue;
    bw_category_key key = bw_key_of_integer(values[i].integer);
    if (!unknown) BW_TRY(bw_allocate(&unknown, (size_t)(n - i) * sizeof key, false));
    ((bw_category_key *)unknown)[count++] = key;
  }
  return bw_append_keys(grown, NULL, axis, unknown, count);
}

bool bw_is_category_prefix(const bw_axis *axis, const bw_axis *longer) {
  if (axis->bins > longer->bins) return false;
  const bw_category_key *keys = bw_table_of(axis)->keys, *others = bw_table_of(longer)->keys;
  if (keys == others) return true;
  for (int64_t bin = 0; bin < axis->bins; bin++)
    if (!bw_are_equal_keys(&keys[bin], &others[bin])) return false;
  return true;
}

static bw_status join(const bw_axis **joined, const bw_axis *axis, const bw_axis *other) {
  if (bw_is_category_prefix(other, axis)) return bw_give_axis(joined, axis);
  return bw_append_keys(joined, NULL, axis, bw_table_of(other)->keys, other->bins);
}

static bw_status check_has_all(const bw_axis *axis, const bw_axis *other) {
  for (int64_t bin = 0; bin < other->bins; bin++) {
    bw_value category = bw_category_at(other, bin);
    BW_REQUIRE(bw_category_slot(axis, &category) <= axis->bins,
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
  return bw_some_categories(emptied, axis, 0, bw_table_of(axis)->given, true);
}

static int64_t bin_after_growth(const bw_axis *axis, int64_t bin, const bw_axis *grown,
                                int64_t *run) {
  if (bin == 0 && bw_is_category_prefix(axis, grown)) *run = axis->bins;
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
  for (int64_t i = 0; i < count; i++) {
    bw_category_key key = bw_key_of(&values[i]);
    bytes += (int64_t)bw_long_length(&key);
  }
  bw_category_table *axis;
  BW_TRY(bw_new_category_table(&axis, grows ? &growing_kind : &fixed_kind, count, bytes));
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
    bw_category_key key = bw_key_of(&category);
    bw_append_key_if_new(axis, &key);
    BW_REQUIRE(made->bins > i, "values must be distinct, got %s twice",
               bw_show_value(&category).text);
  }
  return bw_give_axis(out, made);
}

bw_status bw_some_categories(const bw_axis **out, const bw_axis *axis, int64_t first, int64_t count,
                             bool grows) {
  BW_SCRATCH(some);
  BW_TRY(bw_allocate(&some, (size_t)count * sizeof(bw_value), false));
  for (int64_t i = 0; i < count; i++) ((bw_value *)some)[i] = bw_category_at(axis, first + i);
  return bw_category_axis(out, some, count, grows);
}

bw_status bw_axis_category(bw_value *category, const bw_axis *axis, int64_t bin) {
  BW_REQUIRE(axis->kind->is_unordered, "a %s axis has no categories", axis->kind->name);
  BW_REQUIRE(bin >= 0 && bin < axis->bins, "bin must be from 0 up to %s, got %s",
             bw_show_integer(axis->bins).text, bw_show_integer(bin).text);
  *category = bw_category_at(axis, bin);
  return BW_OK;
}
