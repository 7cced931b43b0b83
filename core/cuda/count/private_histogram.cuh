/* Adding up cells within a block, by privatisation. The block's private histogram lives in shared
 * memory, and is merged into the result when the block ends. An Amount is `unsigned` for counts,
 * whose shared atomics are native, or `double` for weights. */
#pragma once

#include <type_traits>

#include "cuda/count/layout.h"
#include "cuda/launch.cuh"

namespace binwise {

template <typename Amount> class private_histogram {
public:
  static constexpr bool WEIGHTED = sizeof(Amount) == sizeof(double);

  __device__ private_histogram(const count_layout &given, uint32_t line)
      : layout(given), first_line(line) {
    for (uint32_t i = threadIdx.x; i < used_entries(); i += blockDim.x) amounts()[i] = 0;
  }

protected:
  const count_layout &layout;
  uint32_t first_line;

  __device__ bool has_squares() const { return WEIGHTED && layout.squares; }
  __device__ uint32_t used_entries() const { return layout.entries * (has_squares() ? 2 : 1); }
  __device__ static Amount *amounts() { return shared_array<Amount>(); }

  __device__ void add_to_entry(Amount *entry, Amount amount) const {
    atomicAdd(entry, amount);
    if (has_squares()) atomicAdd(entry + layout.entries, amount * amount);
  }

  __device__ Amount square_at(uint32_t entry) const {
    return has_squares() ? amounts()[layout.entries + entry] : 0;
  }

  __device__ void add_to_result(uint32_t cell, Amount amount, Amount square) const {
    if (amount == 0 && square == 0) return;
    if constexpr (WEIGHTED) {
      atomicAdd(static_cast<double *>(layout.table) + cell, amount);
      if (has_squares()) atomicAdd(layout.squares + cell, square);
    } else {
      atomicAdd(static_cast<unsigned long long *>(layout.table) + cell, (unsigned long long)amount);
    }
  }

  __device__ void write_result(uint32_t cell, Amount amount) const {
    using narrow = std::conditional_t<WEIGHTED, float, int32_t>;
    using wide = std::conditional_t<WEIGHTED, double, int64_t>;
    if (bw_size_of(layout.dtype) == sizeof(narrow))
      static_cast<narrow *>(layout.table)[cell] = (narrow)amount;
    else
      static_cast<wide *>(layout.table)[cell] = (wide)amount;
  }
};

/* The whole table, in interleaved sub-histograms. With 32 each lane of a warp has a bank to itself,
 * so no data can make lanes collide. Where a block has several lines, each has its own. */
template <typename Amount> class whole_histogram : public private_histogram<Amount> {
public:
  __device__ whole_histogram(const count_layout &given, uint32_t line)
      : private_histogram<Amount>(given, line),
        own_copy(this->amounts() + threadIdx.x % given.copies),
        row_bytes(given.copies * (uint32_t)sizeof(Amount)) {}

  /* The row need not be a cell. Counting in bytes makes its address one instruction. */
  __device__ void add_to_row(uint32_t row, Amount amount) const {
    uint32_t offset = row * row_bytes;
    this->add_to_entry(reinterpret_cast<Amount *>(reinterpret_cast<char *>(own_copy) + offset),
                       amount);
  }

  /* What is outside is counted in a spare row, which saves a branch. A float64 atomic in shared
   * memory is a loop, so weights would gain nothing, and would queue there. */
  __device__ void add(uint32_t cell, Amount amount) const {
    uint32_t cells = this->layout.cells;
    if (!this->WEIGHTED || cell < cells) add_to_row(cell < cells ? cell : cells, amount);
  }

  __device__ void merge() const {
    const count_layout &all = this->layout;
    uint32_t lines = (uint32_t)bw_min(all.lines_per_block, all.lines - this->first_line);
    uint32_t copies_per_line = all.copies / all.lines_per_block;
    for (uint32_t i = threadIdx.x; i < lines * all.cells; i += blockDim.x) {
      uint32_t line = i / all.cells, row = i % all.cells + all.first_row;
      Amount total = 0, squares = 0;
#pragma unroll 1
      for (uint32_t k = 0; k < copies_per_line; k++) { /* each thread starts at its own bank */
        uint32_t copy = line + all.lines_per_block * ((row + k) & (copies_per_line - 1));
        total += this->amounts()[row * all.copies + copy];
        squares += this->square_at(row * all.copies + copy);
      }
      if (all.writes_result)
        this->write_result(this->first_line * all.cells + i, total);
      else
        this->add_to_result(this->first_line * all.cells + i, total, squares);
    }
  }

private:
  Amount *own_copy;
  uint32_t row_bytes;
};

/* For a table too large for shared memory. The first cell to ask for an entry keeps it, and the
 * others go straight to the result. Hot cells tend to ask first, and they are the ones that would
 * queue at a global atomic. A block has one line. */
template <typename Amount> class cached_histogram : public private_histogram<Amount> {
public:
  __device__ cached_histogram(const count_layout &given, uint32_t line)
      : private_histogram<Amount>(given, line) {
    for (uint32_t i = threadIdx.x; i < given.entries; i += blockDim.x) owners()[i] = NOBODY;
  }

  __device__ void add(uint32_t cell_in_line, Amount amount) const {
    if (cell_in_line >= this->layout.cells) return;
    uint32_t cell = this->first_line * this->layout.cells + cell_in_line;
    uint32_t entry = cell * 0x9e3779b1u >> (32 - CACHE_BITS);
    uint32_t owner = atomicCAS(owners() + entry, NOBODY, cell);
    if (owner == NOBODY || owner == cell)
      this->add_to_entry(this->amounts() + entry, amount);
    else
      this->add_to_result(cell, amount, amount * amount);
  }

  __device__ void merge() const {
    for (uint32_t entry = threadIdx.x; entry < this->layout.entries; entry += blockDim.x)
      if (owners()[entry] != NOBODY)
        this->add_to_result(owners()[entry], this->amounts()[entry], this->square_at(entry));
  }

private:
  static constexpr uint32_t NOBODY = UINT32_MAX;
  __device__ uint32_t *owners() const {
    return reinterpret_cast<uint32_t *>(this->amounts() + this->used_entries());
  }
};

} // namespace binwise
