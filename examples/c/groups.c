/* The mean latency of each request method, and a sketch of all latencies. */
#include <binwise.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(bw_status status) {
  if (status == BW_OK) return;
  fprintf(stderr, "%s\n", bw_error_message());
  exit(1);
}

static void print_means(const bw_hist *profile) {
  bw_tensor counts, means;
  check(bw_hist_read(&counts, profile, "counts", BW_BINS));
  check(bw_profile_statistic(&means, profile, BW_STATISTIC_MEAN, 0, BW_BINS));
  for (int64_t bin = 0; bin < counts.shape[0]; bin++) {
    bw_value method;
    check(bw_axis_category(&method, bw_hist_axis(profile, 0), bin));
    printf("%.*s %lld %g\n", (int)method.length, method.text,
           (long long)((const int64_t *)counts.data)[bin], ((const double *)means.data)[bin]);
  }
  bw_release(&counts);
  bw_release(&means);
}

int main(void) {
  const bw_axis *methods, *buckets;
  bw_hist *profile, *sketch;
  check(bw_category_axis(&methods, NULL, 0, true));
  check(bw_sketch_axis(&buckets, 0.01));
  check(bw_hist_new(&profile, 1, &methods, "moments"));
  check(bw_sketch_new(&sketch, buckets));
  bw_axis_release(methods);
  bw_axis_release(buckets);

  const char *requests[] = {"GET", "POST", "GET", "GET"};
  const double milliseconds[] = {10, 80, 12, 14};
  for (int i = 0; i < 4; i++) {
    bw_value point[] = {{.text = requests[i], .length = strlen(requests[i])},
                        {.number.real = milliseconds[i]}};
    check(bw_hist_add_values(profile, point, NULL));
    check(bw_hist_add(sketch, &point[1].number, NULL));
  }

  double slowest;
  print_means(profile);
  check(bw_hist_quantile(&slowest, sketch, 1));
  printf("slowest %g ms\n", slowest);
  bw_hist_free(profile);
  bw_hist_free(sketch);
  return 0;
}
