/* Merging and reading the cells of profiles, and filling those that are very many. */
#include "cuda/fold_lines.cuh"
#include "cuda/in_order.cuh"
#include "cuda/moments.cuh"

namespace binwise {
namespace {

/* For fold_lines, over the cells of a table. */
struct moments_fold {
  using partial = moments;
  bw_cells table;
  bool is_weighted;

  __device__ moments empty() const { return no_moments(); }

  __device__ moments element(int64_t offset, int64_t) const {
    moments one = {};
#pragma unroll
    for (int field = 0; field <= BW_SQUARED_WEIGHTS_FIELD; field++)
      if (field < BW_SQUARED_WEIGHTS_FIELD || is_weighted)
        one.fields[field] = bw_field_of(table, field)[offset];
    return one;
  }

  __device__ moments join(moments a, moments b) const {
    bw_merge_moments(a.cell(), b.cell(), is_weighted);
    return a;
  }
};

/* For add_in_order. Each point is a cell of its own, and those are merged. */
struct point_moments : moments_fold {
  points all;

  __device__ uint32_t key(int64_t point) const { return all.cell_of(point); }

  __device__ moments element(int64_t point) const {
    double sample = all.real_at(all.samples, point);
    double weight = is_weighted ? all.real_at(all.weights, point) : 1;
    moments one = empty();
    bw_cells cell = one.cell();
    if ((weight == 0 && !isnan(sample)) || !bw_admit_sample(cell, sample)) return one;
    bw_store_real(is_weighted ? BW_FLOAT64 : BW_INT64, cell.first, 0, weight);
    BW_MOMENT(cell, SQUARED_WEIGHTS) = weight * weight;
    bw_add_sample(cell, 0, sample, weight);
    return one;
  }

  __device__ void add(uint32_t cell, moments more) const {
    bw_merge_moments(bw_cells_from(table, cell), more.cell(), is_weighted);
  }
};

struct merge_into {
  bw_table table;
  bool is_weighted;

  __device__ void operator()(int64_t position, moments more) const {
    bw_merge_moments(bw_cell_at(&table, position), more.cell(), is_weighted);
  }
};

moments_fold fold_of(const bw_table *table) {
  return {bw_cells_of(table), table->cell->takes_weights};
}

} // namespace

bw_status add_moments_in_order(const bw_table *table, const points &all) {
  return add_in_order(table->first.device, all.length, all.cells,
                      point_moments{fold_of(table), all});
}

bw_status merge_cells(const bw_table *into, const bw_table *from) {
  if (bw_numel(&from->first) == 0) return BW_OK;
  return fold_lines(&from->first, into->first.ndim, fold_of(from),
                    merge_into{*into, into->cell->takes_weights});
}

bw_status read_statistic(const bw_tensor *out, const bw_table *profile, bw_statistic statistic,
                         double ddof) {
  bw_table table = *profile;
  bool is_weighted = profile->cell->takes_weights;
  auto *found = static_cast<double *>(out->data);
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) {
    found[i] = bw_cell_statistic(bw_cell_at(&table, i), is_weighted, statistic, ddof);
  });
}

} // namespace binwise
