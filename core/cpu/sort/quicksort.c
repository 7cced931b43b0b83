/* Sorting a line by vqsort, in the result's own memory. vqsort has one thread, so a long line is
 * first split among ours: keys from a sample serve as bounds, and each part is sorted alone. */
#include "cpu/sort/sort.h"
#include "cpu/sort/vqsort.h"

enum { MOST_PARTS = 16, SLICES = 64, SAMPLES = 4096, SHORTEST_PART = 1 << 15 };

typedef struct {
  bw_keys keys;
  bw_dtype type; /* of the keys */
  char *out;
  int parts;
  int64_t slice_length;
  bw_wide bounds[MOST_PARTS]; /* the keys of each part but the last are below its bound */
  /* First how many keys each slice has for each part, and then where they go. */
  int64_t (*places)[MOST_PARTS];
  int64_t starts[MOST_PARTS + 1];
  bool is_counting, *has_negative_zero;
} job;

static void sort_keys(const job *work, int64_t start, int64_t end) {
  void *keys = work->out + start * bw_size_of(work->type);
  bw_vqsort(work->type, keys, end - start);
  bw_cpu_kernels()->decode_keys(work->keys.line.dtype, keys, end - start, work->keys.flip);
}

static void sort_part(const void *context, int64_t part, int64_t end, int worker) {
  const job *work = context;
  sort_keys(work, work->starts[part], work->starts[part + 1]);
}

static void choose_bounds(job *work) {
  const bw_kernels *kernels = bw_cpu_kernels();
  bw_line line = work->keys.line;
  int64_t size = bw_size_of(work->type), elements[SAMPLES], keys[SAMPLES];
  kernels->move(size, elements, 1, line.data, (line.length / SAMPLES - 1) | 1, SAMPLES);
  kernels->encode_keys(line.dtype, keys, elements, SAMPLES, work->keys.flip);
  bw_vqsort(work->type, keys, SAMPLES);
  for (int part = 0; part + 1 < work->parts; part++)
    memcpy(&work->bounds[part], (char *)keys + (part + 1) * SAMPLES / work->parts * size,
           (size_t)size);
}

/* Takes the keys of each part in turn from those that are left. */
static void split_block(const job *work, int64_t *places, bw_block *keys, int n) {
  const bw_kernels *kernels = bw_cpu_kernels();
  int64_t size = bw_size_of(work->type);
  bw_prefetch_queue nothing = {0};
  bw_block bound, spare, *rest = &spare;
  uint8_t is_below[BW_BLOCK], bits[BW_BLOCK / 8];
  for (int part = 0; part + 1 < work->parts; part++) {
    kernels->move(size, &bound, 1, &work->bounds[part], 0, n);
    kernels->map(BW_LESS, work->type, is_below, keys, &bound, n, &nothing);
    int below = kernels->mask_bits(bits, is_below, n);
    if (!work->is_counting) {
      kernels->pack(size, rest, keys, bits, n, &nothing);
      memcpy(work->out + places[part] * size, rest, (size_t)(below * size));
    }
    places[part] += below;
    for (int byte = 0; byte < (n + 7) / 8; byte++) bits[byte] = (uint8_t)~bits[byte];
    if (!work->is_counting || part + 2 < work->parts)
      kernels->pack(size, rest, keys, bits, n, &nothing);
    bw_block *used = keys;
    keys = rest, rest = used, n -= below;
  }
  if (!work->is_counting)
    memcpy(work->out + places[work->parts - 1] * size, keys, (size_t)(n * size));
  places[work->parts - 1] += n;
}

static void split_slice(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  int64_t *places = work->places[start / work->slice_length];
  bw_block keys;
  for (; start < end; start += BW_BLOCK) {
    bw_line block = bw_part_of(work->keys.line, start, bw_block_length(start, end));
    if (bw_cpu_kernels()->encode_keys(block.dtype, &keys, block.data, block.length,
                                      work->keys.flip))
      __atomic_store_n(work->has_negative_zero, true, __ATOMIC_RELAXED);
    split_block(work, places, &keys, (int)block.length);
  }
}

static void split_and_sort(job *work) {
  int64_t length = work->keys.line.length, places[SLICES][MOST_PARTS] = {{0}};
  work->places = places;
  work->slice_length = bw_divide_up(length, SLICES);
  choose_bounds(work);
  work->is_counting = true;
  bw_parallel(work->parts, length, work->slice_length, split_slice, work);
  for (int part = 0; part < work->parts; part++) {
    int64_t place = work->starts[part];
    for (int slice = 0; slice < SLICES; slice++) {
      int64_t count = places[slice][part];
      places[slice][part] = place;
      place += count;
    }
    work->starts[part + 1] = place;
  }
  work->is_counting = false;
  bw_parallel(work->parts, length, work->slice_length, split_slice, work);
  bw_parallel(work->parts, work->parts, 1, sort_part, work);
}

bool bw_quicksort_line(void *out, bw_keys keys, int workers) {
  bw_line line = keys.line;
  bool has_negative_zero = false;
  job work = {keys, bw_key_type(line.dtype), out, .has_negative_zero = &has_negative_zero};
  work.parts = (int)bw_min(bw_min(workers, MOST_PARTS), line.length / SHORTEST_PART);
  if (work.parts > 1) {
    split_and_sort(&work);
  } else {
    has_negative_zero =
        bw_cpu_kernels()->encode_keys(line.dtype, out, line.data, line.length, keys.flip);
    sort_keys(&work, 0, line.length);
  }
  return has_negative_zero;
}
