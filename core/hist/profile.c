/* Reading the statistics of a profile. */
#include "cell/moments.h"
#include "hist/hist.h"

bw_status bw_profile_statistic(bw_tensor *out, const bw_hist *h, bw_statistic statistic,
                               double ddof, bw_slots slots) {
  BW_REQUIRE(bw_is_moments(h->table.cell), "self must be a profile, got a %s",
             h->is_sketch ? "sketch" : "histogram");
  BW_REQUIRE((unsigned)statistic < BW_STATISTIC_MEDIAN,
             "statistic must be a bw_statistic other than the median, got %d", (int)statistic);
  BW_REQUIRE(ddof >= 0 && ddof < INFINITY, "ddof must be finite and not negative, got %s",
             bw_show_real(ddof).text);
  BW_LOCAL_TABLE(chosen);
  BW_TRY(bw_choose_slots(&chosen, h, slots));
  const bw_tensor *cells = &chosen.first;
  BW_LOCAL(result);
  BW_TRY(bw_empty(&result, cells->ndim, cells->shape, BW_FLOAT64, cells->device));
  if (bw_numel(cells) > 0)
    BW_TRY(bw_backend_of(cells)->read_statistic(&result, &chosen, statistic, ddof));
  return bw_give(out, &result);
}
