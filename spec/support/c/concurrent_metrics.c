/* Threads that each open one metrics file, add the same series, observe and remove, under
 * ThreadSanitizer. A process's file locks do not keep its threads apart, so this shows that binwise
 * does. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checks.h"
#include "metrics/metrics.h"

enum { THREADS = 4, ROUNDS = 20, SERIES = 200, REPEATS = 10 };

static char path[] = "/tmp/binwise-metrics-XXXXXX";

/* ThreadSanitizer follows mmap but not mremap, and would confuse two threads' mappings that had one
 * address in turn. So each is moved to a place that mmap has just given. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void *mremap(void *start, size_t bytes, size_t new_bytes, int flags, ...) {
  void *place = mmap(NULL, new_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return syscall(SYS_mremap, start, bytes, new_bytes, flags | MREMAP_FIXED, place) < 0 ? MAP_FAILED
                                                                                       : place;
}

static bw_metric *declare(bw_metrics **metrics) {
  must(bw_metrics_open(metrics, path, false, -1, NULL));
  bw_declaration declaration = {
      .name = "t", .help = "t", .label_names = "id\xff", .edges = (double[]){0, 1}, .buckets = 1};
  bw_metric *metric = NULL;
  must(bw_declare(&metric, *metrics, &declaration));
  return metric;
}

static void *work(void *unused) {
  for (int round = 0; round < ROUNDS; round++) {
    bw_metrics *metrics = NULL;
    bw_recorder recorder = {.metric = declare(&metrics), .max_series = INT64_MAX};
    bw_value passing = {.text = "passing", .length = 7};
    for (int i = 0; i < SERIES * REPEATS; i++) {
      bw_value id = {.number = {.real = round * SERIES + i % SERIES}};
      bw_update_by_labels(&recorder, 1, false, &id, 1);
      if (i % SERIES > 0) continue;
      bw_update_by_labels(&recorder, 1, false, &passing, 1);
      must(bw_remove_by_labels(&recorder, &passing, 1));
    }
    bw_tensor text;
    must(bw_expose_text(&text, metrics));
    bw_release(&text);
    bw_metrics_close(metrics);
  }
  return NULL;
}

int main(void) {
  require(close(mkstemp(path)) == 0, "no temporary file");
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    require(pthread_create(&threads[i], NULL, work, NULL) == 0, "no thread");
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);

  bw_metrics *metrics = NULL;
  const bw_metric *metric = declare(&metrics);
  unlink(path);
  int found = 0;
  must(bw_list_series(metrics));
  for (bw_sample sample = {0}; bw_next_sample(&sample, metric); found++)
    require(sample.counts[0] == (int64_t)THREADS * REPEATS, "a count is wrong");
  require(found == ROUNDS * SERIES, "the number of series is wrong");
  bw_metrics_close(metrics);
  printf("%d series from %d threads were right\n", found, THREADS);
  return 0;
}
