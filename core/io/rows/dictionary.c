/* A dictionary is a category axis that grows up to a limit. */
#include "io/rows/dictionary.h"

#include <stdlib.h>

#include "axis/category.h"

bw_dictionary *bw_dictionary_new(int64_t most_values) {
  bw_dictionary *made = malloc(sizeof *made);
  if (!made) return NULL;
  *made = (bw_dictionary){.most_values = most_values};
  if (bw_category_axis(&made->axis, NULL, 0, true) == BW_OK) return made;
  free(made);
  return NULL;
}

void bw_dictionary_free(bw_dictionary *dictionary) {
  bw_axis_release(dictionary->axis);
  free(dictionary);
}

bool bw_dictionary_find(int32_t *codes, const bw_dictionary *dictionary,
                        const bw_category_key *keys, int count) {
  uint32_t *slots = (uint32_t *)codes;
  bw_find_keys(slots, dictionary->axis, keys, count);
  int32_t absent = dictionary->is_full ? (int32_t)dictionary->axis->bins : BW_UNKNOWN_CODE;
  int unknown = 0;
  for (int i = 0; i < count; i++) {
    codes[i] = slots[i] ? (int32_t)slots[i] - 1 : absent;
    unknown += codes[i] == BW_UNKNOWN_CODE;
  }
  return unknown == 0;
}

/* Whether so many would all fit even if each were new. */
static bool has_room_for(const bw_dictionary *dictionary, int count) {
  return !dictionary->is_full && dictionary->axis->bins + count <= dictionary->most_values;
}

static bw_status add_all(int32_t *codes, bw_dictionary *dictionary, const bw_category_key *keys,
                         int count) {
  uint32_t *slots = (uint32_t *)codes;
  const bw_axis *grown;
  BW_TRY(bw_append_keys(&grown, slots, dictionary->axis, keys, count));
  bw_replace_axis(&dictionary->axis, grown);
  for (int i = 0; i < count; i++) codes[i] = (int32_t)slots[i] - 1;
  return BW_OK;
}

static bw_status add_one(int32_t *code, bw_dictionary *dictionary, const bw_category_key *key) {
  if (bw_dictionary_find(code, dictionary, key, 1)) return BW_OK;
  if (has_room_for(dictionary, 1)) return add_all(code, dictionary, key, 1);
  dictionary->is_full = true;
  *code = (int32_t)dictionary->axis->bins;
  return BW_OK;
}

bw_status bw_dictionary_add_keys(int32_t *codes, bw_dictionary *dictionary,
                                 const bw_category_key *keys, int count) {
  if (has_room_for(dictionary, count)) return add_all(codes, dictionary, keys, count);
  for (int i = 0; i < count; i++) BW_TRY(add_one(&codes[i], dictionary, &keys[i]));
  return BW_OK;
}

bw_status bw_dictionary_add(int64_t *code, bw_dictionary *dictionary, const bw_value *value) {
  bw_category_key key = bw_key_of(value);
  int32_t found;
  BW_TRY(add_one(&found, dictionary, &key));
  *code = found;
  return BW_OK;
}
