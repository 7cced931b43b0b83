/* Reductions of all the chosen values of an expression. Each slice has a partial result, and those
 * are joined in order. Overflow is met as in ops/overflow.c. */
#include "expr/pass.h"

/* The points that are reduced. */
typedef struct {
  const bw_tensor *outline;
  const bw_expr *where;
} chosen;

/* Each term reduces the output of its number. A position needs one more, which has the rows'. */
typedef struct {
  int count;
  bw_output outputs[BW_MOST_TERMS];
  bw_term terms[BW_MOST_TERMS];
  bw_totals slices[BW_MOST_PASS_SLICES];
} job;

static bw_totals no_totals(const job *work) {
  bw_totals none = {0};
  for (int k = 0; k < work->count; k++)
    none.terms[k] = bw_empty_partial(work->terms[k].reduction, work->terms[k].type);
  return none;
}

static void join_totals(const job *work, bw_totals *into, const bw_totals *more) {
  for (int k = 0; k < work->count; k++)
    into->terms[k] =
        bw_join(work->terms[k].reduction, work->terms[k].type, into->terms[k], more->terms[k]);
  into->count += more->count, into->nans += more->nans;
}

static bw_status find_position(bw_partial *best, const job *work, const bw_tensor *columns) {
  const bw_tensor *values = &columns[work->terms->column];
  BW_LOCAL(found);
  bw_scalar offset, value, position;
  BW_TRY(bw_reduce(&found, work->terms->reduction, values, BW_ALL));
  BW_TRY(bw_get(&offset, &found, NULL));
  BW_TRY(bw_get(&value, values, &offset.integer));
  BW_TRY(bw_get(&position, &columns[work->outputs[1].column], &offset.integer));
  *best = (bw_partial){bw_wide_of(&value), .position = (int64_t)position.real};
  return BW_OK;
}

/* The terms are sums, or a minimum and then a maximum, or one position. */
static bw_status reduce_batch(void *context, int64_t slice, const bw_tensor *columns) {
  job *work = context;
  bw_totals more = {.count = columns->shape[0]};
  if (more.count == 0) return BW_OK;
  if (work->terms->reduction == BW_SUM) {
    for (int k = 0; k < work->count; k++)
      BW_TRY(bw_backend_of(columns)->add_up(&more.terms[k], work->terms[k].type,
                                            &columns[work->terms[k].column]));
  } else if (work->terms->reduction == BW_MIN) {
    bw_extremes found;
    BW_TRY(bw_find_extremes(&found, columns));
    more.terms[0].value = found.least, more.terms[1].value = found.greatest;
    more.nans = found.has_nan;
  } else {
    BW_TRY(find_position(more.terms, work, columns));
  }
  join_totals(work, &work->slices[slice], &more);
  return BW_OK;
}

static bw_status run(bw_totals *found, job *work, chosen points) {
  int output_count = work->outputs[1].e ? 2 : 1;
  for (int k = 0; k < output_count; k++) work->outputs[k].where = points.where;
  BW_LOCAL_PASS(pass);
  BW_TRY(bw_plan_pass(&pass, points.outline, work->outputs, output_count));
  for (int k = 0; k < work->count; k++) work->terms[k].column = work->outputs[k].column;
  const bw_backend *backend = bw_backend_of(points.outline);
  bool is_done = false;
  if (backend->reduce_program && pass.rows > 0)
    BW_TRY(backend->reduce_program(&is_done, found, &pass.program, points.outline, work->terms,
                                   work->count));
  if (is_done) return BW_OK;

  *found = no_totals(work);
  for (int k = 0; k < pass.slices; k++) work->slices[k] = *found;
  BW_TRY(bw_for_each_batch(&pass, reduce_batch, work));
  for (int k = 0; k < pass.slices; k++) join_totals(work, found, &work->slices[k]);
  return BW_OK;
}

/* ---- Extremes ---- */

bw_status bw_extremes_where(bw_extremes *found, int64_t *count, const bw_tensor *outline,
                            const bw_expr *e, const bw_expr *where) {
  bw_dtype type = bw_widest(e->outline.dtype);
  job work = {2, {{.e = e}, {.e = e}}, .terms = {{0, BW_MIN, type}, {0, BW_MAX, type}}};
  bw_totals all;
  BW_TRY(run(&all, &work, (chosen){outline, where}));
  *found = (bw_extremes){all.terms[0].value, all.terms[1].value, all.nans > 0};
  *count = all.count;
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

static bw_status position(bw_scalar *result, bw_reduction reduction, const bw_expr *e,
                          chosen points) {
  BW_LOCAL_BUILDER(builder);
  job work = {1,
              {{.e = e}, {.e = bw_build_positions(&builder, points.outline)}},
              .terms = {{0, reduction, bw_widest(e->outline.dtype)}}};
  BW_TRY(builder.status);
  bw_totals found;
  BW_TRY(run(&found, &work, points));
  if (found.count == 0) return refuse_nothing();
  *result = bw_integer(found.terms->position);
  return BW_OK;
}

/* ---- Sums ---- */

/* The first is added in `type`, and the second, unless it is NULL, in float64. */
static bw_status add_up(bw_totals *found, bw_dtype type, const bw_expr *first,
                        const bw_expr *second, chosen points) {
  job work = {second ? 2 : 1,
              {{.e = first}, {.e = second}},
              .terms = {{0, BW_SUM, type}, {0, BW_SUM, BW_FLOAT64}}};
  return run(found, &work, points);
}

static double mean_of(const bw_totals *found, int term) {
  return bw_divide_sum(bw_sum_in(found->terms[term]), (double)found->count);
}

static bw_status integer_sum(bw_scalar *result, const bw_expr *e, chosen points) {
  bool could_wrap = bw_could_pass_int64(BW_MULTIPLY, bw_size_limit(e->outline.dtype),
                                        (double)bw_numel(points.outline));
  bw_totals found;
  BW_TRY(add_up(&found, BW_INT64, e, could_wrap ? e : NULL, points));
  *result = bw_integer(found.terms[0].value.integer);
  return could_wrap ? bw_check_gap("sum", found.terms[1].value.real - (double)result->integer)
                    : BW_OK;
}

/* ---- Statistics in float64 ---- */

typedef bw_status statistic(double *result, const bw_expr *e, chosen points, double ddof);

static bw_status float_sum(double *result, const bw_expr *e, chosen points, double ddof) {
  bw_totals found;
  BW_TRY(add_up(&found, BW_FLOAT64, e, NULL, points));
  *result = bw_round_sum(bw_sum_in(found.terms[0]));
  return BW_OK;
}

static bw_status mean(double *result, const bw_expr *e, chosen points, double ddof) {
  bw_totals found;
  BW_TRY(add_up(&found, BW_FLOAT64, e, NULL, points));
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
  bw_totals found;
  BW_TRY(add_up(&found, BW_FLOAT64, deviations, squares, points));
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
