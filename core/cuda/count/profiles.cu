/* What happens between and after the passes of a profile, and making them over tensors. */
#include "cuda/count/profiles.cuh"

#include "cuda/count/tile_reader.cuh"
#include "cuda/moments.cuh"

namespace binwise {
namespace {

struct cell_findings : profile_findings {
  __device__ double least(int64_t cell) const {
    return value_of_word(BW_FLOAT64, ~ranges.of[cell].not_least).real;
  }
  __device__ double greatest(int64_t cell) const {
    return value_of_word(BW_FLOAT64, ranges.of[cell].greatest).real;
  }
  __device__ double weight_of(int64_t cell) const {
    return is_weighted ? plain[WEIGHT * cells + cell] : (double)ranges.of[cell].present;
  }

  /* Negative weights can put the mean anywhere, so the shift stops at the extremes. */
  __device__ void choose_shift(int64_t cell) const {
    double mean = plain[SUM * cells + cell] / weight_of(cell);
    bool are_near = isfinite(least(cell)) && !bw_are_far_apart(least(cell), greatest(cell));
    shifts[cell] = are_near ? fmax(least(cell), fmin(mean, greatest(cell))) : NAN;
  }

  __device__ moments moments_of(int64_t cell) const {
    moments found = no_moments();
    bw_cells own = found.cell();
    BW_MOMENT(own, MISSING) = (double)ranges.of[cell].missing;
    if (ranges.of[cell].present == 0) return found;
    double weight = weight_of(cell), shifted_sum = shifted[SHIFTED_SUM * cells + cell];
    bw_store_real(is_weighted ? BW_FLOAT64 : BW_INT64, own.first, 0, weight);
    if (is_weighted) BW_MOMENT(own, SQUARED_WEIGHTS) = plain[SQUARED_WEIGHTS * cells + cell];
    BW_MOMENT(own, SUM) = plain[SUM * cells + cell];
    BW_MOMENT(own, MIN) = least(cell), BW_MOMENT(own, MAX) = greatest(cell);
    if (isnan(shifts[cell])) {
      bw_blend_means(own, 0, shifted_sum / weight / SHRINKING, weight);
    } else {
      BW_MOMENT(own, SHIFT) = shifts[cell], BW_MOMENT(own, SHIFTED_SUM) = shifted_sum;
      BW_MOMENT(own, SHIFTED_SQUARES) = shifted[SHIFTED_SQUARES * cells + cell];
    }
    return found;
  }
};

} // namespace

bw_status choose_shifts(const profile_findings &found, int device) {
  cell_findings each = {found};
  return for_each(device, found.cells, [=] __device__(int64_t cell) { each.choose_shift(cell); });
}

bw_status merge_findings(const bw_table *table, const profile_findings &found) {
  cell_findings each = {found};
  bw_cells cells = bw_cells_of(table);
  return for_each(table->first.device, found.cells, [=] __device__(int64_t cell) {
    bw_merge_moments(bw_cells_from(cells, cell), each.moments_of(cell).cell(), each.is_weighted);
  });
}

bw_status add_moments(const bw_table *table, const points &all) {
  profile_findings found(table);
  if (!found.suits(all.length)) return add_moments_in_order(table, all);
  return make_profile_passes(table, found, [&](const auto &cells, auto terms, uint32_t fields) {
    tile_reader<decltype(terms)> reader(all, terms, fields);
    return add_to_cells(table->first.device, cells, reader.needs(), reader);
  });
}

} // namespace binwise
