/* What the category axis offers beyond a kind's table. Its `index` and `grow` take only int64. */
#pragma once

#include "axis/axis.h"
#include "axis/category_key.h"
#include "tensor/scalar.h"

/* Checks that a category axis can hold text, or else integers. An empty one can hold either. */
bw_status bw_check_category_type(const bw_axis *axis, bool is_text);
/* The value as a category: text, or an integer. */
bw_status bw_as_category(bw_value *category, const bw_value *value);

bw_value bw_category_at(const bw_axis *axis, int64_t bin);
/* Of all the texts that are too long for their keys. */
int64_t bw_long_text_bytes(const bw_axis *axis);
/* The overflow's, if the axis does not have it. */
BW_EXPORT uint32_t bw_category_slot(const bw_axis *axis, const bw_value *category);

/* The axis, with those of the categories appended that it does not have. */
BW_EXPORT bw_status bw_append_categories(const bw_axis **out, const bw_axis *axis,
                                         const bw_value *categories, int64_t count);

/* For many categories of one type, these two are several times as fast as a call for each. The
 * first gives the slot 0 to a key that the axis does not have. */
BW_EXPORT void bw_find_keys(uint32_t *slots, const bw_axis *axis, const bw_category_key *keys,
                            int64_t count);
/* As bw_append_categories, and unless `slots` is NULL it gets each key's slot on the result. */
BW_EXPORT bw_status bw_append_keys(const bw_axis **out, uint32_t *slots, const bw_axis *axis,
                                   const bw_category_key *keys, int64_t count);

/* Whether the bins of `axis` are the first of `longer`, which is how an axis grows. */
bool bw_is_category_prefix(const bw_axis *axis, const bw_axis *longer);
/* A new axis on `count` of its categories, from `first`. */
bw_status bw_some_categories(const bw_axis **out, const bw_axis *axis, int64_t first, int64_t count,
                             bool grows);

/* The slot of a value on an axis of any kind. Among categories, NaN is the missing value. */
bw_status bw_slot_of_value(uint32_t *slot, const bw_axis *axis, const bw_value *value);

/* Whether an axis of any kind would grow to hold a value that it has put in this slot. */
static inline bool bw_must_grow(const bw_axis *axis, uint32_t slot, const bw_value *value) {
  if (!axis->kind->grow) return false;
  double real = value->text ? 0 : bw_nearest_real(&value->number);
  return isfinite(real) && !bw_bin_holds(axis, slot, real);
}
