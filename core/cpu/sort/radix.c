/* Long segments are cut up by their most significant digit, until they fit in the cache. There two
 * digits are sorted from the less significant, which leaves few keys tied. Each step looks at the
 * range of its keys, so that no digit is spent on bits that they share. */
#include "cpu/sort/radix.h"

#include "cpu/sort/counting_sort.h"

enum { MOST_INSERTED = 24, MOST_CACHED = 1 << 15, AIMED_LENGTH_BITS = 12, MOST_DIGIT_BITS = 11 };

static bw_segment swapped(bw_segment segment) {
  return (bw_segment){segment.spare, segment.keys, segment.start, segment.length};
}

/* It starts at a multiple of 2^ignored_bits, so that those bits never carry into a digit. */
static bw_key_range without_ignored_bits(bw_key_range range, int ignored_bits) {
  int64_t mask = (int64_t)(UINT64_MAX << ignored_bits);
  return (bw_key_range){range.least & mask, range.greatest & mask};
}

/* ---- In the cache ---- */

static void insertion_sort(int64_t *keys, int64_t length) {
  for (int64_t i = 1; i < length; i++) {
    int64_t key = keys[i], place = i;
    for (; place > 0 && keys[place - 1] > key; place--) keys[place] = keys[place - 1];
    keys[place] = key;
  }
}

/* Sorts by the two digits above bit `shift` of each key's distance from `least`. It is not inlined,
 * so that its counts leave the stack before the caller recurses. */
__attribute__((noinline)) static void sort_two_digits(bw_segment segment, int64_t least, int shift,
                                                      int digit_bits) {
  uint32_t low[1 << MOST_DIGIT_BITS], high[1 << MOST_DIGIT_BITS], mask = (1u << digit_bits) - 1;
  memset(low, 0, sizeof *low << digit_bits);
  memset(high, 0, sizeof *high << digit_bits);
  int64_t *keys = segment.keys, *spare = segment.spare;
  for (int64_t i = 0; i < segment.length; i++) {
    uint64_t digits = bw_key_distance(least, keys[i]) >> shift;
    low[digits & mask]++;
    high[digits >> digit_bits]++;
  }
  for (uint32_t digit = 0, low_start = 0, high_start = 0; digit <= mask; digit++) {
    uint32_t low_count = low[digit], high_count = high[digit];
    low[digit] = low_start, high[digit] = high_start;
    low_start += low_count, high_start += high_count;
  }
  for (int64_t i = 0; i < segment.length; i++)
    spare[low[bw_key_distance(least, keys[i]) >> shift & mask]++] = keys[i];
  for (int64_t i = 0; i < segment.length; i++)
    keys[high[bw_key_distance(least, spare[i]) >> (shift + digit_bits)]++] = spare[i];
}

static void sort_in_cache(bw_segment segment, int ignored_bits) {
  const int64_t *keys = segment.keys;
  if (segment.length <= MOST_INSERTED) {
    insertion_sort(segment.keys, segment.length);
    return;
  }
  bw_extremes found = bw_cpu_kernels()->extremes(BW_INT64, keys, segment.length);
  bw_key_range range = without_ignored_bits(
      (bw_key_range){found.least.integer, found.greatest.integer}, ignored_bits);
  int top = bw_bit_width(bw_key_distance(range.least, range.greatest));
  if (top == 0) return;
  /* With about a hundred values of the two digits for each key, few keys share one. */
  int digit_bits = (int)bw_min(bw_bit_width((uint64_t)segment.length) / 2 + 4, MOST_DIGIT_BITS);
  int shift = (int)bw_max(top - 2 * digit_bits, ignored_bits);
  sort_two_digits(segment, range.least, shift, (top - shift + 1) / 2);
  if (shift == ignored_bits) return;

  for (int64_t first = 0, end; first < segment.length; first = end) {
    uint64_t digits = bw_key_distance(range.least, keys[first]) >> shift;
    for (end = first + 1; end < segment.length; end++)
      if (bw_key_distance(range.least, keys[end]) >> shift != digits) break;
    if (end - first > 1) sort_in_cache(bw_subsegment(segment, first, end), ignored_bits);
  }
}

/* ---- In memory ---- */

static bool sort_with_own_spare(const bw_radix_sort *sort, int64_t *keys, int64_t start,
                                int64_t length) {
  BW_ROOM(spare, length);
  return spare && bw_sort_segment(sort, (bw_segment){keys, spare, start, length});
}

typedef struct {
  const bw_radix_sort *sort;
  bw_segment whole; /* whose spare is NULL if each bucket has to find its own */
  const int64_t *starts;
  int64_t longest_shared; /* a longer bucket would keep the other threads waiting */
  bool takes_long;        /* which of the two kinds this round sorts */
} buckets;

static bool sort_bucket(const void *context, int64_t bucket) {
  const buckets *all = context;
  int64_t first = all->starts[bucket], end = all->starts[bucket + 1];
  if (first == end || (end - first > all->longest_shared) != all->takes_long) return true;
  if (all->whole.spare) return bw_sort_segment(all->sort, bw_subsegment(all->whole, first, end));
  return sort_with_own_spare(all->sort, all->whole.keys + first, all->whole.start + first,
                             end - first);
}

/* Moves the keys into `to` by their first digit, and then sorts each bucket. */
static bool sort_by_first_digit(const bw_radix_sort *sort, const bw_keys *keys, bw_key_range range,
                                bw_segment to) {
  int bits = (int)bw_min(bw_bit_width((uint64_t)to.length) - AIMED_LENGTH_BITS, MOST_DIGIT_BITS);
  BW_COUNTING_SORT(digit) = bw_buckets_over(keys, range, bits, sort->ignored_bits);
  if (!bw_count_buckets(&digit)) return false;
  bw_place_buckets(to.keys, &digit, digit.starts, false);

  int workers = bw_workers_for(4 * to.length);
  buckets all = {sort, to, digit.starts, to.length / (2 * (int64_t)workers), true};
  if (!bw_run_tasks(1, digit.buckets, 1, sort_bucket, &all)) return false;
  all.takes_long = false;
  return bw_run_tasks(workers, digit.buckets, 1, sort_bucket, &all);
}

bool bw_sort_segment(const bw_radix_sort *sort, bw_segment segment) {
  if (segment.length <= MOST_CACHED) {
    sort_in_cache(segment, sort->ignored_bits);
    return sort->take(sort->context, segment);
  }
  bw_keys keys = bw_plain_keys(segment.keys, segment.length);
  bw_key_range range = without_ignored_bits(bw_range_of_keys(&keys), sort->ignored_bits);
  if (range.least == range.greatest) return sort->take(sort->context, segment);
  return sort_by_first_digit(sort, &keys, range, swapped(segment));
}

bool bw_sort_keys(const bw_radix_sort *sort, const bw_keys *keys, bw_key_range range,
                  int64_t *room) {
  int64_t length = keys->line.length;
  if (length > MOST_CACHED)
    return sort_by_first_digit(sort, keys, without_ignored_bits(range, sort->ignored_bits),
                               (bw_segment){room, NULL, 0, length});
  bw_copy_keys(room, keys, 0, length);
  return sort_with_own_spare(sort, room, 0, length);
}
