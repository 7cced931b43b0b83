/* A block's table of any kind of cell and any size, in shared memory. If the whole does not fit, it
 * is a cache: the first cell to ask for an entry keeps it, and the others go straight to the
 * result. Hot cells tend to ask first, and they are the ones that would queue at a global atomic.
 *
 * Cells is the result, to which the order of adding makes no difference. It has the WORDS of an
 * entry, which start as EMPTY, and add(cell, amount), add_to_entry(entry, cell, amount) and
 * merge_entry(entry, cell). */
#pragma once

#include "cuda/count/layout.h"
#include "cuda/count/points.cuh"

namespace binwise {

template <typename Cells> class private_table {
public:
  using result = Cells;

  __device__ private_table(const count_layout &given, const Cells &out, uint32_t line)
      : layout(given), into(out), first_line(line), own_copy(threadIdx.x % given.copies),
        own_line_start(start_of_line(own_copy)) {
    for (uint32_t i = threadIdx.x; i < layout.entries * Cells::WORDS; i += blockDim.x)
      shared_array<unsigned>()[i] = Cells::EMPTY;
    for (uint32_t i = threadIdx.x; !layout.is_whole && i < layout.entries; i += blockDim.x)
      owners()[i] = NOBODY;
  }

  /* The cell counts from `first` in its line, unless it is NO_CELL. */
  template <typename Amount>
  __device__ void add(uint32_t cell, Amount amount, uint32_t first = 0) const {
    if (cell != NO_CELL) add_inside(first + cell, amount);
  }

  template <typename Amount> __device__ void add_inside(uint32_t row, Amount amount) const {
    uint32_t in_result = own_line_start + row;
    uint32_t number = row * layout.copies + own_copy;
    if (!layout.is_whole) {
      number = __umulhi(row * 0x9e3779b1u, layout.entries);
      uint32_t owner = atomicCAS(owners() + number, NOBODY, row);
      if (owner != NOBODY && owner != row) return into.add(in_result, amount);
    }
    into.add_to_entry(entry(number), in_result, amount);
  }

  /* An entry that nothing was added to adds nothing, so it does not matter which cell it names. */
  __device__ void merge() const {
    for (uint32_t number = threadIdx.x; number < layout.entries; number += blockDim.x) {
      uint32_t row = layout.is_whole ? number / layout.copies : owners()[number];
      into.merge_entry(entry(number), start_of_line(number % layout.copies) + row);
    }
  }

private:
  static constexpr uint32_t NOBODY = UINT32_MAX;
  const count_layout &layout;
  const Cells &into;
  uint32_t first_line, own_copy, own_line_start;

  __device__ uint32_t start_of_line(uint32_t copy) const {
    return (first_line + copy % layout.lines_per_block) * layout.cells;
  }
  __device__ static unsigned *entry(uint32_t number) {
    return shared_array<unsigned>() + number * Cells::WORDS;
  }
  /* For each entry of a cache, its row. */
  __device__ unsigned *owners() const { return entry(layout.entries); }
};

/* The plainest Cells. */
struct count_cells {
  static constexpr uint32_t WORDS = 1, EMPTY = 0;
  word *counts;

  __device__ void add(uint32_t cell, unsigned more) const { atomicAdd(counts + cell, word{more}); }
  __device__ void add_to_entry(unsigned *entry, uint32_t, unsigned more) const {
    atomicAdd(entry, more);
  }
  __device__ void merge_entry(const unsigned *entry, uint32_t cell) const {
    if (*entry > 0) add(cell, *entry);
  }
};

} // namespace binwise
