/* Reductions of all the chosen values of an expression. Each slice has a partial result, and those
 * are joined in order. Overflow is met as in ops/overflow.c. */
#include "expr/pass.h"

enum { MOST_TERMS = 2 };

/* The points that are reduced. */
typedef struct {
  const bw_tensor *outline;
  const bw_expr *where;
} chosen;

static bw_status run(chosen points, bw_output *outputs, int count, bw_batch_taker *take,
                     void *context) {
  for (int k = 0; k < count; k++) outputs[k].where = points.where;
  BW_LOCAL_PASS(pass);
  BW_TRY(bw_plan_pass(&pass, points.outline, outputs, count));
  return bw_for_each_batch(&pass, take, context);
}

/* ---- Extremes ---- */

typedef struct {
  bw_extremes found[BW_MOST_PASS_SLICES];
  int64_t counts[BW_MOST_PASS_SLICES];
} sliced_extremes;

static bw_status widen(void *context, int64_t slice, const bw_tensor *columns) {
  sliced_extremes *all = context;
  bw_extremes more;
  BW_TRY(bw_find_extremes(&more, columns));
  bw_widen_extremes(&all->found[slice], columns->dtype, more);
  all->counts[slice] += columns->shape[0];
  return BW_OK;
}

bw_status bw_extremes_where(bw_extremes *found, int64_t *count, const bw_tensor *outline,
                            const bw_expr *e, const bw_expr *where) {
  sliced_extremes all = {0};
  *found = bw_no_extremes(e->outline.dtype);
  *count = 0;
  for (int k = 0; k < BW_MOST_PASS_SLICES; k++) all.found[k] = *found;
  BW_TRY(run((chosen){outline, where}, &(bw_output){.e = e}, 1, widen, &all));
  for (int k = 0; k < BW_MOST_PASS_SLICES; k++) {
    bw_widen_extremes(found, e->outline.dtype, all.found[k]);
    *count += all.counts[k];
  }
  return BW_OK;
}

static bw_status refuse_nothing(void) {
  return BW_FAIL(BW_INVALID, "there are no elements to choose from");
}

static bw_status extreme(bw_scalar *result, bool is_least, const bw_expr *e, chosen points) {
  bw_extremes found;
  int64_t count;
  BW_TRY(bw_extremes_where(&found, &count, points.outline, e, points.where));
  if (count == 0) return refuse_nothing();
  *result = found.has_nan ? bw_real(NAN)
                          : bw_scalar_of(e->outline.dtype, is_least ? found.least : found.greatest);
  return BW_OK;
}

static bw_status truth(bw_scalar *result, bool needs_all, const bw_expr *e, chosen points) {
  BW_LOCAL_BUILDER(builder);
  const bw_expr *truths = bw_build_cast(&builder, e, BW_BOOL);
  BW_TRY(builder.status);
  bw_extremes found;
  int64_t count;
  BW_TRY(bw_extremes_where(&found, &count, points.outline, truths, points.where));
  *result = bw_integer((needs_all ? found.least : found.greatest).integer > 0);
  return BW_OK;
}

/* ---- The position of an extreme ---- */

typedef struct {
  bw_reduction reduction;
  bw_output outputs[2]; /* the values, and their positions */
  bw_partial best[BW_MOST_PASS_SLICES];
} sliced_best;

static bw_status compete(void *context, int64_t slice, const bw_tensor *columns) {
  sliced_best *all = context;
  const bw_tensor *values = &columns[all->outputs[0].column];
  if (values->shape[0] == 0) return BW_OK;
  BW_LOCAL(found);
  bw_scalar offset, value, position;
  BW_TRY(bw_reduce(&found, all->reduction, values, BW_ALL));
  BW_TRY(bw_get(&offset, &found, NULL));
  BW_TRY(bw_get(&value, values, &offset.integer));
  BW_TRY(bw_get(&position, &columns[all->outputs[1].column], &offset.integer));
  all->best[slice] = bw_join(all->reduction, bw_widest(values->dtype), all->best[slice],
                             (bw_partial){bw_wide_of(&value), .position = (int64_t)position.real});
  return BW_OK;
}

