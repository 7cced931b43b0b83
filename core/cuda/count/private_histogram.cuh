/* Counts whose whole table fits in a block's shared memory, in interleaved sub-histograms. With 32
 * each lane of a warp has a bank to itself, so no data can make lanes collide. Where a block has
 * several lines, each has its own. */
#pragma once

#include "cuda/count/layout.h"
#include "cuda/launch.cuh"

namespace binwise {

class private_histogram {
public:
  struct result {
    void *table;
    bool is_stored; /* no other block has these lines, so it stores them, in `dtype` */
    bw_dtype dtype;
  };

  __device__ private_histogram(const count_layout &given, const result &out, uint32_t line)
      : layout(given), into(out), first_line(line), own_copy(counts() + threadIdx.x % given.copies),
        row_bytes(given.copies * (uint32_t)sizeof(unsigned)) {
    for (uint32_t i = threadIdx.x; i < layout.entries; i += blockDim.x) counts()[i] = 0;
  }

  /* Where the block's other shared memory starts. */
  __device__ unsigned *end() const { return counts() + layout.entries; }

  /* The row need not be a cell. Counting in bytes makes its address one instruction. */
  __device__ void add_to_row(uint32_t row, unsigned amount) const {
    uint32_t offset = row * row_bytes;
    atomicAdd(reinterpret_cast<unsigned *>(reinterpret_cast<char *>(own_copy) + offset), amount);
  }

  /* What is outside is counted in a spare row, which saves a branch. */
  __device__ void add(uint32_t cell, unsigned amount, uint32_t first = 0) const {
    add_to_row(cell < layout.cells ? first + cell : layout.cells, amount);
  }

  __device__ void merge() const {
    uint32_t lines = (uint32_t)bw_min(layout.lines_per_block, layout.lines - first_line);
    uint32_t copies_per_line = layout.copies / layout.lines_per_block;
    for (uint32_t i = threadIdx.x; i < lines * layout.cells; i += blockDim.x) {
      uint32_t line = i / layout.cells, row = i % layout.cells + layout.first_row, total = 0;
#pragma unroll 1
      for (uint32_t k = 0; k < copies_per_line; k++) { /* each thread starts at its own bank */
        uint32_t copy = line + layout.lines_per_block * ((row + k) & (copies_per_line - 1));
        total += counts()[row * layout.copies + copy];
      }
      give(first_line * layout.cells + i, total);
    }
  }

private:
  const count_layout &layout;
  const result &into;
  uint32_t first_line;
  unsigned *own_copy;
  uint32_t row_bytes;

  __device__ static unsigned *counts() { return shared_array<unsigned>(); }

  __device__ void give(uint32_t cell, unsigned total) const {
    if (into.is_stored && into.dtype == BW_INT32)
      static_cast<unsigned *>(into.table)[cell] = total;
    else if (into.is_stored)
      static_cast<word *>(into.table)[cell] = total;
    else if (total > 0)
      atomicAdd(static_cast<word *>(into.table) + cell, word{total});
  }
};

} // namespace binwise
