/* Freed blocks, kept for reuse. A collector frees its garbage all at once, which malloc answers by
 * returning the pages to the system; faulting them in again costs ten times as much as filling. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { BW_LARGEST_SPARE = 32 << 20 };

/* Sits just before the memory that the caller gets. */
typedef struct bw_block_header {
  void *allocation;
  size_t bytes;
  struct bw_block_header *next_spare;
} bw_block_header;

/* The room that a block needs in order to serve any request of about this size later. */
size_t bw_reusable_size(size_t bytes);

/* A spare with room for `bytes`, or NULL. */
bw_block_header *bw_take_spare(size_t bytes);
/* Keeps the block, or frees it. */
void bw_retire_block(bw_block_header *block);
void bw_free_spares(void);
