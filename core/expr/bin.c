/* The lower edge of a value's bin on a step axis, composed of arithmetic that any device has. */
#include "base/decimal.h"
#include "expr/node.h"

/* What the float lacks of its shortest decimal. Together they hold that to about 100 bits. */
static double rest_of_decimal(double width) {
  bw_decimal decimal = bw_shortest_decimal(width, BW_FLOAT64);
  double high = (double)decimal.digits, low = (double)(decimal.digits - (int64_t)high);
  for (int k = 0; k < decimal.exponent; k++) {
    low = fma(high, 10, -(high * 10)) + low * 10;
    high *= 10;
  }
  for (int k = 0; k > decimal.exponent; k--) {
    low = (fma(-(high / 10), 10, high) + low) / 10;
    high /= 10;
  }
  return high - width + low;
}

typedef struct {
  const bw_expr *width, *rest; /* which is NULL if the width is its decimal */
} decimal_width;

/* The float nearest to a whole number of decimal widths. */
static const bw_expr *edge_after(bw_builder *b, const bw_expr *steps, decimal_width step) {
  const bw_expr *product = bw_build(b, BW_MULTIPLY, steps, step.width);
  if (!step.rest) return product;
  const bw_expr *lost = bw_build(b, BW_PRODUCT_ERROR, steps, step.width);
  const bw_expr *rests = bw_build(b, BW_MULTIPLY, steps, step.rest);
  return bw_build(b, BW_ADD, product, bw_build(b, BW_ADD, lost, rests));
}

bw_status bw_expr_bin(const bw_expr **out, const bw_expr *x, double width) {
  BW_REQUIRE(width > 0 && isnormal(width), "width must be above 0 and finite, got %s",
             bw_show_real(width).text);
  BW_LOCAL_BUILDER(b);
  double rest = rest_of_decimal(width);
  decimal_width step = {bw_build_number(&b, bw_real(width)),
                        rest == 0 ? NULL : bw_build_number(&b, bw_real(rest))};
  /* The nearest edge starts the value's bin, or else the next one. */
  const bw_expr *value = bw_build_cast(&b, x, BW_FLOAT64);
  const bw_expr *nearest = bw_build(&b, BW_ROUND, bw_build(&b, BW_DIVIDE, value, step.width), NULL);
  const bw_expr *is_past = bw_build(&b, BW_LESS, value, edge_after(&b, nearest, step));
  const bw_expr *signed_edge = edge_after(&b, bw_build(&b, BW_SUBTRACT, nearest, is_past), step);
  const bw_expr *edge = bw_build(&b, BW_ADD, signed_edge, bw_build_number(&b, bw_real(0)));
  const bw_expr *is_finite = bw_build(&b, BW_IS_FINITE, edge, NULL);
  BW_TRY(b.status);
  return bw_expr_where(out, is_finite, edge, value);
}
