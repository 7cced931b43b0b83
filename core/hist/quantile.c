/* Quantiles of a histogram of one axis, and their inverse. The slot of NaN has no rank. */
#include "axis/edges.h"
#include "base/decimal.h"
#include "hist/hist.h"

/* The values that a bin can hold lie from lo to hi. */
typedef struct {
  double lo, hi;
} reach;

static reach reach_of(const bw_axis *axis, int64_t slot) {
  if (slot == 0) return (reach){-INFINITY, -INFINITY};
  if (slot > axis->bins) return (reach){INFINITY, INFINITY};
  if (slot == axis->zero_slot) return (reach){0, 0};
  double lo = bw_real_edge(axis, slot - 1);
  return (reach){lo, axis->is_discrete ? lo : bw_real_edge(axis, slot)};
}

static double within_summary(const bw_hist *h, double value) {
  return fmax(h->summary.min, fmin(value, h->summary.max));
}

static bw_status take_ranks(bw_taken_ranks *taken, const bw_hist *h, const char *what) {
  BW_REQUIRE(h->axis_count == 1, "there must be one axis, got %d; project first", h->axis_count);
  BW_TRY(bw_check_has_edges(h->axes[0], what));
  return bw_take_ranks(taken, h);
}

/* ---- From a share to a value ---- */

/* q * total, for the q that was meant: a whole rank over the total, or else its shortest decimal.
 * The float nearest to 0.07 is above it, and would pass rank 7 of 100. */
static long double rank_of(double q, long double total) {
  long double whole = rintl(q * total);
  if (total < 0x1p53L && (double)whole / (double)total == q) return fminl(whole, total);
  bw_decimal decimal = bw_shortest_decimal(q, BW_FLOAT64);
  long double unit = 1;
  for (int places = -decimal.exponent; places > 0; places--) unit *= 10;
  return fminl((long double)decimal.digits * total / unit, total);
}

static double interpolate(reach bin, double share) {
  if (share <= 0 || bin.lo == bin.hi) return bin.lo;
  if (share >= 1) return bin.hi;
  return bin.hi - bin.lo < INFINITY ? bin.lo + share * (bin.hi - bin.lo)
                                    : bin.lo * (1 - share) + bin.hi * share;
}

/* The harmonic mean of the edges has the same relative error from both, as in DDSketch. */
static double sketch_value(const bw_hist *h, reach bin, double q) {
  if (q == 0 || q == 1) return q == 0 ? h->summary.min : h->summary.max;
  long double lo = bin.lo, hi = bin.hi;
  return within_summary(h, lo == hi ? bin.lo : (double)(2 * lo * hi / (lo + hi)));
}

static double quantile_of(const bw_hist *h, const bw_ranks *ranks, double q) {
  long double rank = rank_of(q, ranks->total);
  bw_place place = bw_find_rank(ranks, rank);
  reach bin = reach_of(h->axes[0], place.slot);
  if (h->is_sketch) return sketch_value(h, bin, q);
  return interpolate(bin, (double)((rank - place.before) / bw_amount_in(ranks, place.slot)));
}

bw_status bw_hist_quantile(double *value, const bw_hist *h, double q) {
  BW_LOCAL_RANKS(taken);
  BW_TRY(take_ranks(&taken, h, "a quantile"));
  BW_REQUIRE(q >= 0 && q <= 1, "q must be from 0 to 1, got %s", bw_show_real(q).text);
  *value = bw_real(isnan(taken.ranks->total) ? NAN : quantile_of(h, taken.ranks, q)).real;
  return BW_OK;
}

/* ---- From a value to a share ---- */

/* A bin with an infinite edge holds its values there, as its quantiles say. */
static long double share_up_to(reach bin, long double x) {
  if (x >= bin.hi || bin.lo == -INFINITY) return 1;
  return x <= bin.lo ? 0 : (x - bin.lo) / ((long double)bin.hi - bin.lo);
}

bw_status bw_hist_cdf(double *share, const bw_hist *h, double x) {
  BW_LOCAL_RANKS(taken);
  BW_TRY(take_ranks(&taken, h, "a cdf"));
  BW_REQUIRE(!isnan(x), "x must not be NaN");
  uint32_t slot;
  bw_search_edges(h->axes[0], BW_FLOAT64, &(bw_wide){.real = x}, 1, &slot);
  if (x == INFINITY) slot = (uint32_t)h->axes[0]->bins + 1;
  reach bin = reach_of(h->axes[0], slot);
  if (h->is_sketch && slot - 1 < h->axes[0]->bins)
    bin = (reach){within_summary(h, bin.lo), within_summary(h, bin.hi)};
  const bw_ranks *ranks = taken.ranks;
  long double amount =
      bw_amount_before(ranks, slot) + share_up_to(bin, x) * bw_amount_in(ranks, slot);
  *share = bw_real((double)(amount / ranks->total)).real;
  return BW_OK;
}
