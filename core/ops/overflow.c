/* Sums that overflow on the way. The back ends let integers wrap round, and floats become infinite.
 */
#include "ops/ops.h"

bw_status bw_largest_size(double *size, const bw_tensor *t) {
  bw_scalar least, greatest;
  bool has_nan;
  BW_TRY(bw_bounds(&least, &greatest, &has_nan, t));
  *size = fmax(0, fmax(-bw_nearest_real(&least), bw_nearest_real(&greatest)));
  return BW_OK;
}

/* ---- Integers ---- */

bw_status bw_sums_could_wrap(bool *could_wrap, const bw_tensor *terms, int64_t length) {
  double size = bw_size_limit(terms->dtype);
  if (bw_could_pass_int64(BW_MULTIPLY, size, (double)length)) BW_TRY(bw_largest_size(&size, terms));
  *could_wrap = bw_could_pass_int64(BW_MULTIPLY, size, (double)length);
  return BW_OK;
}

bw_status bw_check_gap(const char *what, double gap) {
  BW_REQUIRE(fabs(gap) < BW_WRAPPED_GAP, "a %s would pass what int64 holds", what);
  return BW_OK;
}

bw_status bw_check_not_wrapped(const char *what, const bw_tensor *results,
                               const bw_tensor *estimates) {
  BW_LOCAL(gaps);
  double widest;
  BW_TRY(bw_binary(&gaps, BW_SUBTRACT, estimates, results));
  BW_TRY(bw_largest_size(&widest, &gaps));
  return bw_check_gap(what, widest);
}

/* ---- Floats ---- */

/* No sum of squares overflows for values below this. */
#define SAFE_SIZE 0x1p470

bw_status bw_scale(bw_tensor *out, const bw_tensor *t, double factor) {
  return bw_binary_with_number(out, BW_MULTIPLY, t, &(bw_scalar){.real = factor}, BW_FLOAT64,
                               false);
}

static bw_status may_have_overflowed(bool *may_have, const bw_tensor *results, const bw_tensor *t) {
  bw_scalar least, greatest;
  bool has_nan;
  double size = 0;
  BW_TRY(bw_bounds(&least, &greatest, &has_nan, results));
  if (has_nan || isinf(least.real) || isinf(greatest.real)) BW_TRY(bw_largest_size(&size, t));
  *may_have = size > SAFE_SIZE;
  return BW_OK;
}

static bw_status find_shrunk(bw_tensor *out, bw_line_statistic *find, int degree,
                             const bw_tensor *t, int dim, double ddof) {
  BW_LOCAL(shrunk);
  BW_LOCAL(found);
  BW_TRY(bw_scale(&shrunk, t, 1 / BW_SHRINKING));
  BW_TRY(find(&found, &shrunk, dim, ddof));
  for (; degree > 0; degree--) {
    BW_LOCAL(larger);
    BW_TRY(bw_scale(&larger, &found, BW_SHRINKING));
    bw_release(&found);
    bw_give(&found, &larger);
  }
  return bw_give(out, &found);
}

bw_status bw_without_overflow(bw_tensor *out, bw_line_statistic *find, int degree,
                              const bw_tensor *t, int dim, double ddof) {
  BW_LOCAL(found);
  bool may_have = false;
  BW_TRY(find(&found, t, dim, ddof));
  if (t->dtype == BW_FLOAT64) BW_TRY(may_have_overflowed(&may_have, &found, t));
  if (!may_have) return bw_give(out, &found);

  BW_LOCAL(again);
  BW_LOCAL(is_finite);
  BW_TRY(find_shrunk(&again, find, degree, t, dim, ddof));
  BW_TRY(bw_unary(&is_finite, BW_IS_FINITE, &found));
  return bw_where(out, &is_finite, &found, &again);
}
