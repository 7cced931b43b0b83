/* An axis on some of another's edges, for slicing and rebinning. */
#include "axis/category.h"
#include "axis/edges.h"
#include "base/memory.h"

/* Each edge stays on its side, so an end that was open stays open. */
static int flags_between(const bw_axis *axis, int64_t first, int64_t last) {
  bool closed_right = axis->flags & BW_CLOSED_RIGHT;
  if (axis->flags == BW_CLOSED_OUTWARD) {
    closed_right = bw_real_edge(axis, first) >= 0;
    if (!closed_right && bw_real_edge(axis, last) > 0) return BW_CLOSED_OUTWARD;
  }
  bool includes_end =
      closed_right ? !bw_edge_is_in_bin_below(axis, first) : bw_edge_is_in_bin_below(axis, last);
  return (closed_right ? BW_CLOSED_RIGHT : 0) | (includes_end ? 0 : BW_OPEN_END);
}

static bw_status on_kept_edges(const bw_axis **out, const bw_axis *axis, const int64_t *kept,
                               int64_t bins) {
  if (axis->is_discrete && kept[bins] - kept[0] == bins) {
    int64_t low = (int64_t)bw_real_edge(axis, kept[0]);
    return bw_integer_axis(out, low, low + bins);
  }
  BW_SCRATCH(edges);
  BW_TRY(bw_allocate(&edges, (size_t)(bins + 1) * sizeof(double), false));
  for (int64_t i = 0; i <= bins; i++) ((double *)edges)[i] = bw_real_edge(axis, kept[i]);
  return bw_variable_axis(out, edges, bins, flags_between(axis, kept[0], kept[bins]));
}

bw_status bw_subset_axis(const bw_axis **out, const bw_axis *axis, const int64_t *kept,
                         int64_t bins) {
  if (axis->kind->is_unordered) return bw_some_categories(out, axis, kept[0], bins, false);
  BW_TRY(bw_check_has_edges(axis, "slicing"));
  BW_LOCAL_AXIS(subset);
  BW_TRY(on_kept_edges(&subset, axis, kept, bins));
  bool repeats = axis->kind == &bw_circular_kind && kept[bins] - kept[0] == axis->bins;
  return repeats ? bw_circular_axis(out, subset) : bw_give_axis(out, subset);
}
