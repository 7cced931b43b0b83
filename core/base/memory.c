#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"

enum { CACHE_LINE = 64, PAGE = 4096, HUGE_PAGE = 2 << 20 };

/* Sits just before the memory that the caller gets. */
typedef struct {
  void *allocation;
  size_t bytes;
} header;

static atomic_int_least64_t bytes_in_use;

int64_t bw_bytes_in_use(void) { return atomic_load_explicit(&bytes_in_use, memory_order_relaxed); }

void bw_count_bytes(int64_t change) {
  atomic_fetch_add_explicit(&bytes_in_use, change, memory_order_relaxed);
}

bw_status bw_allocate(void **memory, size_t bytes, bool zeroed) {
  /* Huge pages spare a large table most of its page faults and TLB misses. */
  bool huge = bytes >= HUGE_PAGE;
  size_t alignment = huge ? HUGE_PAGE : CACHE_LINE;
  size_t total = sizeof(header) + alignment + bytes;
  /* calloc gets fresh pages for free, but for a few bytes it is slower than clearing them. */
  bool cleared_here = zeroed && bytes < PAGE;
  char *allocation = zeroed && !cleared_here ? calloc(1, total) : malloc(total);
  if (!allocation) return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory for %zu bytes", bytes);

  char *start = allocation + sizeof(header);
  start += -(uintptr_t)start % alignment;
  ((header *)start)[-1] = (header){allocation, bytes};
  if (cleared_here) memset(start, 0, bytes);
  if (huge) madvise(start, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
  bw_count_bytes((int64_t)bytes);
  *memory = start;
  return BW_OK;
}

void bw_free(void *memory) {
  if (!memory) return;
  header own = ((header *)memory)[-1];
  bw_count_bytes(-(int64_t)own.bytes);
  free(own.allocation);
}
