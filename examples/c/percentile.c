/* Two workers record latencies in histograms of their own, which are then merged. */
#include <binwise.h>
#include <stdio.h>
#include <stdlib.h>

static void check(bw_status status) {
  if (status == BW_OK) return;
  fprintf(stderr, "%s\n", bw_error_message());
  exit(1);
}

int main(void) {
  const bw_axis *milliseconds;
  check(bw_regular_axis(&milliseconds, 100, 0, 1000, 0));
  bw_hist *workers[2];
  for (int k = 0; k < 2; k++) check(bw_hist_new(&workers[k], 1, &milliseconds, "count"));
  bw_axis_release(milliseconds);

  for (int request = 0; request < 1000; request++)
    check(bw_hist_add(workers[request % 2], &(bw_scalar){.real = request}, NULL));

  double p99;
  check(bw_hist_merge(workers[0], workers[1]));
  check(bw_hist_quantile(&p99, workers[0], 0.99));
  printf("p99: %g ms\n", p99);
  for (int k = 0; k < 2; k++) bw_hist_free(workers[k]);
  return 0;
}
