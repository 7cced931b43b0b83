/* Quantiles of a histogram of one axis, by linear interpolation inside a bin. */
#include "axis/edges.h"
#include "hist/hist.h"

static double interpolate(double lo, double hi, double share) {
  if (share <= 0 || share >= 1) return share <= 0 ? lo : hi;
  return hi - lo < INFINITY ? lo + share * (hi - lo) : lo * (1 - share) + hi * share;
}

/* The slots are those of the axis, in host memory. That of NaN has no rank. */
static double quantile_of(const bw_axis *axis, const bw_tensor *slots, double q) {
  double total = 0, before = 0;
  for (int64_t slot = 0; slot <= axis->bins + 1; slot++)
    total += bw_load_real(slots->dtype, slots->data, slot);
  if (!(total > 0 && total < INFINITY)) return NAN;

  for (int64_t slot = 0; slot <= axis->bins + 1; slot++) {
    double amount = bw_load_real(slots->dtype, slots->data, slot);
    if (amount > 0 && before + amount >= q * total) {
      if (slot == 0 || slot > axis->bins) return slot == 0 ? -INFINITY : INFINITY;
      return interpolate(bw_real_edge(axis, slot - 1), bw_real_edge(axis, slot),
                         (q * total - before) / amount);
    }
    before += amount;
  }
  return INFINITY; /* not reached: the last positive amount takes the sum to the total or more */
}

bw_status bw_hist_quantile(double *value, const bw_hist *h, double q) {
  BW_REQUIRE(h->axis_count == 1, "there must be one axis, got %d; project first", h->axis_count);
  BW_REQUIRE(q >= 0 && q <= 1, "q must be from 0 to 1, got %s", bw_show_real(q).text);
  BW_TRY(bw_check_has_edges(h->axes[0], "a quantile"));
  BW_LOCAL(slots);
  BW_TRY(bw_to_device(&slots, &h->table.first, BW_CPU));
  *value = bw_real(quantile_of(h->axes[0], &slots, q)).real;
  return BW_OK;
}
