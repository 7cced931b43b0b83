/* A free list: blocks kept for reuse. A collector frees its garbage all at once, which malloc
 * answers by returning the pages to the system; faulting them in again costs ten times as much as
 * filling. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { BW_LARGEST_REUSED = 32 << 20 };

/* Sits just before the memory that the caller gets. */
typedef struct bw_block_header {
  void *allocation;
  size_t bytes;
  struct bw_block_header *next_free;
} bw_block_header;

/* The room that a block needs in order to serve any request of about this size later. */
size_t bw_reusable_size(size_t bytes);

/* A kept block with room for `bytes`, or NULL. */
bw_block_header *bw_reuse_block(size_t bytes);
/* Keeps the block, or frees it. */
void bw_retire_block(bw_block_header *block);
void bw_empty_free_list(void);
