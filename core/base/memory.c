#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/free_list.h"
#include "os/pages.h"

static atomic_int_least64_t host_bytes, outside_bytes;

int64_t bw_host_bytes(void) { return atomic_load_explicit(&host_bytes, memory_order_relaxed); }

int64_t bw_bytes_in_use(void) {
  return bw_host_bytes() + atomic_load_explicit(&outside_bytes, memory_order_relaxed);
}

void bw_count_outside_bytes(int64_t change) {
  atomic_fetch_add_explicit(&outside_bytes, change, memory_order_relaxed);
}

static bw_block_header *new_block(size_t bytes, bool zeroed) {
  /* Huge pages spare a large table most of its page faults and TLB misses. */
  bool huge = bytes >= BW_HUGE_PAGE;
  size_t alignment = huge ? BW_HUGE_PAGE : BW_CACHE_LINE;
  size_t total = sizeof(bw_block_header) + alignment + bw_reusable_size(bytes);
  char *allocation = zeroed ? calloc(1, total) : malloc(total);
  if (!allocation) return NULL;

  char *start = allocation + sizeof(bw_block_header);
  start += -(uintptr_t)start % alignment;
  if (huge) bw_prefer_huge_pages(start, bytes - bytes % BW_HUGE_PAGE);
  bw_block_header *block = (bw_block_header *)start - 1;
  block->allocation = allocation;
  return block;
}

void *bw_try_allocate(size_t bytes, bool zeroed) {
  bw_block_header *block = bw_reuse_block(bytes);
  if (block && zeroed) memset(block + 1, 0, bytes);
  if (!block) block = new_block(bytes, zeroed);
  if (!block) {
    bw_empty_free_list();
    block = new_block(bytes, zeroed);
  }
  if (!block) return NULL;
  block->bytes = bytes;
  atomic_fetch_add_explicit(&host_bytes, (int64_t)bytes, memory_order_relaxed);
  return block + 1;
}

bw_status bw_allocate(void **memory, size_t bytes, bool zeroed) {
  *memory = bw_try_allocate(bytes, zeroed);
  return *memory ? BW_OK : BW_FAIL(BW_OUT_OF_MEMORY, "out of memory for %zu bytes", bytes);
}

void bw_free(void *memory) {
  if (!memory) return;
  bw_block_header *block = (bw_block_header *)memory - 1;
  atomic_fetch_sub_explicit(&host_bytes, (int64_t)block->bytes, memory_order_relaxed);
  bw_retire_block(block);
}
