/* The circular axis: bins that repeat, as those of angles do. Only infinities are outside. */
#include "axis/edges.h"
#include "tensor/scalar.h"

/* An int64 may have more bits than a long double, so its high and low bits are reduced apart. */
static long double less_whole_periods(bw_dtype type, bw_wide value, long double period) {
  if (type != BW_INT64) return value.real;
  int64_t low = value.integer % ((int64_t)1 << 53);
  return fmodl((long double)(value.integer - low), period) + fmodl((long double)low, period);
}

static uint32_t slot_of(const bw_axis *axis, bw_dtype type, bw_wide value) {
  uint32_t slot, bins = (uint32_t)axis->bins;
  bw_search_edges(axis, type, &value, 1, &slot);
  if (slot - 1 < bins) return slot;
  if (type != BW_INT64 && !isfinite(value.real)) return bins + 1;
  long double lo = bw_real_edge(axis, 0), period = bw_real_edge(axis, bins) - lo;
  long double phase = fmodl(less_whole_periods(type, value, period) - lo, period);
  bw_wide wrapped = {.real = (double)(lo + (phase < 0 ? phase + period : phase))};
  bw_search_edges(axis, BW_FLOAT64, &wrapped, 1, &slot);
  return (uint32_t)bw_min(slot, bins); /* it may have rounded up to the last edge */
}

static void index_values(const bw_axis *axis, bw_dtype type, const bw_wide *values, int n,
                         uint32_t *slots) {
  for (int i = 0; i < n; i++) slots[i] = slot_of(axis, type, values[i]);
}

const bw_axis_kind bw_circular_kind = {
    .name = "circular", .index = index_values, .edge = bw_stored_edge};

bw_status bw_circular_axis(const bw_axis **out, const bw_axis *period) {
  BW_TRY(bw_check_has_edges(period, "a circular axis"));
  int64_t bins = period->bins;
  BW_REQUIRE(bins > 0 && !(period->flags & ~BW_OPEN_END) && isfinite(bw_real_edge(period, 0)) &&
                 isfinite(bw_real_edge(period, bins)),
             "a circular axis needs finite bins that are closed on the left");
  bw_variable local = bw_local_variable(NULL, BW_FLOAT64, bins, BW_OPEN_END);
  local.axis.kind = &bw_circular_kind;
  local.axis.is_discrete = period->is_discrete;
  bw_wide *edges;
  BW_TRY(bw_copy_with_edges(out, &edges, &local, sizeof local));
  for (int64_t i = 0; i <= bins; i++) edges[i].real = bw_real_edge(period, i);
  return BW_OK;
}
