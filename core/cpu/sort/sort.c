/* Sorting values. Their keys are sorted alone, and turned back into values. Elements of 32 or 64
 * bits go to a sorting network if their lines are short and many, or else to vqsort. The radix sort
 * takes what is left. */
#include "cpu/sort/sort.h"

#include "cpu/sort/radix.h"
#include "cpu/sort/vqsort.h"

/* A call of vqsort takes half a microsecond, in which an insertion sort does this many keys. */
enum { SHORTEST_QUICKSORT = 24, FEWEST_LINES_FOR_A_NETWORK = 4 };

typedef struct {
  const bw_tensor *out, *x;
  bool descending;
  int workers; /* for one line */
} job;

/* A key does not keep the sign of a zero. So the zeros are copied again, in their order. */
static void restore_zeros(void *sorted, bw_line line) {
  bw_dtype bits = bw_signed_bits_dtype(line.dtype);
  int64_t magnitude = bw_magnitude_mask(line.dtype), place = 0;
  while (place < line.length && bw_load_integer(bits, sorted, place) != 0) place++;
  for (int64_t i = 0; i < line.length; i++) {
    int64_t element = bw_load_integer(bits, line.data, i);
    if ((element & magnitude) == 0) bw_store_integer(bits, sorted, place++, element);
  }
}

/* ---- By the radix sort ---- */

typedef struct {
  bw_keys keys;
  void *out;
  bool *has_zero;
} radix_job;

BW_INLINE void store_keys(bw_dtype dtype, const radix_job *work, bw_segment sorted) {
  int64_t flip = work->keys.flip;
  void *out = work->out;
  for (int64_t i = 0; i < sorted.length; i++)
    bw_store_key(dtype, out, sorted.start + i, sorted.keys[i] ^ flip);
}

static bool store_values(const void *context, bw_segment sorted) {
  const radix_job *work = context;
  int64_t zero = work->keys.flip, place = bw_count_up_to(sorted.keys, sorted.length, zero - 1);
  if (place < sorted.length && sorted.keys[place] == zero) *work->has_zero = true;

  bw_dtype dtype = work->keys.line.dtype;
  if (dtype == BW_FLOAT32)
    store_keys(BW_FLOAT32, work, sorted);
  else if (dtype == BW_FLOAT64)
    store_keys(BW_FLOAT64, work, sorted);
  else
    store_keys(dtype, work, sorted);
  return true;
}

static bool sort_by_radix(const void *context, int64_t number, bw_line line) {
  const job *all = context;
  bool has_zero = false;
  radix_job work = {bw_keys_of(line, all->descending), bw_address(all->out, number * line.length),
                    &has_zero};
  bool has_room_for_keys = bw_size_of(line.dtype) == sizeof(int64_t);
  BW_ROOM(own_room, has_room_for_keys ? 0 : line.length);
  int64_t *room = has_room_for_keys ? work.out : own_room;
  if (!room || !bw_sort_keys(&(bw_radix_sort){0, store_values, &work}, &work.keys,
                             bw_range_of_keys(&work.keys), room))
    return false;
  if (has_zero && bw_is_float(line.dtype)) restore_zeros(work.out, line);
  return true;
}

/* ---- In the result's own memory ---- */

static bool sort_by_vqsort(const void *context, int64_t number, bw_line line) {
  const job *work = context;
  void *out = bw_address(work->out, number * line.length);
  if (bw_quicksort_line(out, bw_keys_of(line, work->descending), work->workers))
    restore_zeros(out, line);
  return true;
}

static void sort_by_networks(const void *context, int64_t first, int64_t end, int worker) {
  const job *work = context;
  const bw_kernels *kernels = bw_cpu_kernels();
  bw_dtype dtype = work->x->dtype;
  int64_t length = work->x->shape[work->x->ndim - 1], flip = work->descending ? -1 : 0;
  for (int64_t lines; first < end; first += lines) {
    lines = bw_min(BW_NETWORK_BYTES / bw_size_of(dtype), end - first);
    void *keys = bw_address(work->out, first * length);
    bool has_negative_zero = kernels->encode_keys(dtype, keys, bw_address(work->x, first * length),
                                                  lines * length, flip);
    kernels->sort_by_network(bw_key_type(dtype), keys, (int)lines, (int)length);
    kernels->decode_keys(dtype, keys, lines * length, flip);
    for (int64_t line = first; has_negative_zero && line < first + lines; line++)
      restore_zeros(bw_address(work->out, line * length),
                    (bw_line){dtype, bw_address(work->x, line * length), length});
  }
}

static bool argsort(const void *context, int64_t number, bw_line line) {
  const job *work = context;
  return bw_argsort_line((int64_t *)work->out->data + number * line.length, line, work->descending);
}

bw_status bw_cpu_sort(const bw_tensor *out, const bw_tensor *x, bool descending, bool as_offsets) {
  job work = {out, x, descending, bw_workers_for_each_line(x)};
  if (as_offsets) return bw_for_each_line(x, argsort, &work);
  int64_t count = bw_numel(x), length = x->shape[x->ndim - 1], lines = count / length;
  bool is_wide = bw_size_of(x->dtype) >= (int64_t)sizeof(int32_t);
  bool is_short = length <= bw_cpu_kernels()->tuning.longest_network_line;
  if (is_wide && is_short && lines >= FEWEST_LINES_FOR_A_NETWORK) {
    int64_t grain = bw_divide_up(bw_grain_for(out), length * BW_NETWORK_BYTES) * BW_NETWORK_BYTES;
    bw_parallel(bw_workers_for(4 * count), lines, grain, sort_by_networks, &work);
    return BW_OK;
  }
  bool takes_vqsort = bw_vqsort && is_wide && length >= SHORTEST_QUICKSORT;
  return bw_for_each_line(x, takes_vqsort ? sort_by_vqsort : sort_by_radix, &work);
}
