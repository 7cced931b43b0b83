/* Sorting offsets. Each is packed with its key into one int64, which the result has room for. Where
 * a key is too wide for that, its top bits are sorted, and then the next bits of those that tie. */
#include "cpu/sort/radix.h"
#include "cpu/sort/sort.h"

typedef struct {
  bw_keys keys;
  bw_packing packing;
  int64_t *order;
} job;

static int64_t offset_mask(const job *work) {
  return ((int64_t)1 << work->packing.offset_bits) - 1;
}

/* How many of a key's `bits` lowest bits do not fit beside an offset. */
static int excess_bits(int bits, int offset_bits) {
  return (int)bw_max(bits + offset_bits - 63, 0);
}

static bool store_offsets(const void *context, bw_segment sorted);

static bool break_tie(const job *work, bw_segment tied) {
  job next = *work;
  next.packing.dropped_bits = excess_bits(work->packing.dropped_bits, work->packing.offset_bits);
  bw_line line = work->keys.line;
  for (int64_t i = 0; i < tied.length; i++) {
    int64_t offset = tied.keys[i] & offset_mask(work);
    int64_t key = bw_load_key(line.dtype, line.data, offset) ^ work->keys.flip;
    tied.keys[i] = bw_pack(next.packing, key, offset);
  }
  return bw_sort_segment(&(bw_radix_sort){next.packing.offset_bits, store_offsets, &next}, tied);
}

static bool store_offsets(const void *context, bw_segment sorted) {
  const job *work = context;
  int64_t mask = offset_mask(work), *order = work->order + sorted.start;
  if (work->packing.dropped_bits == 0) {
    for (int64_t i = 0; i < sorted.length; i++) order[i] = sorted.keys[i] & mask;
    return true;
  }
  for (int64_t first = 0, end; first < sorted.length; first = end) {
    for (end = first + 1; end < sorted.length; end++)
      if ((sorted.keys[end] ^ sorted.keys[first]) > mask) break;
    if (end - first == 1)
      order[first] = sorted.keys[first] & mask;
    else if (!break_tie(work, bw_subsegment(sorted, first, end)))
      return false;
  }
  return true;
}

bool bw_argsort_line(int64_t *order, bw_line line, bool descending) {
  job work = {.keys = bw_keys_of(line, descending), .order = order};
  if (line.length <= BW_FEW_KEYS) {
    int64_t keys[BW_FEW_KEYS] = {0};
    bw_copy_keys(keys, &work.keys, 0, line.length);
    bw_cpu_kernels()->argsort_few(order, keys, (int)line.length);
    return true;
  }
  bw_key_range range = bw_range_of_keys(&work.keys);
  int offset_bits = bw_bit_width((uint64_t)line.length - 1);
  int key_bits = bw_bit_width(bw_key_distance(range.least, range.greatest));
  work.packing = (bw_packing){range.least, excess_bits(key_bits, offset_bits), offset_bits};
  bw_keys packed = {line, work.keys.flip, &work.packing};
  return bw_sort_keys(&(bw_radix_sort){offset_bits, store_offsets, &work}, &packed,
                      (bw_key_range){0, bw_pack(work.packing, range.greatest, 0)}, order);
}
