#include "os/pages.h"

#include <sys/mman.h>

static void *or_null(void *mapping) { return mapping == MAP_FAILED ? NULL : mapping; }

void bw_prefer_huge_pages(void *start, size_t bytes) { madvise(start, bytes, MADV_HUGEPAGE); }

void *bw_map_zeros(size_t bytes) {
  return or_null(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void *bw_map_private_copy(int file, size_t bytes) {
  return or_null(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0));
}

void *bw_extend_mapping(void *start, size_t bytes, size_t new_bytes) {
  return or_null(mremap(start, bytes, new_bytes, MREMAP_MAYMOVE));
}
