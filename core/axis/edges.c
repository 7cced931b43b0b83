/* What any axis with edges can do: search them, list them, and compare them with another's. */
#include "axis/edges.h"

#include "tensor/arithmetic.h"

static bool is_past_edge(const bw_axis *axis, int64_t k, bw_dtype type, bw_wide value) {
  bw_wide edge = axis->kind->edge(axis, k);
  return bw_edge_is_in_bin_below(axis, k) ? bw_sorts_before(axis->edge_dtype, edge, type, value)
                                          : !bw_sorts_before(type, value, axis->edge_dtype, edge);
}

void bw_search_edges(const bw_axis *axis, bw_dtype type, const bw_wide *values, int n,
                     uint32_t *slots) {
  for (int i = 0; i < n; i++) {
    int64_t passed = 0;
    for (int64_t left = axis->bins + 2; left > 1; left -= left / 2)
      passed += is_past_edge(axis, passed + left / 2 - 1, type, values[i]) * (left / 2);
    slots[i] = (uint32_t)passed;
  }
}

bw_status bw_check_has_edges(const bw_axis *axis, const char *what) {
  BW_REQUIRE(axis->kind->edge, "%s needs edges, which a %s axis does not have", what,
             axis->kind->name);
  return BW_OK;
}

bw_status bw_axis_edges(bw_tensor *edges, const bw_axis *axis) {
  BW_TRY(bw_check_has_edges(axis, "this"));
  int64_t count = axis->bins > 0 ? axis->bins + 1 : 0;
  BW_TRY(bw_empty(edges, 1, &count, BW_FLOAT64, BW_CPU));
  for (int64_t i = 0; i < count; i++) {
    double edge = bw_real_edge(axis, i); /* whose sign, at 0, only says which bin holds it */
    ((double *)edges->data)[i] = edge == 0 && axis->flags == BW_CLOSED_OUTWARD ? 0 : edge;
  }
  return BW_OK;
}

/* ---- Comparing ---- */

#define SHARE_OF_MAGNITUDE 1e-12
#define SHARE_OF_BIN 1e-6

/* The size of the largest finite edge. Only the outer two can be infinite. */
static double magnitude_of(const bw_axis *axis) {
  int64_t candidates[] = {0, 1, axis->bins - 1, axis->bins};
  double magnitude = 0;
  for (int k = 0; k < 4; k++) {
    double size = fabs(bw_real_edge(axis, candidates[k]));
    if (isfinite(size)) magnitude = fmax(magnitude, size);
  }
  return magnitude;
}

static bool differs_by_rounding(const bw_axis *axis, int64_t i, double other_edge,
                                double magnitude) {
  double edge = bw_real_edge(axis, i), gap = fabs(edge - other_edge);
  double below = i > 0 ? edge - bw_real_edge(axis, i - 1) : INFINITY;
  double above = i < axis->bins ? bw_real_edge(axis, i + 1) - edge : INFINITY;
  return gap <= SHARE_OF_MAGNITUDE * magnitude && gap < SHARE_OF_BIN * fmin(below, above);
}

bw_status bw_axis_find_edge(int64_t *number, const bw_axis *axis, double value) {
  BW_TRY(bw_check_has_edges(axis, "this"));
  BW_REQUIRE(axis->bins > 0, "the axis has no edges yet");
  uint32_t passed;
  bw_search_edges(axis, BW_FLOAT64, &(bw_wide){.real = value}, 1, &passed);
  int64_t below = bw_clamp((int64_t)passed - 1, 0, axis->bins - 1);
  for (int64_t i = below; i <= below + 1; i++) {
    *number = i;
    if (bw_real_edge(axis, i) == value || differs_by_rounding(axis, i, value, magnitude_of(axis)))
      return BW_OK;
  }
  return BW_FAIL(BW_INVALID, "%s is no edge of the axis; the nearest are %s and %s",
                 bw_show_real(value).text, bw_show_real(bw_real_edge(axis, below)).text,
                 bw_show_real(bw_real_edge(axis, below + 1)).text);
}

static const char *closed_end(const bw_axis *axis) {
  if (axis->flags == BW_CLOSED_OUTWARD) return "outward";
  return axis->flags & BW_CLOSED_RIGHT ? "right" : "left";
}

#define REQUIRE_EQUAL(condition, difference, a, b)                                                 \
  BW_REQUIRE(condition, "other must have equal axes, but axis %d of %d has " difference, k + 1,    \
             count, a, b)

bw_status bw_check_same_bins(const bw_axis *axis, const bw_axis *other, int k, int count) {
  if (axis == other) return BW_OK;
  REQUIRE_EQUAL(axis->kind->edge && other->kind->edge, "the kinds %s and %s", axis->kind->name,
                other->kind->name);
  REQUIRE_EQUAL(axis->bins == other->bins, "%s and %s bins", bw_show_integer(axis->bins).text,
                bw_show_integer(other->bins).text);
  REQUIRE_EQUAL(!((axis->flags ^ other->flags) & ~BW_OPEN_END), "closed \"%s\" and \"%s\"",
                closed_end(axis), closed_end(other));
  double magnitude = magnitude_of(axis);
  for (int64_t i = 0; i <= axis->bins; i++) {
    double own = bw_real_edge(axis, i), theirs = bw_real_edge(other, i);
    REQUIRE_EQUAL(own == theirs || differs_by_rounding(axis, i, theirs, magnitude),
                  "the edges %s and %s", bw_show_real(own).text, bw_show_real(theirs).text);
  }
  return BW_OK;
}
