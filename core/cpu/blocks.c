#include "cpu/blocks.h"

/* Walks a tensor in spans along its last dimension. */
typedef struct {
  const bw_tensor *t;
  int64_t position[BW_MAX_DIMS];
  int64_t offset, length, stride; /* of the present span */
  int64_t done, total;            /* elements before it, and in all */
} walk;

BW_INLINE void start_walk(walk *span, const bw_tensor *t, int64_t start, int64_t total) {
  int last = t->ndim - 1;
  span->t = t;
  span->offset = span->done = 0;
  span->total = total;
  span->stride = t->strides[last];
  span->length = last > 0 ? bw_min(total, t->shape[last] - start % t->shape[last]) : total;
  for (int d = last; d > 0; d--) {
    span->position[d] = start % t->shape[d];
    span->offset += span->position[d] * t->strides[d];
    start /= t->shape[d];
  }
  span->position[0] = start;
  span->offset += start * t->strides[0];
}

BW_INLINE bool next_span(walk *span) {
  span->done += span->length;
  if (span->done == span->total) return false;
  const bw_tensor *t = span->t;
  int d = t->ndim - 1;
  span->length = bw_min(span->total - span->done, t->shape[d]);
  do {
    span->offset -= span->position[d] * t->strides[d];
    span->position[d--] = 0;
  } while (d > 0 && span->position[d] + 1 == t->shape[d]);
  span->position[d]++;
  span->offset += t->strides[d];
  return true;
}

static const void *pack(walk *span, bw_block *into) {
  int64_t size = bw_size_of(span->t->dtype);
  do {
    bw_cpu_kernels()->move(size, (char *)into + span->done * size, 1,
                           bw_address(span->t, span->offset), span->stride, span->length);
  } while (next_span(span));
  return into;
}

const void *bw_read_indirect(const bw_tensor *t, int64_t start, int64_t n, bw_dtype as,
                             bw_block *buffer) {
  walk span;
  start_walk(&span, t, start, n);
  bool packed = span.stride == 1 && span.length == n;
  const void *first = bw_address(t, span.offset);
  if (t->dtype == as) return packed ? first : pack(&span, buffer);
  bw_block staged;
  bw_cpu_kernels()->convert(as, buffer, t->dtype, packed ? first : pack(&span, &staged), n);
  return buffer;
}

void bw_write(const bw_tensor *t, int64_t start, int64_t n, bw_dtype from, const void *values) {
  const bw_kernels *kernels = bw_cpu_kernels();
  int64_t size = bw_size_of(t->dtype);
  walk span;
  start_walk(&span, t, start, n);
  char *first = bw_address(t, span.offset);
  if (values == first) return;
  bw_block staged;
  if (from != t->dtype) {
    bool packed = span.stride == 1 && span.length == n;
    kernels->convert(t->dtype, packed ? first : (char *)&staged, from, values, n);
    if (packed) return;
    values = &staged;
  }
  do {
    kernels->move(size, bw_address(t, span.offset), span.stride,
                  (const char *)values + span.done * size, 1, span.length);
  } while (next_span(&span));
}

void bw_block_offsets(const bw_tensor *t, int64_t start, int n, int64_t *offsets) {
  walk span;
  start_walk(&span, t, start, n);
  do {
    int64_t *into = offsets + span.done, offset = span.offset;
    for (int64_t i = 0; i < span.length; i++, offset += span.stride) into[i] = offset;
  } while (next_span(&span));
}