static bw_status position(bw_scalar *result, bw_reduction reduction, const bw_expr *e,
                          chosen points) {
  BW_LOCAL_BUILDER(builder);
  sliced_best all = {reduction,
                     .outputs = {{.e = e}, {.e = bw_build_positions(&builder, points.outline)}}};
  BW_TRY(builder.status);
  bw_dtype type = bw_widest(e->outline.dtype);
  bw_partial best = bw_empty_partial(reduction, type);
  for (int k = 0; k < BW_MOST_PASS_SLICES; k++) all.best[k] = best;
  BW_TRY(run(points, all.outputs, 2, compete, &all));
  for (int k = 0; k < BW_MOST_PASS_SLICES; k++) best = bw_join(reduction, type, best, all.best[k]);
  if (best.position == INT64_MAX) return refuse_nothing();
  *result = bw_integer(best.position);
  return BW_OK;
}

/* ---- Sums ---- */

typedef struct {
  bw_partial sums[MOST_TERMS];
  int64_t count;
} totals;

/* Each term is added in its type, which is int64 or float64. */
typedef struct {
  int count;
  bw_output terms[MOST_TERMS];
  bw_dtype types[MOST_TERMS];
  totals slices[BW_MOST_PASS_SLICES];
} sliced_totals;

static void join_totals(const sliced_totals *all, totals *into, const totals *more) {
  for (int k = 0; k < all->count; k++)
    into->sums[k] = bw_join(BW_SUM, all->types[k], into->sums[k], more->sums[k]);
  into->count += more->count;
}

static bw_status add_batch(void *context, int64_t slice, const bw_tensor *columns) {
  sliced_totals *all = context;
  totals more = {.count = columns->shape[0]};
  for (int k = 0; k < all->count && more.count > 0; k++)
    BW_TRY(bw_backend_of(columns)->add_up(&more.sums[k], all->types[k],
                                          &columns[all->terms[k].column]));
  join_totals(all, &all->slices[slice], &more);
  return BW_OK;
}

static bw_status add_up(totals *found, sliced_totals *all, chosen points) {
  BW_TRY(run(points, all->terms, all->count, add_batch, all));
  *found = (totals){0};
  for (int k = 0; k < BW_MOST_PASS_SLICES; k++) join_totals(all, found, &all->slices[k]);
  return BW_OK;
}

static double mean_of(const totals *found, int term) {
  return bw_divide_sum(bw_sum_in(found->sums[term]), (double)found->count);
}

static bw_status integer_sum(bw_scalar *result, const bw_expr *e, chosen points) {
  bool could_wrap = bw_could_pass_int64(BW_MULTIPLY, bw_size_limit(e->outline.dtype),
                                        (double)bw_numel(points.outline));
  totals found;
  BW_TRY(add_up(
      &found,
      &(sliced_totals){1 + could_wrap, {{.e = e}, {.e = e}}, .types = {BW_INT64, BW_FLOAT64}},
      points));
  *result = bw_integer(found.sums[0].value.integer);
  return could_wrap ? bw_check_gap(found.sums[1].value.real - (double)result->integer) : BW_OK;
}

/* ---- Statistics in float64 ---- */

typedef bw_status statistic(double *result, const bw_expr *e, chosen points, double ddof);

static bw_status float_sum(double *result, const bw_expr *e, chosen points, double ddof) {
  totals found;
  BW_TRY(add_up(&found, &(sliced_totals){1, {{.e = e}}, .types = {BW_FLOAT64}}, points));
  *result = bw_round_sum(bw_sum_in(found.sums[0]));
  return BW_OK;
}

static bw_status mean(double *result, const bw_expr *e, chosen points, double ddof) {
  totals found;
  BW_TRY(add_up(&found, &(sliced_totals){1, {{.e = e}}, .types = {BW_FLOAT64}}, points));
  *result = mean_of(&found, 0);
  return BW_OK;
}

