/* Radix selection. A histogram of the keys tells which buckets hold the wanted ranks. Only those
 * buckets are kept, and each is searched in the same way. */
#include "cpu/sort/counting_sort.h"
#include "cpu/sort/sort.h"

enum { MOST_SORTED = 256, MOST_BUCKET_BITS = 14, KEYS_PER_BUCKET_BITS = 3 };

static bool select_by_sorting(int64_t *ranks, int64_t count, bw_line line) {
  int64_t order[MOST_SORTED];
  if (!bw_argsort_line(order, line, false)) return false;
  for (int64_t i = 0; i < count; i++)
    ranks[i] = bw_load_key(line.dtype, line.data, order[ranks[i]]);
  return true;
}

static int64_t length_of(const bw_counting_sort *sort, int64_t bucket) {
  return sort->starts[bucket + 1] - sort->starts[bucket];
}

/* Gives a place to each bucket that holds a rank, and returns how many keys those have in all. */
static int64_t choose_buckets(int64_t *places, const bw_counting_sort *sort, const int64_t *ranks,
                              int64_t count) {
  int64_t total = 0, next = 0;
  for (int64_t bucket = 0; bucket <= sort->buckets; bucket++) {
    int64_t first = next;
    while (next < count && ranks[next] < sort->starts[bucket + 1]) next++;
    places[bucket] = next > first ? total : -1;
    if (next > first) total += length_of(sort, bucket);
  }
  return total;
}

static bool select_in_buckets(int64_t *ranks, int64_t count, const bw_counting_sort *sort) {
  BW_ROOM(places, sort->buckets + 1);
  if (!places) return false;
  int64_t total = choose_buckets(places, sort, ranks, count);
  BW_ROOM(kept, total);
  if (!kept) return false;
  bw_place_buckets(kept, sort, places, false);

  for (int64_t bucket = 0, next = 0; bucket <= sort->buckets; bucket++) {
    if (places[bucket] < 0) continue;
    int64_t first = next;
    while (next < count && ranks[next] < sort->starts[bucket + 1])
      ranks[next++] -= sort->starts[bucket];
    bw_keys keys = bw_plain_keys(kept + places[bucket], length_of(sort, bucket));
    if (!bw_select_keys(ranks + first, next - first, keys.line, bw_range_of_keys(&keys)))
      return false;
  }
  return true;
}

bool bw_select_keys(int64_t *ranks, int64_t count, bw_line line, bw_key_range range) {
  if (line.length <= MOST_SORTED) return select_by_sorting(ranks, count, line);
  int bits = bw_bit_width((uint64_t)line.length) - KEYS_PER_BUCKET_BITS;
  BW_COUNTING_SORT(sort) =
      bw_buckets_over(&(bw_keys){.line = line}, range, (int)bw_min(bits, MOST_BUCKET_BITS), 0);
  if (!bw_count_buckets(&sort)) return false;
  if (sort.shift > 0) return select_in_buckets(ranks, count, &sort);
  for (int64_t i = 0; i < count; i++)
    ranks[i] = sort.least + bw_count_up_to(sort.starts + 1, sort.buckets, ranks[i]);
  return true;
}
