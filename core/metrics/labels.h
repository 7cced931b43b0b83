/* Lists of labels, in which BW_LABEL_END follows each name or value. */
#pragma once

#include <string.h>

#include "metrics/metrics.h"

/* How many labels a list has, or -1 if it is not one. */
int bw_count_labels(const char *list, size_t bytes);

/* Takes the first label off a list that has one, and gives its length. */
static inline size_t bw_take_label(const char **label, const char **list) {
  const char *end = *label = *list;
  while (*end != (char)BW_LABEL_END) end++;
  *list = end + 1;
  return (size_t)(end - *label);
}

/* Each of these writes the key of a series into BW_MOST_KEY_BYTES, and gives its length, or -1 if a
 * label is bad. The first is quick and does not look into text, so its key serves only to find a
 * series that exists. The second also gives -1 unless the metric has that many labels. */
int bw_write_unchecked_key(char *key, const bw_value *labels, int count);
int bw_write_key(char *key, const bw_recorder *recorder, const bw_value *labels, int count);
