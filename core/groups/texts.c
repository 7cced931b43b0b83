/* Sorting the text of a dictionary, and keeping some of it. */
#include "axis/category.h"
#include "base/memory.h"
#include "groups/groups.h"

enum { BYTES_PER_PREFIX = 7, SHORTEST_RADIX_SORT = 64, DEEPEST_RADIX_SORT = 16 };

/* ---- Sorting. A radix sort orders the texts by their next few bytes, and then any that tie. ----
 */

/* Some bins whose first `offset` bytes are the same. */
typedef struct {
  const bw_axis *dictionary;
  int64_t *bins, count;
  size_t offset;
} run;

typedef struct {
  bw_value text;
  int64_t bin;
} text_of_bin;

static int compare_texts(const void *first, const void *second) {
  const bw_value *a = &((const text_of_bin *)first)->text,
                 *b = &((const text_of_bin *)second)->text;
  int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
  return order ? order : (a->length > b->length) - (a->length < b->length);
}

static bw_status sort_by_comparing(run some) {
  BW_SCRATCH(room);
  BW_TRY(bw_allocate(&room, (size_t)some.count * sizeof(text_of_bin), false));
  text_of_bin *texts = room;
  for (int64_t i = 0; i < some.count; i++)
    texts[i] = (text_of_bin){bw_category_at(some.dictionary, some.bins[i]), some.bins[i]};
  qsort(texts, (size_t)some.count, sizeof *texts, compare_texts);
  for (int64_t i = 0; i < some.count; i++) some.bins[i] = texts[i].bin;
  return BW_OK;
}

static size_t shared_length(run some) {
  bw_value first = bw_category_at(some.dictionary, some.bins[0]);
  size_t shared = first.length;
  for (int64_t i = 1; i < some.count && shared > some.offset; i++) {
    bw_value other = bw_category_at(some.dictionary, some.bins[i]);
    size_t length = some.offset;
    while (length < shared && length < other.length && other.text[length] == first.text[length])
      length++;
    shared = length;
  }
  return shared;
}

/* The bytes from the offset, and then how many there are, which puts a shorter text first. */
static int64_t prefix_of(bw_value text, size_t offset) {
  int64_t prefix = 0, length = bw_min((int64_t)(text.length - offset), BYTES_PER_PREFIX);
  for (int64_t i = 0; i < length; i++)
    prefix = prefix << 8 | (uint8_t)text.text[(int64_t)offset + i];
  return prefix << 8 * (BYTES_PER_PREFIX - length) << 3 | length;
}

static bw_status sort_run(run some, int depth) {
  if (some.count < 2) return BW_OK;
  if (some.count < SHORTEST_RADIX_SORT || depth == DEEPEST_RADIX_SORT)
    return sort_by_comparing(some);
  size_t offset = shared_length(some);
  BW_LOCAL(prefixes);
  BW_LOCAL(order);
  BW_TRY(bw_empty(&prefixes, 1, &some.count, BW_INT64, BW_CPU));
  int64_t *prefix = prefixes.data;
  for (int64_t i = 0; i < some.count; i++)
    prefix[i] = prefix_of(bw_category_at(some.dictionary, some.bins[i]), offset);
  BW_TRY(bw_argsort(&order, &prefixes, 0, false));

  BW_LOCAL(sorted_bins);
  BW_LOCAL(sorted_prefixes);
  bw_tensor bins = bw_host_view(some.bins, BW_INT64, some.count);
  BW_TRY(bw_take(&sorted_bins, &bins, &order, 0));
  BW_TRY(bw_take(&sorted_prefixes, &prefixes, &order, 0));
  BW_TRY(bw_copy(&bins, &sorted_bins));
  prefix = sorted_prefixes.data;
  for (int64_t start = 0, end = 0; start < some.count; start = end) {
    while (end < some.count && prefix[end] == prefix[start]) end++;
    BW_TRY(
        sort_run((run){some.dictionary, some.bins + start, end - start, offset + BYTES_PER_PREFIX},
                 depth + 1));
  }
  return BW_OK;
}

bw_status bw_text_order(bw_tensor *order, const bw_axis *dictionary) {
  BW_TRY(bw_check_category_type(dictionary, true));
  BW_LOCAL(bins);
  BW_TRY(bw_empty(&bins, 1, &dictionary->bins, BW_INT64, BW_CPU));
  for (int64_t bin = 0; bin < dictionary->bins; bin++) ((int64_t *)bins.data)[bin] = bin;
  BW_TRY(sort_run((run){dictionary, bins.data, dictionary->bins, 0}, 0));
  return bw_give(order, &bins);
}

/* ---- Keeping some ---- */

int64_t bw_text_bytes(const bw_axis *dictionary) { return bw_long_text_bytes(dictionary); }

bw_status bw_take_categories(const bw_axis **out, const bw_axis *dictionary,
                             const bw_tensor *bins) {
  BW_SCRATCH(values);
  BW_TRY(bw_allocate(&values, (size_t)bins->shape[0] * sizeof(bw_value), false));
  for (int64_t i = 0; i < bins->shape[0]; i++)
    BW_TRY(bw_axis_category((bw_value *)values + i, dictionary, ((const int64_t *)bins->data)[i]));
  return bw_category_axis(out, values, bins->shape[0], true);
}
