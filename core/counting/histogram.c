/* histogram and histogramdd, which differ only in how many axes they have. */
#include "counting/counting.h"

typedef struct {
  int count;
  bw_binning binnings[BW_MAX_DIMS];
} binning_list;

static void release_binnings(binning_list *list) {
  for (int k = 0; k < list->count; k++) {
    bw_release(&list->binnings[k].edges);
    bw_release(&list->binnings[k].borrowed);
  }
}

static bw_status check_size(const bw_tensor *x, int axis_count, const bw_bins *bins, int dim) {
  double cells = 1;
  for (int k = 0; k < axis_count; k++) {
    int64_t count;
    BW_TRY(bw_check_bins(&count, &bins[k]));
    cells *= (double)count;
  }
  return bw_check_table("the given bins", x, dim, cells);
}

static bw_status histogram(bw_tensor *counts, bw_tensor *edges, int axis_count,
                           const bw_input *input, const bw_bins *bins, int dim, bool density) {
  const bw_tensor *x = input->x, *weights = input->weights;
  BW_TRY(bw_check_counted(x, weights, dim));
  BW_TRY(check_size(x, axis_count, bins, dim));

  __attribute__((cleanup(release_binnings))) binning_list made;
  bw_hist h;
  h.axis_count = axis_count;
  for (made.count = 0; made.count < axis_count; made.count++) {
    BW_TRY(bw_make_binning(&made.binnings[made.count], input, made.count, dim, &bins[made.count]));
    h.axes[made.count] = &made.binnings[made.count].local.axis;
  }

  BW_LOCAL(table);
  bw_dtype dtype = bw_counts_dtype(weights);
  BW_TRY(bw_count_input(&table, density ? bw_widest(dtype) : dtype, &h, input, dim, NULL));
  BW_TRY(density ? bw_density(counts, &h, &table) : bw_give(counts, &table));
  for (int k = 0; k < axis_count; k++) bw_give(&edges[k], &made.binnings[k].edges);
  return BW_OK;
}

bw_status bw_histogram(bw_tensor *counts, bw_tensor *edges, const bw_tensor *x, const bw_bins *bins,
                       const bw_tensor *weights, int dim, bool density) {
  return histogram(counts, edges, 1, &(bw_input){x, weights, NULL}, bins, dim, density);
}

bw_status bw_histogram_expr(bw_tensor *counts, bw_tensor *edges, const bw_lazy_points *points,
                            int axis_count, const bw_bins *bins, int dim, bool density) {
  BW_REQUIRE(axis_count >= 1 && axis_count <= BW_MAX_DIMS, "there must be 1 to %d axes, got %d",
             BW_MAX_DIMS, axis_count);
  BW_REQUIRE(axis_count == 1 || dim == BW_ALL, "dim can be given only with one axis");
  bw_input input;
  bw_outlines outlines;
  BW_TRY(bw_lazy_input(&input, &outlines, points, axis_count));
  for (int k = 1; k < axis_count; k++) BW_TRY(bw_check_same_points(&input.x[k], input.x));
  return histogram(counts, edges, axis_count, &input, bins, dim, density);
}

bw_status bw_histogram_bin_edges(bw_tensor *edges, const bw_tensor *x, const bw_bins *bins) {
  BW_TRY(check_size(x, 1, bins, BW_ALL));
  bw_binning made;
  BW_TRY(bw_make_binning(&made, &(bw_input){.x = x}, 0, BW_ALL, bins));
  bw_release(&made.borrowed);
  return bw_give(edges, &made.edges);
}

bw_status bw_decimal_edges(bw_tensor *edges, const bw_tensor *x, const bw_bins *bins) {
  BW_REQUIRE(!bins->edges, "bins must be a count, not edges");
  bw_bins decimal = *bins;
  decimal.rule = BW_DECIMAL_EDGES;
  BW_LOCAL(made);
  BW_TRY(bw_histogram_bin_edges(&made, x, &decimal));
  return bw_to_device(edges, &made, BW_CPU);
}

bw_status bw_histogramdd(bw_tensor *counts, bw_tensor *edges, const bw_tensor *x,
                         const bw_bins *bins, const bw_tensor *weights, bool density) {
  int last = x->ndim - 1;
  BW_REQUIRE(last >= 1 && x->shape[last] >= 1 && x->shape[last] <= BW_MAX_DIMS,
             "x must have two or more dimensions, the last of length 1 to %d, got shape %s",
             BW_MAX_DIMS, bw_show_shape(x->ndim, x->shape).text);
  int axis_count = (int)x->shape[last];
  bw_tensor columns[BW_MAX_DIMS];
  for (int k = 0; k < axis_count; k++) {
    columns[k] = *x;
    bw_narrow(&columns[k], last, k, 1);
    bw_drop_dim(&columns[k], last);
  }
  return histogram(counts, edges, axis_count, &(bw_input){columns, weights, NULL}, bins, BW_ALL,
                   density);
}
