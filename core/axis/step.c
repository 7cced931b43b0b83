/* The step axis: bins of one decimal width, from the least that holds data to the greatest. */
#include "axis/edges.h"
#include "axis/equal_bins.h"
#include "tensor/scalar.h"

typedef struct {
  bw_axis axis;
  double origin, width;
  bw_decimal_pair decimals; /* of those two */
  int64_t first;            /* how many steps from the origin the first bin starts */
} step_axis;

static const step_axis *own(const bw_axis *axis) { return (const step_axis *)axis; }

static double edge_after(const step_axis *axis, int64_t steps) {
  return bw_round_pair(&axis->decimals, 1, steps, 1, BW_FLOAT64);
}

static bw_wide edge(const bw_axis *axis, int64_t i) {
  return (bw_wide){.real = edge_after(own(axis), own(axis)->first + i)};
}

static bw_status prepare(bw_prepared_axis *prepared, const bw_axis *axis, const bw_workload *load) {
  const bw_decimal_pair *decimals = &own(axis)->decimals;
  bw_edge_formula formula;
  if (axis->bins > 0 &&
      bw_decimal_steps(&formula, decimals->a, decimals->b, own(axis)->first, axis->bins))
    return bw_prepare_by_formula(prepared, axis, &formula, load);
  return bw_prepare_lookup(prepared, axis, load);
}

/* Beyond this, neighbouring edges could round to one float, or to infinity. */
static bool is_in_reach(double width, double value) {
  return fabs(value) < 0x1p51 * width && isfinite(fabs(value) + width);
}

static bw_status count_steps(int64_t *steps, const step_axis *axis, double value) {
  BW_REQUIRE(is_in_reach(axis->width, value), "%s is too large for float64 edges that are %s apart",
             bw_show_real(value).text, bw_show_real(axis->width).text);
  *steps = (int64_t)floor(value / axis->width - axis->origin / axis->width);
  while (value < edge_after(axis, *steps)) --*steps;
  while (value >= edge_after(axis, *steps + 1)) ++*steps;
  return BW_OK;
}

/* An axis with its own bins, and those from `first` up to `end`. */
static bw_status cover(const bw_axis **out, const bw_axis *axis, int64_t first, int64_t end) {
  if (axis->bins > 0) {
    first = bw_min(first, own(axis)->first);
    end = bw_max(end, own(axis)->first + axis->bins);
  }
  if (end - first == axis->bins) return bw_give_axis(out, axis);
  BW_TRY(bw_check_bin_limit("the step axis", (double)(end - first)));
  step_axis grown = *own(axis);
  grown.first = first;
  grown.axis.bins = end - first;
  return bw_copy_axis((bw_axis **)out, &grown.axis, sizeof grown, 0);
}

static bw_status grow(const bw_axis **grown, const bw_axis *axis, bw_dtype type,
                      const bw_wide *values, int64_t n) {
  double least = INFINITY, greatest = -INFINITY;
  for (int64_t i = 0; i < n; i++) {
    double value = bw_round_to_real(type, values[i], false); /* a bin holds its left edge */
    if (isfinite(value)) least = fmin(least, value), greatest = fmax(greatest, value);
  }
  if (least > greatest) return bw_give_axis(grown, axis);
  int64_t first, last;
  BW_TRY(count_steps(&first, own(axis), least));
  BW_TRY(count_steps(&last, own(axis), greatest));
  return cover(grown, axis, first, last + 1);
}

static bw_status join(const bw_axis **joined, const bw_axis *axis, const bw_axis *other) {
  const step_axis *a = own(axis), *b = own(other);
  BW_REQUIRE(a->width == b->width && a->origin == b->origin,
             "other must have equal axes, got steps of %s from %s, and of %s from %s",
             bw_show_real(a->width).text, bw_show_real(a->origin).text, bw_show_real(b->width).text,
             bw_show_real(b->origin).text);
  if (other->bins == 0) return bw_give_axis(joined, axis);
  return cover(joined, axis, b->first, b->first + other->bins);
}

static bw_status undo_growth(const bw_axis **emptied, const bw_axis *axis) {
  return bw_step_axis(emptied, own(axis)->width, own(axis)->origin);
}

static int64_t bin_after_growth(const bw_axis *axis, int64_t bin, const bw_axis *grown,
                                int64_t *run) {
  *run = axis->bins - bin;
  return own(axis)->first + bin - own(grown)->first;
}

static const bw_axis_kind kind = {.name = "step",
                                  .index = bw_search_edges,
                                  .edge = edge,
                                  .prepare = prepare,
                                  .grow = grow,
                                  .join = join,
                                  .undo_growth = undo_growth,
                                  .bin_after_growth = bin_after_growth,
                                  .grows_by_extremes = true};

bw_status bw_step_axis(const bw_axis **out, double width, double origin) {
  BW_REQUIRE(width > 0 && isnormal(width), "width must be above 0 and finite, got %s",
             bw_show_real(width).text);
  BW_REQUIRE(is_in_reach(width, origin),
             "origin must be finite and within 2^51 widths of 0, got %s",
             bw_show_real(origin).text);
  step_axis empty = {.axis = {.kind = &kind, .edge_dtype = BW_FLOAT64, .flags = BW_OPEN_END},
                     .origin = origin,
                     .width = width,
                     .decimals = bw_pair_decimals(bw_shortest_decimal(origin, BW_FLOAT64),
                                                  bw_shortest_decimal(width, BW_FLOAT64))};
  return bw_copy_axis((bw_axis **)out, &empty.axis, sizeof empty, 0);
}
