/* Sums, differences, multiples and quotients of histograms, on any device. */
#include "hist/hist.h"

enum { COUNTS, VARIANCES };

/* A local copy with weighted cells. */
static bw_status copy_weighted(bw_hist *copy, const bw_hist *h) {
  bw_share_hist(copy, h);
  BW_REQUIRE(!h->is_sketch && !h->table.cell->takes_samples,
             "%s can be added, but not subtracted, multiplied or divided",
             h->is_sketch ? "sketches" : "profiles");
  BW_REQUIRE(h->table.cell == &bw_count_cell || h->table.cell == &bw_weighted_cell,
             "arithmetic needs variances, which %s cells do not have", h->table.cell->name);
  return bw_copy_table(&copy->table, &h->table, &bw_weighted_cell, h->table.first.device);
}

static bw_status apply(const bw_tensor *t, bw_op op, const bw_tensor *operand) {
  return bw_backend_of(t)->map(t, bw_unchecked(op, BW_FLOAT64), t, operand);
}

static bw_status scale_in_place(const bw_table *table, bw_op op, double number) {
  bw_tensor counts = bw_field(table, COUNTS), variances = bw_field(table, VARIANCES);
  BW_LOCAL(constant);
  BW_TRY(bw_constant(&constant, bw_real(number), BW_FLOAT64, counts.device));
  bw_tensor operand = constant;
  BW_TRY(bw_broadcast_to(&operand, "the number", counts.ndim, counts.shape));
  BW_TRY(apply(&counts, op, &operand));
  BW_TRY(apply(&variances, op, &operand));
  return apply(&variances, op, &operand);
}

bw_status bw_hist_scale(bw_hist **out, const bw_hist *h, bw_op op, double number) {
  BW_REQUIRE(op == BW_MULTIPLY || op == BW_DIVIDE, "op must be BW_MULTIPLY or BW_DIVIDE, got %d",
             (int)op);
  BW_REQUIRE(isfinite(number) && (op == BW_MULTIPLY || number != 0),
             "the number must be finite%s, got %s", op == BW_DIVIDE ? " and not 0" : "",
             bw_show_real(number).text);
  BW_LOCAL_HIST(scaled);
  BW_TRY(copy_weighted(&scaled, h));
  BW_TRY(scale_in_place(&scaled.table, op, number));
  return bw_give_hist(out, &scaled);
}

static bw_status add(bw_hist **out, const bw_hist *h, const bw_hist *other) {
  BW_LOCAL_HIST(sum);
  bw_share_hist(&sum, h);
  BW_TRY(bw_copy_table(&sum.table, &h->table, h->table.cell, h->table.first.device));
  BW_TRY(bw_hist_merge(&sum, other));
  return bw_give_hist(out, &sum);
}

/* With r = a / b, the variance of r is (var(a) + r^2 var(b)) / b^2. b's variances are spoilt. */
static bw_status divide_in_place(const bw_table *a, const bw_table *b) {
  bw_tensor ratios = bw_field(a, COUNTS), variances = bw_field(a, VARIANCES);
  bw_tensor divisors = bw_field(b, COUNTS), their_variances = bw_field(b, VARIANCES);
  BW_TRY(apply(&ratios, BW_DIVIDE, &divisors));
  BW_TRY(apply(&their_variances, BW_MULTIPLY, &ratios));
  BW_TRY(apply(&their_variances, BW_MULTIPLY, &ratios));
  BW_TRY(apply(&variances, BW_ADD, &their_variances));
  BW_TRY(apply(&variances, BW_DIVIDE, &divisors));
  return apply(&variances, BW_DIVIDE, &divisors);
}

/* h is a local copy. A sum of ratios means nothing, so slots that are read as one join first. */
static bw_status divide(bw_hist *h, const bw_hist *other) {
  BW_LOCAL_AXES(matched, h);
  BW_TRY(bw_match_axes(&matched, other));
  BW_TRY(bw_resize(h, &matched, BW_EXACTLY));
  BW_LOCAL_HIST(divisor);
  bw_share_hist(&divisor, h);
  BW_TRY(bw_renew_table(&divisor, h->table.cell, h->table.first.device));
  BW_TRY(bw_hist_merge(&divisor, other));
  BW_LOCAL_TABLE(a);
  BW_LOCAL_TABLE(b);
  BW_TRY(bw_choose_slots(&a, h, BW_WITH_FLOW));
  BW_TRY(bw_choose_slots(&b, &divisor, BW_WITH_FLOW));
  BW_TRY(divide_in_place(&a, &b));

  BW_TRY(bw_empty_table(&h->table));
  bw_table shown = h->table;
  for (int k = 0; k < h->axis_count; k++) shown = bw_with_flow(shown, k, h->axes[k]);
  return bw_merge_cells(&shown, &a, BW_BY_ADDING);
}

static bw_status subtract(bw_hist *h, const bw_hist *local_other) {
  BW_TRY(scale_in_place(&local_other->table, BW_MULTIPLY, -1));
  return bw_hist_merge(h, local_other);
}

bw_status bw_hist_combine(bw_hist **out, const bw_hist *h, bw_op op, const bw_hist *other) {
  if (op == BW_ADD) return add(out, h, other);
  BW_REQUIRE(op == BW_SUBTRACT || op == BW_DIVIDE,
             "op must be BW_ADD, BW_SUBTRACT or BW_DIVIDE, got %d", (int)op);
  BW_LOCAL_HIST(result);
  BW_LOCAL_HIST(operand);
  BW_TRY(copy_weighted(&result, h));
  BW_TRY(copy_weighted(&operand, other));
  BW_TRY(op == BW_DIVIDE ? divide(&result, &operand) : subtract(&result, &operand));
  return bw_give_hist(out, &result);
}
