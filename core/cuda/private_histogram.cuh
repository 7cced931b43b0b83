/* Adding up cells within a block, by privatisation. The block's private histogram lives in shared
 * memory, and is merged into the result when the block ends. An Amount is `unsigned` for counts,
 * whose shared atomics are native, or `double` for weights. */
#pragma once

#include "cuda/runtime.cuh"

extern __shared__ double block_memory[];

namespace binwise {

struct histogram_layout {
  void *table;
  double *squares; /* or null */
  uint32_t cells;
  uint32_t entries; /* in shared memory, for the table and again for the squares */
  uint32_t copy_bits;
};

template <typename Amount> class private_histogram {
public:
  __device__ explicit private_histogram(const histogram_layout &given) : layout(given) {
    for (uint32_t i = threadIdx.x; i < used_entries(); i += blockDim.x) amounts()[i] = 0;
  }

protected:
  static constexpr bool WEIGHTED = sizeof(Amount) == sizeof(double);
  const histogram_layout &layout;

  __device__ bool has_squares() const { return WEIGHTED && layout.squares; }
  __device__ uint32_t used_entries() const { return layout.entries * (has_squares() ? 2 : 1); }
  __device__ static Amount *amounts() { return reinterpret_cast<Amount *>(block_memory); }

  __device__ void add_to_entry(uint32_t entry, Amount amount) const {
    atomicAdd(amounts() + entry, amount);
    if (has_squares()) atomicAdd(amounts() + layout.entries + entry, amount * amount);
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
};

/* The whole table, in up to 32 interleaved sub-histograms. With 32 each lane of a warp has a bank
 * to itself, so no data can make lanes collide. */
template <typename Amount> class whole_histogram : public private_histogram<Amount> {
public:
  using amount = Amount;
  __device__ explicit whole_histogram(const histogram_layout &given)
      : private_histogram<Amount>(given) {}

  __device__ void add(uint32_t cell, Amount weight) const {
    this->add_to_entry(entry(cell, threadIdx.x), weight);
  }

  __device__ void merge() const {
    for (uint32_t cell = threadIdx.x; cell < this->layout.cells; cell += blockDim.x) {
      Amount total = 0, squares = 0;
      for (uint32_t k = 0; k < 1u << this->layout.copy_bits;
           k++) { /* each starts at its own bank */
        total += this->amounts()[entry(cell, cell + k)];
        squares += this->square_at(entry(cell, cell + k));
      }
      this->add_to_result(cell, total, squares);
    }
  }

private:
  __device__ uint32_t entry(uint32_t cell, uint32_t copy) const {
    return cell << this->layout.copy_bits | (copy & ((1u << this->layout.copy_bits) - 1));
  }
};

constexpr uint32_t CACHE_BITS = 11;

/* For a table too large for shared memory. The first cell to ask for an entry keeps it, and the
 * others go straight to the result. Hot cells tend to ask first, and they are the ones that would
 * queue at a global atomic. */
template <typename Amount> class cached_histogram : public private_histogram<Amount> {
public:
  using amount = Amount;
  __device__ explicit cached_histogram(const histogram_layout &given)
      : private_histogram<Amount>(given) {
    for (uint32_t i = threadIdx.x; i < given.entries; i += blockDim.x) owners()[i] = NOBODY;
  }

  __device__ void add(uint32_t cell, Amount weight) const {
    uint32_t entry = cell * 0x9e3779b1u >> (32 - CACHE_BITS);
    uint32_t owner = atomicCAS(owners() + entry, NOBODY, cell);
    if (owner == NOBODY || owner == cell)
      this->add_to_entry(entry, weight);
    else
      this->add_to_result(cell, weight, weight * weight);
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