/* Integers that float64 could round are first moved as near to 0 as cannot overflow. */
static bw_status move_to_zero(const bw_expr **e, bw_builder *builder, chosen points) {
  bw_extremes found;
  int64_t count;
  BW_TRY(bw_extremes_where(&found, &count, points.outline, *e, points.where));
  int64_t origin = bw_max(found.least.integer, bw_min(found.greatest.integer, 0));
  *e = bw_build(builder, BW_SUBTRACT, *e, bw_build_number(builder, bw_integer(origin)));
  return builder->status;
}

/* The mean that is subtracted has been rounded, and the deviations' own mean tells by how much. */
static bw_status variance(double *result, const bw_expr *e, chosen points, double ddof) {
  BW_LOCAL_BUILDER(builder);
  if (e->outline.dtype == BW_INT64) BW_TRY(move_to_zero(&e, &builder, points));
  double center;
  BW_TRY(mean(&center, e, points, 0));
  const bw_expr *deviations =
      bw_build(&builder, BW_SUBTRACT, e, bw_build_number(&builder, bw_real(center)));
  const bw_expr *squares = bw_build(&builder, BW_MULTIPLY, deviations, deviations);
  BW_TRY(builder.status);
  totals found;
  BW_TRY(add_up(
      &found,
      &(sliced_totals){2, {{.e = deviations}, {.e = squares}}, .types = {BW_FLOAT64, BW_FLOAT64}},
      points));
  double count = (double)found.count, rounding = mean_of(&found, 0);
  *result =
      (mean_of(&found, 1) - rounding * rounding) * (count > ddof ? count / (count - ddof) : NAN);
  return BW_OK;
}

static bw_status standard_deviation(double *result, const bw_expr *e, chosen points, double ddof) {
  BW_TRY(variance(result, e, points, ddof));
  *result = sqrt(*result);
  return BW_OK;
}

/* Multiplying the values by c must multiply the statistic by c to the power `degree`. */
static bw_status without_overflow(bw_scalar *result, statistic *find, int degree, const bw_expr *e,
                                  chosen points, double ddof) {
  double found;
  BW_TRY(find(&found, e, points, ddof));
  if (!isfinite(found) && e->outline.dtype == BW_FLOAT64) {
    BW_LOCAL_BUILDER(builder);
    const bw_expr *factor = bw_build_number(&builder, bw_real(1 / BW_SHRINKING));
    const bw_expr *shrunk = bw_build(&builder, BW_MULTIPLY, e, factor);
    BW_TRY(builder.status);
    BW_TRY(find(&found, shrunk, points, ddof));
    for (; degree > 0; degree--) found *= BW_SHRINKING;
  }
  *result = bw_real(found);
  return BW_OK;
}

bw_status bw_reduce_expr(bw_scalar *result, bw_reduction reduction, const bw_expr *e,
                         const bw_expr *where) {
  chosen points = {&e->outline, where};
  switch (reduction) {
  case BW_SUM:
    if (!bw_is_float(e->outline.dtype)) return integer_sum(result, e, points);
    return without_overflow(result, float_sum, 1, e, points, 0);
  case BW_MEAN: return without_overflow(result, mean, 1, e, points, 0);
  case BW_MIN:
  case BW_MAX: return extreme(result, reduction == BW_MIN, e, points);
  case BW_ARGMAX:
  case BW_ARGMIN: return position(result, reduction, e, points);
  case BW_ANY_TRUE:
  case BW_ALL_TRUE: return truth(result, reduction == BW_ALL_TRUE, e, points);
  }
  return BW_FAIL(BW_INVALID, "reduction must be a bw_reduction, got %d", (int)reduction);
}

bw_status bw_variance_expr(bw_scalar *result, const bw_expr *e, const bw_expr *where, double ddof) {
  BW_TRY(bw_check_ddof(ddof));
  return without_overflow(result, variance, 2, e, (chosen){&e->outline, where}, ddof);
}

bw_status bw_standard_deviation_expr(bw_scalar *result, const bw_expr *e, const bw_expr *where,
                                     double ddof) {
  BW_TRY(bw_check_ddof(ddof));
  return without_overflow(result, standard_deviation, 1, e, (chosen){&e->outline, where}, ddof);
}
