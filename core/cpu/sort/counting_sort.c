#include "cpu/sort/counting_sort.h"

#include "axis/edges.h"

enum { SLICES_PER_WORKER = 4, KEYS_PER_COUNT = 8, CACHE_LINE = 64 };

bw_counting_sort bw_buckets_over(const bw_keys *keys, bw_key_range range, int bits,
                                 int least_shift) {
  uint64_t span = bw_key_distance(range.least, range.greatest);
  int shift = (int)bw_max(bw_bit_width(span) - bits, least_shift);
  return (bw_counting_sort){*keys, range.least, shift, .buckets = (int64_t)(span >> shift) + 1};
}

static int workers_for(const bw_counting_sort *sort) {
  return bw_workers_for(2 * sort->keys.line.length);
}

static int64_t *counts_of(const bw_counting_sort *sort, int64_t start) {
  return sort->counts + start / sort->slice_length * (sort->buckets + 1);
}

BW_INLINE uint64_t bucket_of(const bw_counting_sort *sort, int64_t key) {
  uint64_t bucket = bw_key_distance(sort->least, key) >> sort->shift;
  return bucket < (uint64_t)sort->buckets ? bucket : (uint64_t)sort->buckets;
}

/* By int_bincount's kernels. */
static void count_ids(const bw_counting_sort *sort, int64_t *counts, bw_line ids) {
  bw_prepared_axis axis = {0};
  bw_prepare_ids(&axis, sort->least, sort->buckets, ids.dtype);
  bw_tensor x = bw_view_of(ids);
  bw_table table = {.cell = &bw_count_cell, .first = bw_host_view(counts, BW_INT64, sort->buckets)};
  bw_cpu_count(&(bw_plan){.axis_count = 1, .axes = &axis, .x = &x, .table = &table});
  int64_t outside = ids.length;
  for (int64_t bucket = 0; bucket < sort->buckets; bucket++) outside -= counts[bucket];
  counts[sort->buckets] = outside;
}

static bool has_bucket_for_each_id(const bw_counting_sort *sort) {
  const bw_keys *keys = &sort->keys;
  return bw_is_integer(keys->line.dtype) && !keys->flip && !keys->packing && sort->shift == 0 &&
         sort->buckets > 0;
}

static void count_slice(const void *context, int64_t start, int64_t end, int worker) {
  const bw_counting_sort *sort = context;
  int64_t *counts = counts_of(sort, start), buffer[BW_BLOCK];
  if (has_bucket_for_each_id(sort)) {
    count_ids(sort, counts, bw_part_of(sort->keys.line, start, end - start));
    return;
  }
  bw_counting_sort copy = *sort; /* which no count can alias, so that it stays in registers */
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    const int64_t *keys = bw_read_keys(&sort->keys, start, n, buffer);
    for (int i = 0; i < n; i++) counts[bucket_of(&copy, keys[i])]++;
  }
}

bool bw_count_buckets(bw_counting_sort *sort) {
  int64_t length = sort->keys.line.length, row = sort->buckets + 1;
  int workers = workers_for(sort);
  int64_t most_slices = workers > 1 ? SLICES_PER_WORKER * (int64_t)workers : 1;
  sort->slice_length =
      bw_divide_up(length, bw_clamp(length / KEYS_PER_COUNT / row, 1, most_slices));
  sort->slices = bw_divide_up(length, sort->slice_length);
  sort->counts = bw_try_allocate((size_t)((sort->slices + 1) * row + 1) * sizeof(int64_t), true);
  if (!sort->counts) return false;
  bw_parallel(workers, length, sort->slice_length, count_slice, sort);

  sort->starts = sort->counts + sort->slices * row;
  for (int64_t bucket = 0, total = 0; bucket < row; bucket++) {
    for (int64_t slice = 0; slice < sort->slices; slice++)
      total += sort->counts[slice * row + bucket];
    sort->starts[bucket + 1] = total;
  }
  return true;
}

typedef struct {
  const bw_counting_sort *sort;
  int64_t *out;
  bool as_offsets;
} placing;

static void place_slice(const void *context, int64_t start, int64_t end, int worker) {
  const placing *work = context;
  bw_counting_sort sort = *work->sort;
  int64_t *out = work->out, *cursors = counts_of(&sort, start), buffer[BW_BLOCK];
  bool as_offsets = work->as_offsets;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    const int64_t *keys = bw_read_keys(&work->sort->keys, start, n, buffer);
    for (int i = 0; i < n; i++) {
      int64_t *cursor = &cursors[bucket_of(&sort, keys[i])], place = *cursor;
      if (place < 0) continue;
      *cursor = place + 1;
      /* The hardware cannot follow this many streams, so each asks for its own next line. */
      bw_prefetch_byte(out + place, CACHE_LINE);
      out[place] = as_offsets ? start + i : keys[i];
    }
  }
}

void bw_place_buckets(int64_t *out, const bw_counting_sort *sort, const int64_t *places,
                      bool as_offsets) {
  for (int64_t bucket = 0, row = sort->buckets + 1; bucket < row; bucket++)
    for (int64_t slice = 0, place = places[bucket]; slice < sort->slices; slice++) {
      int64_t *entry = &sort->counts[slice * row + bucket], count = *entry;
      *entry = place;
      if (place >= 0) place += count;
    }
  bw_parallel(workers_for(sort), sort->keys.line.length, sort->slice_length, place_slice,
              &(placing){sort, out, as_offsets});
}

bw_status bw_cpu_group(const bw_tensor *order, const bw_tensor *offsets, const bw_tensor *ids) {
  int64_t groups = offsets->shape[0] - 1;
  BW_COUNTING_SORT(sort) = {.keys.line = {ids->dtype, ids->data, bw_numel(ids)}, .buckets = groups};
  if (!bw_count_buckets(&sort))
    return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory to count %s groups",
                   bw_show_integer(groups).text);
  memcpy(offsets->data, sort.starts, (size_t)(groups + 1) * sizeof(int64_t));
  bw_place_buckets(order->data, &sort, sort.starts, true);
  return BW_OK;
}
