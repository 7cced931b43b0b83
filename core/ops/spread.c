/* Variances and standard deviations. They take two passes, so that the squares do not cancel. */
#include "ops/ops.h"

/* For each line, the integer between its extremes that is nearest to 0. Subtracting that from the
 * line cannot overflow. */
static bw_status find_origins(bw_tensor *origins, const bw_tensor *t, int dim) {
  BW_LOCAL(least);
  BW_LOCAL(greatest);
  BW_LOCAL(zero);
  BW_LOCAL(up_to_zero);
  BW_TRY(bw_reduce(&least, BW_MIN, t, dim));
  BW_TRY(bw_reduce(&greatest, BW_MAX, t, dim));
  BW_TRY(bw_constant(&zero, bw_integer(0), BW_INT64, t->device));
  BW_TRY(bw_binary(&up_to_zero, BW_MINIMUM, &greatest, &zero));
  return bw_binary(origins, BW_MAXIMUM, &least, &up_to_zero);
}

/* t, with each line moved to 0 if float64 would round its integers. */
static bw_status near_zero(bw_tensor *out, const bw_tensor *t, int dim) {
  double size = 0;
  if (t->dtype == BW_INT64) BW_TRY(bw_largest_size(&size, t));
  if (size < 0x1p53) {
    bw_share(out, t);
    return BW_OK;
  }
  BW_LOCAL(origins);
  BW_TRY(find_origins(&origins, t, dim));
  bw_tensor beside = bw_beside_lines(&origins, dim);
  return bw_binary(out, BW_SUBTRACT, t, &beside);
}

static bw_status square_in_place(const bw_tensor *t) {
  if (bw_numel(t) == 0) return BW_OK;
  return bw_backend_of(t)->map(t, bw_unchecked(BW_MULTIPLY, BW_FLOAT64), t, t);
}

/* The mean square of the deviations from the true mean. The mean that is subtracted has been
 * rounded, and the deviations' own mean tells by how much. */
static bw_status mean_square(bw_tensor *out, const bw_tensor *t, int dim) {
  BW_LOCAL(means);
  BW_LOCAL(deviations);
  BW_LOCAL(roundings);
  BW_LOCAL(squares);
  BW_TRY(bw_add_up(&means, BW_MEAN, BW_FLOAT64, t, dim));
  bw_tensor centers = bw_beside_lines(&means, dim);
  BW_TRY(bw_binary(&deviations, BW_SUBTRACT, t, &centers));
  BW_TRY(bw_add_up(&roundings, BW_MEAN, BW_FLOAT64, &deviations, dim));
  BW_TRY(square_in_place(&deviations));
  BW_TRY(square_in_place(&roundings));
  BW_TRY(bw_add_up(&squares, BW_MEAN, BW_FLOAT64, &deviations, dim));
  return bw_binary(out, BW_SUBTRACT, &squares, &roundings);
}

static bw_status variance(bw_tensor *out, const bw_tensor *t, int dim, double ddof) {
  BW_LOCAL(values);
  BW_LOCAL(squares);
  bw_tensor ordered = *t;
  if (dim == BW_ALL) bw_follow_memory(&ordered);
  BW_TRY(near_zero(&values, &ordered, dim));
  BW_TRY(mean_square(&squares, &values, dim));
  double length = (double)(dim == BW_ALL ? bw_numel(t) : t->shape[dim]);
  return bw_scale(out, &squares, length > ddof ? length / (length - ddof) : NAN);
}

static bw_status standard_deviation(bw_tensor *out, const bw_tensor *t, int dim, double ddof) {
  BW_LOCAL(variances);
  BW_TRY(variance(&variances, t, dim, ddof));
  return bw_unary(out, BW_SQRT, &variances);
}

static bw_status spread(bw_tensor *out, bw_line_statistic *find, int degree, const bw_tensor *t,
                        int dim, double ddof) {
  BW_TRY(bw_check_ddof(ddof));
  if (dim != BW_ALL) BW_TRY(bw_check_dim(t, dim));
  BW_LOCAL(found);
  BW_TRY(bw_without_overflow(&found, find, degree, t, dim, ddof));
  return bw_as_contiguous(out, &found, bw_mean_dtype(t, dim));
}

bw_status bw_variance(bw_tensor *out, const bw_tensor *t, int dim, double ddof) {
  return spread(out, variance, 2, t, dim, ddof);
}

bw_status bw_standard_deviation(bw_tensor *out, const bw_tensor *t, int dim, double ddof) {
  return spread(out, standard_deviation, 1, t, dim, ddof);
}
