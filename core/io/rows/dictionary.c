/* A dictionary is a category axis that grows up to a limit. */
#include "io/rows/dictionary.h"

#include <stdlib.h>

#include "axis/category.h"

bw_dictionary *bw_dictionary_new(int64_t most_values, int64_t most_bytes) {
  bw_dictionary *made = malloc(sizeof *made);
  if (!made) return NULL;
  *made = (bw_dictionary){.most_values = most_values, .most_bytes = most_bytes};
  if (bw_category_axis(&made->axis, NULL, 0, true) == BW_OK) return made;
  free(made);
  return NULL;
}

void bw_dictionary_free(bw_dictionary *dictionary) {
  bw_axis_release(dictionary->axis);
  free(dictionary);
}

int64_t bw_dictionary_find(const bw_dictionary *dictionary, const bw_value *value) {
  int64_t code = bw_category_slot(dictionary->axis, value) - 1;
  return code < dictionary->axis->bins || dictionary->is_full ? code : -1;
}

bw_status bw_dictionary_add(int64_t *code, bw_dictionary *dictionary, const bw_value *value) {
  *code = bw_dictionary_find(dictionary, value);
  if (*code >= 0) return BW_OK;
  *code = dictionary->axis->bins;
  int64_t bytes = dictionary->bytes + (int64_t)value->length;
  dictionary->is_full = *code == dictionary->most_values || bytes > dictionary->most_bytes;
  if (dictionary->is_full) return BW_OK;

  const bw_axis *grown;
  BW_TRY(bw_append_categories(&grown, dictionary->axis, value, 1));
  bw_axis_release(dictionary->axis);
  dictionary->axis = grown;
  dictionary->bytes = bytes;
  return BW_OK;
}
