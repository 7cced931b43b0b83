/* For ThreadSanitizer: several threads count shared input, each checking its results, while another
 * changes every setting. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "checks.h"
#include "groups/groups.h"

enum { CALLERS = 3, ROUNDS = 4, LENGTH = 1 << 19, LINE = 512 };

static bw_tensor values, ids, bytes, rows, pairs;
static const bw_axis *uneven, *groups;
static bw_hist *shared_hist;
static atomic_int callers_left = CALLERS;

static bw_tensor histogram(const bw_tensor *x, int64_t count, const bw_tensor *weights, int dim) {
  bw_tensor counts, edges;
  must(bw_histogram(&counts, &edges, x, &(bw_bins){.count = count}, weights, dim, false));
  bw_release(&edges);
  return counts;
}

/* The threads share the axis, and race to prepare it. */
static bw_tensor fill_own_hist(void) {
  bw_hist *h;
  bw_tensor counts;
  must(bw_hist_new(&h, 1, &uneven, "count"));
  must(bw_hist_fill(h, &values, NULL));
  must(bw_hist_add(h, &(bw_scalar){.real = 0.5}, NULL));
  must(bw_hist_read(&counts, h, "counts", BW_WITH_FLOW));
  bw_hist_free(h);
  return counts;
}

/* The threads race to grow from one category axis, whose arrays have room to spare. */
static bw_tensor fill_own_profile(void) {
  bw_hist *h;
  bw_tensor means;
  must(bw_hist_new(&h, 1, &groups, "moments"));
  must(bw_hist_add(h, (bw_scalar[]){{.real = 255}, {.real = 1}}, NULL));
  must(bw_hist_fill(h, (bw_tensor[]){ids, values}, NULL));
  must(bw_profile_statistic(&means, h, BW_STATISTIC_MEAN, 0, BW_BINS));
  bw_hist_free(h);
  return means;
}

/* The threads race for one histogram's running totals. */
static bw_tensor read_shared_hist(void) {
  enum { POINTS = 2000 };
  bw_tensor quantiles;
  must(bw_empty(&quantiles, 1, &(int64_t){POINTS}, BW_FLOAT64, BW_CPU));
  for (int i = 0; i < POINTS; i++)
    must(bw_hist_quantile((double *)quantiles.data + i, shared_hist, (double)i / POINTS));
  bw_hist *copy;
  must(bw_hist_clone(&copy, shared_hist));
  bw_hist_free(copy);
  return quantiles;
}

static void renew_shared_hist(void) {
  const bw_axis *fine;
  bw_hist_free(shared_hist);
  must(bw_regular_axis(&fine, 1000, -4, 4, 0));
  must(bw_hist_new(&shared_hist, 1, &fine, "count"));
  must(bw_hist_fill(shared_hist, &values, NULL));
  bw_axis_release(fine);
}

static void renew_shared(void) {
  renew_shared_hist();
  bw_axis_release(uneven);
  bw_axis_release(groups);
  must(bw_variable_axis(&uneven, (double[]){-1, 0, 0.1, 3}, 3, 0));
  bw_hist *h;
  must(bw_category_axis(&groups, (bw_value[]){{.number.real = 7}, {.number.real = 8}}, 2, true));
  must(bw_hist_new(&h, 1, &groups, "count"));
  must(bw_hist_add(h, &(bw_scalar){.real = 9}, NULL));
  bw_axis_release(groups);
  groups = bw_axis_share(bw_hist_axis(h, 0));
  bw_hist_free(h);
}

/* Slices run side by side: first to find the range, and then to count. */
static bw_tensor count_expression(void) {
  const bw_expr *x, *sines, *is_below;
  bw_tensor counts, edges;
  must(bw_lazy(&x, &values));
  must(bw_expr_unary(&sines, BW_SIN, x));
  must(bw_expr_binary(&is_below, BW_LESS, sines, x));
  bw_lazy_points points = {.x = {sines}, .weights = x, .where = is_below};
  must(bw_histogram_expr(&counts, &edges, &points, 1, &(bw_bins){.count = 50}, BW_ALL, true));
  bw_release(&edges);
  bw_expr_release(is_below);
  bw_expr_release(sines);
  bw_expr_release(x);
  return counts;
}

/* By few groups each slice has states of its own, and by many the threads share them in stripes. */
static bw_tensor sum_by(const bw_tensor *key) {
  bw_groups *found;
  const bw_expr *x, *any_key, *real_key;
  bw_tensor order, sums;
  must(bw_lazy(&x, &values));
  must(bw_lazy(&any_key, key));
  must(bw_expr_cast(&real_key, any_key, BW_FLOAT64));
  must(bw_groups_new(&found, &(bw_key_type){BW_BY_REALS}, 1, &(bw_aggregate){BW_REAL_SUM}, 1));
  must(bw_groups_fill(NULL, found, (bw_group_column[]){{real_key}, {x}}, true, NULL, LENGTH));
  must(bw_groups_order(&order, found));
  must(bw_groups_read(&sums, found, 0, BW_STATISTIC_SUM, &order));
  bw_release(&order);
  bw_groups_free(found);
  bw_expr_release(real_key);
  bw_expr_release(any_key);
  bw_expr_release(x);
  return sums;
}

