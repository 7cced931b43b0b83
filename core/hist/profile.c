/* Reading the statistics of a profile. */
#include "cell/moments.h"
#include "hist/hist.h"

bw_status bw_profile_statistic(bw_tensor *out, const bw_hist *h, bw_statistic statistic,
                               double ddof, bw_slots slots) {
  const bw_cell_kind *kind = h->table.cell;
  BW_REQUIRE(kind == &bw_moments_cell || kind == &bw_weighted_moments_cell,
             "self must be a profile, got a %s", h->is_sketch ? "sketch" : "histogram");
  BW_REQUIRE((unsigned)statistic < BW_STATISTIC_MEDIAN,
             "statistic must be a bw_statistic other than the median, got %d", (int)statistic);
  BW_REQUIRE(ddof >= 0 && ddof < INFINITY, "ddof must be finite and not negative, got %s",
             bw_show_real(ddof).text);
  BW_LOCAL_TABLE(chosen);
  BW_TRY(bw_choose_slots(&chosen, h, slots));
  BW_TRY(bw_empty(out, chosen.first.ndim, chosen.first.shape, BW_FLOAT64, BW_CPU));
  for (int64_t i = 0, cells = bw_numel(out); i < cells; i++) {
    bw_cells cell = bw_cells_from(bw_cells_of(&chosen), bw_offset_at(&chosen.first, i));
    ((double *)out->data)[i] = bw_real(bw_cell_statistic(kind, cell, statistic, ddof)).real;
  }
  return BW_OK;
}
