/* Counts the distances from the origin of the points that lie above the x axis, in one pass. */
#include <binwise.h>
#include <stdio.h>
#include <stdlib.h>

static void check(bw_status status) {
  if (status == BW_OK) return;
  fprintf(stderr, "%s\n", bw_error_message());
  exit(1);
}

static const bw_expr *column(float *values, int64_t length) {
  bw_tensor t;
  const bw_expr *e;
  check(bw_wrap(&t, values, 1, &length, NULL, BW_FLOAT32, BW_CPU, NULL, NULL));
  check(bw_lazy(&e, &t));
  bw_release(&t); /* the expression has its own share */
  return e;
}

int main(void) {
  float xs[] = {3, 1, 6, 0}, ys[] = {4, -1, 8, 1};
  const bw_expr *x = column(xs, 4), *y = column(ys, 4), *zero, *distance, *is_above;
  check(bw_expr_number(&zero, &(bw_scalar){.real = 0}, BW_FLOAT32));
  check(bw_expr_binary(&distance, BW_HYPOT, x, y));
  check(bw_expr_binary(&is_above, BW_LESS, zero, y));

  bw_tensor counts, edges;
  bw_lazy_points points = {.x = {distance}, .where = is_above};
  bw_bins bins = {.count = 2, .has_range = true, .range = {{.real = 0}, {.real = 12}}};
  check(bw_histogram_expr(&counts, &edges, &points, 1, &bins, BW_ALL, false));
  const int64_t *found = counts.data;
  printf("%d near, %d far\n", (int)found[0], (int)found[1]);

  bw_release(&counts);
  bw_release(&edges);
  const bw_expr *all[] = {x, y, zero, distance, is_above};
  for (int k = 0; k < 5; k++) bw_expr_release(all[k]);
  return 0;
}
