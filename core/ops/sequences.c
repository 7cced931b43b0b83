/* Evenly spaced values. */
#include <math.h>

#include "axis/equal_bins.h"
#include "ops/ops.h"

static bw_status make_spaced(bw_tensor *out, int64_t count, bw_spacing spacing) {
  BW_TRY(bw_empty(out, 1, &count, BW_FLOAT64, BW_CPU));
  return count == 0 ? BW_OK : bw_cpu_backend.space(out, &spacing);
}

bw_status bw_linspace(bw_tensor *out, double lo, double hi, int64_t count) {
  BW_REQUIRE(isfinite(lo) && isfinite(hi), "lo and hi must be finite, got %s and %s",
             bw_show_real(lo).text, bw_show_real(hi).text);
  BW_REQUIRE(count >= 0, "n must not be negative, got %s", bw_show_integer(count).text);
  if (count <= 1) return make_spaced(out, count, (bw_spacing){.hi = lo});
  return make_spaced(out, count, bw_numpy_spacing(lo, hi, count - 1, BW_FLOAT64));
}

static bw_status arange_integers(bw_tensor *out, int64_t start, int64_t stop, int64_t step) {
  bool up = step > 0, empty = up ? stop <= start : stop >= start;
  uint64_t span = up ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
  uint64_t steps = empty ? 0 : (span - 1) / (up ? (uint64_t)step : -(uint64_t)step) + 1;
  int64_t count = steps > INT64_MAX ? INT64_MAX : (int64_t)steps;
  BW_TRY(bw_empty(out, 1, &count, BW_INT64, BW_CPU));
  uint64_t *values = out->data;
  for (uint64_t i = 0; i < steps; i++) values[i] = (uint64_t)start + i * (uint64_t)step;
  return BW_OK;
}

static double after_steps(const bw_decimal_pair *start_and_step, int64_t steps) {
  return bw_round_pair(start_and_step, 1, steps, 1, BW_FLOAT64);
}

/* `count` comes as an estimate, which rounding can have made wrong by a step or two. */
static bw_status arange_decimals(bw_tensor *out, bw_decimal start, double stop, bw_decimal step,
                                 int64_t count) {
  bw_decimal_pair pair = bw_pair_decimals(start, step);
  double direction = step.digits > 0 ? 1 : -1;
  while (count > 0 && direction * after_steps(&pair, count - 1) >= direction * stop) count--;
  while (direction * after_steps(&pair, count) < direction * stop) count++;

  bw_spacing spacing = {.bins = count};
  if (bw_decimal_steps(&spacing.formula, start, step, 0, count))
    return make_spaced(out, count, spacing);
  BW_TRY(bw_empty(out, 1, &count, BW_FLOAT64, BW_CPU));
  for (int64_t i = 0; i < count; i++) ((double *)out->data)[i] = after_steps(&pair, i);
  return BW_OK;
}

bw_status bw_arange(bw_tensor *out, const bw_scalar *start, const bw_scalar *stop,
                    const bw_scalar *step) {
  double first = bw_nearest_real(start), end = bw_nearest_real(stop), by = bw_nearest_real(step);
  BW_REQUIRE(isfinite(by) && by != 0, "step must be finite and not 0, got %s",
             bw_show_real(by).text);
  if (start->is_integer && stop->is_integer && step->is_integer)
    return arange_integers(out, start->integer, stop->integer, step->integer);
  BW_REQUIRE(isfinite(first) && isfinite(end), "start and stop must be finite, got %s and %s",
             bw_show_real(first).text, bw_show_real(end).text);
  double steps = isinf(end - first) ? end / by - first / by : (end - first) / by;
  int64_t count = (int64_t)fmin(fmax(ceil(steps), 0), 0x1p62);
  bool has_distinct_values = isnormal(by) && fmax(fabs(first), fabs(end)) < 0x1p51 * fabs(by);
  bw_decimal typed_step;
  if (has_distinct_values && bw_find_decimal(&typed_step, by, BW_FLOAT64, BW_TYPED_DIGITS))
    return arange_decimals(out, bw_shortest_decimal(first, BW_FLOAT64), end, typed_step, count);
  bw_spacing spacing = {.formula = bw_linear_formula(first, by, BW_FLOAT64), .bins = count};
  if (isinf(end - first)) spacing.formula = bw_quotient_formula(first / 2, by / 2, 0.5, BW_FLOAT64);
  return make_spaced(out, count, spacing);
}
