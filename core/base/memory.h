/* Host memory, counted so that a garbage collector can be told how much its objects hold. */
#pragma once

#include "base/inline.h"
#include "binwise.h"

enum { BW_CACHE_LINE = 64, BW_HUGE_PAGE = 2 << 20 };

/* The memory starts on a cache line. */
BW_EXPORT bw_status bw_allocate(void **memory, size_t bytes, bool zeroed);
/* The same for memory that the caller can do without: NULL if there is none, and no error. */
void *bw_try_allocate(size_t bytes, bool zeroed);
BW_EXPORT void bw_free(void *memory);

/* Counts memory that was not allocated here: a device's, or a lender's. */
void bw_count_outside_bytes(int64_t change);

static inline void bw_free_scratch(void **memory) { bw_free(*memory); }

/* Declares a pointer that is freed when its scope ends, so that BW_TRY may return anywhere. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration cannot have them */
#define BW_SCRATCH(name) __attribute__((cleanup(bw_free_scratch))) void *name = NULL
