/* Adding all the weights of a point, and their squares, to one cell. */
#pragma once

#include "cpu/kernels.h"

typedef double weight_vector __attribute__((vector_size(BW_WEIGHTS_AT_ONCE * sizeof(double))));

BW_INLINE void add_vectors(weight_vector *restrict table, const uint32_t *cells,
                           const weight_vector *weights, int n, int64_t vectors) {
  for (int i = 0; i < n; i++, weights += vectors) {
    weight_vector *sums = table + 2 * vectors * (cells[i] - 1);
#pragma GCC unroll 4
    for (int64_t k = 0; k < vectors; k++) {
      sums[k] += weights[k];
      sums[vectors + k] += weights[k] * weights[k];
    }
  }
}

/* Both arrays start on a cache line, and so every vector is aligned. */
static void add_many_weights(double *table, const uint32_t *cells, const double *weights, int n,
                             int width) {
  weight_vector *sums = (weight_vector *)table;
  const weight_vector *vectors = (const weight_vector *)weights;
  switch (width / BW_WEIGHTS_AT_ONCE) {
  case 1: add_vectors(sums, cells, vectors, n, 1); break;
  case 2: add_vectors(sums, cells, vectors, n, 2); break;
  case 3: add_vectors(sums, cells, vectors, n, 3); break;
  default: add_vectors(sums, cells, vectors, n, 4);
  }
}
