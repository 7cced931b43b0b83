/* Work on each line of a contiguous tensor, along its last dimension. */
#pragma once

#include "base/memory.h"
#include "cpu/cpu.h"

typedef struct {
  bw_dtype dtype;
  const void *data;
  int64_t length;
} bw_line;

static inline bw_line bw_part_of(bw_line line, int64_t start, int64_t length) {
  return (bw_line){line.dtype, (const char *)line.data + start * bw_size_of(line.dtype), length};
}

static inline bw_tensor bw_view_of(bw_line line) {
  return bw_host_view((void *)line.data, line.dtype, line.length);
}

/* Returns false if memory ran out. */
typedef bool bw_line_task(const void *context, int64_t number, bw_line line);

/* Threads take whole lines, unless those are few and long. Then each task has the pool. */
bw_status bw_for_each_line(const bw_tensor *x, bw_line_task *task, const void *context);
/* How many threads each of those tasks can have. */
int bw_workers_for_each_line(const bw_tensor *x);

/* Declares room for `count` int64, which lasts until its scope ends. It is NULL if memory ran out.
 * A short line's is on the stack. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them */
#define BW_ROOM(name, count)                                                                       \
  _Alignas(64) int64_t name##_on_stack[BW_BLOCK];                                                  \
  __attribute__((cleanup(bw_free_room))) void *name##_on_heap =                                    \
      (count) > BW_BLOCK ? bw_try_allocate((size_t)(count) * sizeof(int64_t), false) : NULL;       \
  int64_t *name = (count) > BW_BLOCK ? name##_on_heap : name##_on_stack
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void bw_free_room(void **on_heap) {
  if (*on_heap) bw_free(*on_heap);
}