enum { JOBS = 20 };

/* Between them these take most strategies. Each result has 8-byte elements. */
static bw_tensor do_job(int job) {
  bw_tensor result, edges[2];
  switch (job) {
  case 0: return histogram(&values, 256, NULL, BW_ALL);
  case 1: return histogram(&values, 256, &values, BW_ALL);
  case 2: return histogram(&values, 1 << 18, NULL, BW_ALL);
  case 3: return histogram(&values, 1 << 18, &values, BW_ALL);
  case 4: return histogram(&rows, 16, NULL, 1);
  case 5: return histogram(&rows, 16, &rows, 0);
  case 6: return histogram(&bytes, 7, NULL, BW_ALL);
  case 7: must(bw_bincount(&result, &ids, NULL, 0, BW_ALL)); return result;
  case 8: must(bw_reduce(&result, BW_SUM, &rows, 0)); return result;
  case 9: return fill_own_hist();
  case 10: return fill_own_profile();
  case 11: must(bw_argsort(&result, &values, 0, true)); return result;
  case 12:
    must(bw_quantile(&result, &values, &(bw_quantiles){(double[]){0.5}, 1}, 0));
    return result;
  case 13:
    must(bw_topk(edges, &result, &values, 9, 0, true));
    bw_release(edges);
    return result;
  case 14:
    must(bw_group(&result, edges, &ids, 100));
    bw_release(edges);
    return result;
  case 15: return read_shared_hist();
  case 16: return count_expression();
  case 17: return sum_by(&ids);
  case 18: return sum_by(&values);
  default:
    must(bw_histogramdd(&result, edges, &pairs, (bw_bins[]){{.count = 9}, {.count = 9}}, NULL,
                        false));
    bw_release(&edges[0]);
    bw_release(&edges[1]);
    return result;
  }
}

static bw_tensor expected[JOBS];

/* Each thread has a message of its own, and its own views of shared storage. */
static void fail_and_share(int caller) {
  bw_tensor view;
  char wanted[16];
  snprintf(wanted, sizeof wanted, "got %d", -caller);
  require(bw_slice(&view, &values, 0, 0, 1, -caller) == BW_INVALID, "a bad step was accepted");
  must(bw_flip(&view, &values, 0));
  bw_release(&view);
  require(strstr(bw_error_message(), wanted) != NULL, "the message is another thread's");
}

static void *call(void *context) {
  int caller = *(const int *)context;
  for (int k = 0; k < ROUNDS * JOBS; k++) {
    int job = k < 2 ? 9 + k : k == 2 ? 15 : (k + caller) % JOBS;
    bw_tensor result = do_job(job);
    require(bw_numel(&result) == bw_numel(&expected[job]) &&
                memcmp(result.data, expected[job].data, (size_t)bw_numel(&result) * 8) == 0,
            "a result is wrong");
    bw_release(&result);
    fail_and_share(caller);
  }
  callers_left--;
  return NULL;
}

static void change_settings(void) {
  const char *best = bw_isa();
  for (unsigned k = 0; callers_left > 0; k++) {
    must(bw_set_isa(k % 2 ? best : "scalar"));
    bw_allow_avx512(k % 3);
    must(bw_set_threads(1 + k % 5));
    must(bw_set_max_bins((1 << 24) + k % 7));
    if (k % 101 == 0) sched_yield();
  }
}

static void make_input(void) {
  bw_random random = {.seed = 1};
  must(bw_empty(&values, 1, &(int64_t){LENGTH}, BW_FLOAT64, BW_CPU));
  must(bw_empty(&ids, 1, &(int64_t){LENGTH}, BW_INT32, BW_CPU));
  must(bw_random_normal(&random, &values, 0, 1));
  must(bw_random_integers(&random, &ids, 0, 256));
  must(bw_cast(&bytes, &ids, BW_UINT8));
  must(bw_reshape(&rows, &values, 2, (int64_t[]){-1, LINE}));
  must(bw_reshape(&pairs, &values, 2, (int64_t[]){-1, 2}));
}

int main(void) {
  make_input();
  renew_shared();
  for (int job = 0; job < JOBS; job++) expected[job] = do_job(job);
  renew_shared();
  int64_t bytes_before = bw_bytes_in_use();
  pthread_t threads[CALLERS];
  int numbers[CALLERS];
  for (int k = 0; k < CALLERS; k++) {
    numbers[k] = k + 1;
    require(pthread_create(&threads[k], NULL, call, &numbers[k]) == 0, "a thread was refused");
  }
  change_settings();
  for (int k = 0; k < CALLERS; k++) pthread_join(threads[k], NULL);
  renew_shared();
  require(bw_bytes_in_use() == bytes_before, "memory has leaked");
  printf("%d concurrent calls were right\n", CALLERS * ROUNDS * JOBS);
}
