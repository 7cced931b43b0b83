/* Density, composed from other operations so that it runs on any device. */
#include "axis/edges.h"
#include "hist/hist.h"

/* Divides `table` by a vector that runs along its dimension `dim`. */
static bw_status divide_along(bw_tensor *table, const bw_tensor *vector, int dim) {
  bw_tensor divisor = *table;
  divisor.data = vector->data;
  for (int d = 0; d < table->ndim; d++) divisor.strides[d] = d == dim;
  return bw_backend_of(table)->map(table, bw_unchecked(BW_DIVIDE, BW_FLOAT64), table, &divisor);
}

/* One total for each row, with NaN in place of 0. */
static bw_status row_totals(bw_tensor *out, const bw_tensor *rows) {
  BW_LOCAL(totals);
  BW_LOCAL(not_a_number);
  BW_TRY(bw_reduce(&totals, BW_SUM, rows, 1));
  BW_TRY(bw_constant(&not_a_number, bw_real(NAN), BW_FLOAT64, rows->device));
  return bw_where(out, &totals, &totals, &not_a_number);
}

static bw_status bin_widths(bw_tensor *out, const bw_axis *axis, int device) {
  BW_TRY(bw_check_has_edges(axis, "density"));
  BW_LOCAL(widths);
  BW_TRY(bw_empty(&widths, 1, &axis->bins, BW_FLOAT64, BW_CPU));
  for (int64_t i = 0; i < axis->bins; i++)
    ((double *)widths.data)[i] = bw_real_edge(axis, i + 1) - bw_real_edge(axis, i);
  return bw_to_device(out, &widths, device);
}

bw_status bw_density(bw_tensor *out, const bw_hist *h, const bw_tensor *table) {
  BW_LOCAL(result);
  BW_TRY(bw_convert(&result, table, BW_FLOAT64));
  if (bw_numel(table) == 0) return bw_give(out, &result);

  int line_dims = table->ndim - h->axis_count;
  int64_t shape[] = {1, 1};
  for (int d = 0; d < table->ndim; d++) shape[d >= line_dims] *= table->shape[d];
  bw_tensor rows = result;
  bw_set_row_major(&rows, 2, shape);
  BW_LOCAL(totals);
  BW_TRY(row_totals(&totals, &rows));
  BW_TRY(divide_along(&rows, &totals, 0));

  for (int k = 0; k < h->axis_count; k++) {
    if (h->axes[k]->kind->is_unordered) continue; /* a category has the width 1 */
    BW_LOCAL(widths);
    BW_TRY(bin_widths(&widths, h->axes[k], table->device));
    BW_TRY(divide_along(&result, &widths, line_dims + k));
  }
  return bw_give(out, &result);
}

bw_status bw_hist_density(bw_tensor *out, const bw_hist *h) {
  BW_LOCAL(counts);
  BW_TRY(bw_hist_read(&counts, h, h->table.cell->fields[0].name, BW_BINS));
  return bw_density(out, h, &counts);
}
