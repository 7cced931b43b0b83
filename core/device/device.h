/* The memory of a GPU. Tensors reach it through this table, and know nothing else of CUDA. */
#pragma once

#include "binwise.h"

/* Whose work may still be using some memory. */
typedef enum { BW_BINWISE_ALONE, BW_ANY_LIBRARY } bw_users;

typedef struct {
  /* A build without CUDA refuses every device here, so nothing else is reached. */
  bw_status (*check)(int device);
  bw_status (*allocate)(void **memory, int device, size_t bytes, bool zeroed);
  /* The memory is not used again before that work is done, whichever thread has queued it. */
  void (*free)(void *memory, int device, size_t bytes, bw_users users);
  bw_status (*clear)(void *memory, int device, size_t bytes);
  /* One side may be BW_CPU. Host memory is free for other use when this returns. */
  bw_status (*transfer)(void *to, int to_device, const void *from, int from_device, size_t bytes);
  /* Waits for that work. */
  void (*finish)(int device, bw_users users);
} bw_device_memory;

extern const bw_device_memory bw_gpu;
