/* The edges of equal bins over a range: NumPy's, or decimal edges. Decimal edge i is the float
 * nearest to the exact lo + i*(hi-lo)/bins, so a typed 0.3 equals the edge that is printed as 0.3.
 */
#pragma once

#include "axis/spacing.h"
#include "base/decimal.h"
#include "tensor/tensor.h"

/* The finite ends of some equal bins. A range of one point has yet to be widened. */
typedef struct {
  double lo, hi;
  bool is_point;
  bw_dtype dtype; /* float32 if an end of 0.10000000149011612 stands for 0.1; otherwise float64 */
} bw_range;

/* Finds edges that are finite and distinct in `dtype`. If `spacing` cannot give them, they are
 * `listed` instead, in host memory. Otherwise `listed` is left alone. */
bw_status bw_find_equal_bins(bw_spacing *spacing, bw_tensor *listed, bw_range range, int64_t bins,
                             bw_dtype dtype, bw_edge_rule rule);

/* Says whether a formula is sure to give the decimal edges. They may not be distinct. */
bool bw_decimal_spacing(bw_spacing *spacing, bw_decimal lo, bw_decimal hi, int64_t bins,
                        bw_dtype dtype);
/* The same for the float64 values origin + k * width, with k from `first` to `first + count`. */
bool bw_decimal_steps(bw_edge_formula *formula, bw_decimal origin, bw_decimal width, int64_t first,
                      int64_t count);
/* Fills a 1-D float32 or float64 host tensor. Says whether the edges are finite and distinct. */
bool bw_list_decimal_edges(const bw_tensor *edges, bw_decimal lo, bw_decimal hi, bool is_point);
