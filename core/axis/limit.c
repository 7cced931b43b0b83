/* The limit on bins, which keeps a mistaken argument from taking all memory. */
#include <stdatomic.h>

#include "axis/axis.h"

static atomic_int_least64_t max_bins = 1 << 28;

int64_t bw_max_bins(void) { return atomic_load_explicit(&max_bins, memory_order_relaxed); }

bw_status bw_set_max_bins(int64_t bins) {
  BW_REQUIRE(bins >= 1, "bins must be at least 1, got %s", bw_show_integer(bins).text);
  atomic_store(&max_bins, bins);
  return BW_OK;
}

bw_status bw_check_bin_limit(const char *cause, double bins) {
  BW_REQUIRE(bins <= (double)bw_max_bins(),
             "%s would need %s bins, past the limit of %s; raise it with bw_set_max_bins", cause,
             bw_show_real(bins).text, bw_show_integer(bw_max_bins()).text);
  BW_REQUIRE(bins <= (double)BW_MAX_CELLS,
             "%s would need %s bins, past the most that bw_set_max_bins can allow, 2^31 - 64",
             cause, bw_show_real(bins).text);
  return BW_OK;
}

bw_status bw_check_bin_count(int64_t bins) {
  BW_REQUIRE(bins >= 1, "bins must be at least 1, got %s", bw_show_integer(bins).text);
  return bw_check_bin_limit("the given bins", (double)bins);
}
