/* Running a kernel on the CPU. A fault in it ends the process, with a message that says where. */
#pragma once

#include "kernel.h"
#include "region.h"

namespace ptx {

struct launch {
  const kernel *code;
  uint32_t blocks_x, blocks_y, threads;
  size_t dynamic_shared_bytes;
  std::vector<char> parameters;
  region *(*device_memory_at)(uint64_t address); /* null if there is none */
};

/* Blocks, warps and the lanes of an atomic come in another order each time. It returns the number
 * of instructions, each of which counts once for every thread that comes to it. */
int64_t run(const launch &given);

} // namespace ptx
