#include "base/free_list.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { UNIT = 64, STEPS = 8, CLASSES = 17 * STEPS, MOST_KEPT_BYTES = 64 << 20 };

#ifdef __SANITIZE_ADDRESS__ /* reuse would hide faults from it */
enum { REUSING = false };
#else
enum { REUSING = true };
#endif

/* Nobody waits for the lock, as malloc can always serve instead. So a fork cannot hang on it. */
static struct {
  atomic_flag busy;
  size_t bytes;
  bw_block_header *first[CLASSES];
} free_list = {.busy = ATOMIC_FLAG_INIT};

static bool try_lock(void) {
  return !atomic_flag_test_and_set_explicit(&free_list.busy, memory_order_acquire);
}

static void unlock(void) { atomic_flag_clear_explicit(&free_list.busy, memory_order_release); }

static bool is_reusable(size_t bytes) { return REUSING && bytes > 0 && bytes <= BW_LARGEST_REUSED; }

typedef struct {
  size_t number, bytes;
} size_class;

/* Sizes go up in STEPS steps for each doubling. */
static size_class class_of(size_t bytes) {
  size_t units = (bytes - 1) / UNIT;
  int doublings = __builtin_clzl(STEPS) - __builtin_clzl(units | STEPS);
  size_t steps = units >> doublings;
  return (size_class){(size_t)doublings * STEPS + steps, (steps + 1) * UNIT << doublings};
}

size_t bw_reusable_size(size_t bytes) { return is_reusable(bytes) ? class_of(bytes).bytes : bytes; }

bw_block_header *bw_reuse_block(size_t bytes) {
  if (!is_reusable(bytes) || !try_lock()) return NULL;
  size_class size = class_of(bytes);
  bw_block_header *block = free_list.first[size.number];
  if (block) {
    free_list.first[size.number] = block->next_free;
    free_list.bytes -= size.bytes;
  }
  unlock();
  return block;
}

static void free_all(void) {
  for (int k = 0; k < CLASSES; k++)
    for (bw_block_header *block; (block = free_list.first[k]);) {
      free_list.first[k] = block->next_free;
      free(block->allocation);
    }
  free_list.bytes = 0;
}

void bw_retire_block(bw_block_header *block) {
  if (!is_reusable(block->bytes) || !try_lock()) {
    free(block->allocation);
    return;
  }
  size_class size = class_of(block->bytes);
  if (free_list.bytes + size.bytes > MOST_KEPT_BYTES) free_all(); /* they have fallen out of use */
  block->next_free = free_list.first[size.number];
  free_list.first[size.number] = block;
  free_list.bytes += size.bytes;
  unlock();
}

void bw_empty_free_list(void) {
  if (!try_lock()) return;
  free_all();
  unlock();
}
