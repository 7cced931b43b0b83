/* The memory of a GPU. Tensors reach it through this table, and know nothing else of CUDA. */
#pragma once

#include "binwise.h"

typedef struct {
  /* A build without CUDA refuses every device here, so nothing else is reached. */
  bw_status (*check)(int device);
  bw_status (*allocate)(void **memory, int device, size_t bytes, bool zeroed);
  void (*free)(void *memory, int device);
  bw_status (*clear)(void *memory, int device, size_t bytes);
  /* One side may be BW_CPU. Host memory is free for other use when this returns. */
  bw_status (*transfer)(void *to, int to_device, const void *from, int from_device, size_t bytes);
  /* Waits for every stream of the device. */
  void (*finish)(int device);
} bw_device_memory;

extern const bw_device_memory bw_gpu;
