#include "cpu/blocks.h"

/* Walks a tensor in runs along its last dimension. */
typedef struct {
  const bw_tensor *t;
  int64_t position[BW_MAX_DIMS];
  int64_t offset, length, stride; /* of the present run */
  int64_t done, total;            /* elements before it, and in all */
} walk;

BW_INLINE void start_walk(walk *run, const bw_tensor *t, int64_t start, int64_t total) {
  int last = t->ndim - 1;
  run->t = t;
  run->offset = run->done = 0;
  run->total = total;
  run->stride = t->strides[last];
  run->length = last > 0 ? bw_min(total, t->shape[last] - start % t->shape[last]) : total;
  for (int d = last; d > 0; d--) {
    run->position[d] = start % t->shape[d];
    run->offset += run->position[d] * t->strides[d];
    start /= t->shape[d];
  }
  run->position[0] = start;
  run->offset += start * t->strides[0];
}

BW_INLINE bool next_run(walk *run) {
  run->done += run->length;
  if (run->done == run->total) return false;
  const bw_tensor *t = run->t;
  int d = t->ndim - 1;
  run->length = bw_min(run->total - run->done, t->shape[d]);
  do {
    run->offset -= run->position[d] * t->strides[d];
    run->position[d--] = 0;
  } while (d > 0 && run->position[d] + 1 == t->shape[d]);
  run->position[d]++;
  run->offset += t->strides[d];
  return true;
}

static const void *pack(walk *run, bw_block *into) {
  int64_t size = bw_size_of(run->t->dtype);
  do {
    bw_cpu_kernels()->move(size, (char *)into + run->done * size, 1,
                           bw_address(run->t, run->offset), run->stride, run->length);
  } while (next_run(run));
  return into;
}

const void *bw_read_indirect(const bw_tensor *t, int64_t start, int64_t n, bw_dtype as,
                             bw_block *buffer) {
  walk run;
  start_walk(&run, t, start, n);
  bool packed = run.stride == 1 && run.length == n;
  const void *first = bw_address(t, run.offset);
  if (t->dtype == as) return packed ? first : pack(&run, buffer);
  bw_block staged;
  bw_cpu_kernels()->convert(as, buffer, t->dtype, packed ? first : pack(&run, &staged), n);
  return buffer;
}

void bw_write(const bw_tensor *t, int64_t start, int64_t n, bw_dtype from, const void *values) {
  const bw_kernels *kernels = bw_cpu_kernels();
  int64_t size = bw_size_of(t->dtype);
  walk run;
  start_walk(&run, t, start, n);
  char *first = bw_address(t, run.offset);
  if (values == first) return;
  bw_block staged;
  if (from != t->dtype) {
    bool packed = run.stride == 1 && run.length == n;
    kernels->convert(t->dtype, packed ? first : (char *)&staged, from, values, n);
    if (packed) return;
    values = &staged;
  }
  do {
    kernels->move(size, bw_address(t, run.offset), run.stride,
                  (const char *)values + run.done * size, 1, run.length);
  } while (next_run(&run));
}

void bw_block_offsets(const bw_tensor *t, int64_t start, int n, int64_t *offsets) {
  walk run;
  start_walk(&run, t, start, n);
  do {
    int64_t *into = offsets + run.done, offset = run.offset;
    for (int64_t i = 0; i < run.length; i++, offset += run.stride) into[i] = offset;
  } while (next_run(&run));
}
