/* A histogram of a C array, through the installed header. */
#include <binwise.h>
#include <inttypes.h>
#include <stdio.h>

static int give_up(void) {
  fprintf(stderr, "%s\n", bw_error_message());
  return 1;
}

int main(void) {
  double latencies[] = {3, 12.5, 25, 31, 49.9, 100, 250};
  int64_t length = sizeof latencies / sizeof *latencies;
  bw_tensor x, counts, edges;
  if (bw_wrap(&x, latencies, 1, &length, NULL, BW_FLOAT64, BW_CPU, NULL, NULL)) return give_up();

  bw_bins bins = {.count = 4, .has_range = true, .range = {{.real = 0}, {.real = 100}}};
  if (bw_histogram(&counts, &edges, &x, &bins, NULL, BW_ALL, false)) return give_up();
  const int64_t *count = counts.data;
  const double *edge = edges.data;
  for (int i = 0; i < bins.count; i++)
    printf("[%g, %g%c: %" PRId64 "\n", edge[i], edge[i + 1], i + 1 < bins.count ? ')' : ']',
           count[i]);
  bw_release(&counts);
  bw_release(&edges);

  bins.count = 0;
  if (bw_histogram(&counts, &edges, &x, &bins, NULL, BW_ALL, false) == BW_INVALID)
    printf("refused: %s\n", bw_error_message());
  bw_release(&x);
  return 0;
}
