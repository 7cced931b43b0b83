/* Sorting values. Their keys are sorted alone, and turned back into values. */
#include "cpu/sort/sort.h"

#include "cpu/sort/radix.h"

typedef struct {
  bw_keys keys;
  void *out;
  int64_t *first_zero; /* the place that zeros start at, once they are met */
} job;

BW_INLINE void store_keys(bw_dtype dtype, const job *work, bw_segment sorted) {
  int64_t flip = work->keys.flip;
  void *out = work->out;
  for (int64_t i = 0; i < sorted.length; i++)
    bw_store_key(dtype, out, sorted.start + i, sorted.keys[i] ^ flip);
}

static bool store_values(const void *context, bw_segment sorted) {
  const job *work = context;
  int64_t zero = work->keys.flip, place = bw_count_up_to(sorted.keys, sorted.length, zero - 1);
  if (place < sorted.length && sorted.keys[place] == zero) *work->first_zero = sorted.start + place;

  bw_dtype dtype = work->keys.line.dtype;
  if (dtype == BW_FLOAT32)
    store_keys(BW_FLOAT32, work, sorted);
  else if (dtype == BW_FLOAT64)
    store_keys(BW_FLOAT64, work, sorted);
  else
    store_keys(dtype, work, sorted);
  return true;
}

/* A key does not keep the sign of a zero. So the zeros are copied again, in their order. */
static void copy_zeros(void *out, int64_t place, bw_line line) {
  bw_dtype bits = bw_signed_bits_dtype(line.dtype);
  int64_t magnitude = bw_magnitude_mask(line.dtype);
  for (int64_t i = 0; i < line.length; i++) {
    int64_t element = bw_load_integer(bits, line.data, i);
    if ((element & magnitude) == 0) bw_store_integer(bits, out, place++, element);
  }
}

bool bw_sort_line(void *out, bw_line line, bool descending) {
  int64_t first_zero = -1;
  job work = {bw_keys_of(line, descending), out, &first_zero};
  bool is_wide =
      bw_size_of(line.dtype) == sizeof(int64_t); /* so that the result has room for keys */
  BW_ROOM(own_room, is_wide ? 0 : line.length);
  int64_t *room = is_wide ? out : own_room;
  if (!room || !bw_sort_keys(&(bw_radix_sort){0, store_values, &work}, &work.keys,
                             bw_range_of_keys(&work.keys), room))
    return false;
  if (first_zero >= 0 && bw_is_float(line.dtype)) copy_zeros(out, first_zero, line);
  return true;
}

typedef struct {
  const bw_tensor *out;
  bool descending, as_offsets;
} lines_job;

static bool sort_one(const void *context, int64_t number, bw_line line) {
  const lines_job *work = context;
  void *out = bw_address(work->out, number * line.length);
  return work->as_offsets ? bw_argsort_line(out, line, work->descending)
                          : bw_sort_line(out, line, work->descending);
}

bw_status bw_cpu_sort(const bw_tensor *out, const bw_tensor *x, bool descending, bool as_offsets) {
  return bw_for_each_line(x, sort_one, &(lines_job){out, descending, as_offsets});
}
