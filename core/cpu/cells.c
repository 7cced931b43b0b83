/* Merging and reading the cells of tables, one by one. */
#include "cell/moments_arithmetic.h"
#include "cpu/cpu.h"
#include "tensor/scalar.h"

bw_status bw_cpu_merge_cells(const bw_table *into, const bw_table *from) {
  int64_t cells = bw_numel(&from->first), group = cells == 0 ? 1 : cells / bw_numel(&into->first);
  for (int64_t i = 0; i < cells; i++)
    if (!into->cell->merge(bw_cell_at(into, i / group), bw_cell_at(from, i)))
      return bw_refuse_overflow();
  return BW_OK;
}

bw_status bw_cpu_read_statistic(const bw_tensor *out, const bw_table *profile,
                                bw_statistic statistic, double ddof) {
  bool is_weighted = profile->cell->takes_weights;
  for (int64_t i = 0, cells = bw_numel(out); i < cells; i++) {
    double found = bw_cell_statistic(bw_cell_at(profile, i), is_weighted, statistic, ddof);
    ((double *)out->data)[i] = bw_real(found).real;
  }
  return BW_OK;
}
