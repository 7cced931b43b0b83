/* Evenly spaced values. */
#include <math.h>

#include "ops/ops.h"

static bw_status make_spaced(bw_tensor *out, int64_t count, bw_spacing spacing) {
  BW_TRY(bw_empty(out, 1, &count, BW_FLOAT64, BW_CPU));
  return count == 0 ? BW_OK : bw_cpu_backend.space(out, &spacing);
}

bw_status bw_linspace(bw_tensor *out, double lo, double hi, int64_t count) {
  BW_REQUIRE(isfinite(lo) && isfinite(hi), "lo and hi must be finite, got %s and %s",
             bw_show_real(lo).text, bw_show_real(hi).text);
  BW_REQUIRE(count >= 0, "n must not be negative, got %s", bw_show_integer(count).text);
  return make_spaced(out, count, count > 1 ? bw_space(lo, hi, count - 1) : (bw_spacing){.hi = lo});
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

bw_status bw_arange(bw_tensor *out, const bw_scalar *start, const bw_scalar *stop,
                    const bw_scalar *step) {
  double first = bw_nearest_real(start), end = bw_nearest_real(stop), by = bw_nearest_real(step);
  BW_REQUIRE(isfinite(by) && by != 0, "step must be finite and not 0, got %s",
             bw_show_real(by).text);
  if (start->is_integer && stop->is_integer && step->is_integer)
    return arange_integers(out, start->integer, stop->integer, step->integer);
  BW_REQUIRE(isfinite(first) && isfinite(end), "start and stop must be finite, got %s and %s",
             bw_show_real(first).text, bw_show_real(end).text);
  int64_t count = (int64_t)fmin(fmax(ceil((end - first) / by), 0), 0x1p62);
  return make_spaced(out, count, (bw_spacing){.bins = count, .lo = first, .step = by, .factor = 1});
}
