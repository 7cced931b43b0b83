/* What the points of a tile add to their cells. Terms has add(table, found, source), and the
 * THREADS that leave it enough registers.
 *
 * A source stands for the tile, whether its points are in tensors or in a program's registers. It
 * has read_weights and read_samples, and says where the `cells` of each of the `fields` lie: one
 * field after another, from `first_cell`. */
#pragma once

#include "cuda/count/exact_sums.cuh"
#include "cuda/count/private_table.cuh"
#include "cuda/count/tile_cells.cuh"

namespace binwise {

struct count_terms {
  static constexpr int THREADS = 768;

  template <typename Table, typename Source>
  __device__ void add(const Table &table, const tile_cells &found, const Source &source) const {
    FOR_TILE(j) table.add(found.of[j], 1, source.first_cell);
  }
};

/* Each weight goes to one field, and if there are two its square goes to the next. */
struct weight_terms {
  static constexpr int THREADS = 768;

  template <typename Source>
  __device__ void add(const private_table<exact_sums> &table, const tile_cells &found,
                      const Source &source) const {
    double weights[TILE];
    source.read_weights(weights);
#pragma unroll 1
    for (uint32_t field = 0; field < source.fields; field++)
      FOR_TILE(j) {
        table.add(found.of[j], weights[j], source.first_cell + field * source.cells);
        weights[j] *= weights[j];
      }
  }
};

} // namespace binwise
