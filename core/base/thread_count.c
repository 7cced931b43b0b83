/* How many threads a call may use. That is found on first use, and can be set. */
#include <pthread.h>
#include <stdatomic.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/inline.h"
#include "base/threads.h"
#include "os/cpus.h"

enum { ELEMENTS_PER_WORKER = 1 << 17 };

static pthread_once_t once = PTHREAD_ONCE_INIT;
static atomic_int threads;
static int usable_cpus;

/* 0 for anything but a count within the limit. */
static int parse_threads(const char *text) {
  char *end;
  long count = strtol(text, &end, 10);
  return *end == '\0' && count >= 1 && count <= BW_MOST_THREADS ? (int)count : 0;
}

static int count_usable_cpus(void) {
  bw_cpu_set allowed;
  bw_find_allowed_cpus(&allowed);
  int cpus = bw_count_cpus(&allowed) > 0 ? bw_count_cpus(&allowed) : bw_online_cpus();
  int quota = bw_cpu_quota("");
  return (int)bw_clamp(cpus, 1, quota > 0 ? bw_min(quota, BW_MOST_THREADS) : BW_MOST_THREADS);
}

static void look_at_machine(void) {
  const char *count = bw_setting("BINWISE_THREADS");
  usable_cpus = count_usable_cpus();
  threads = count && parse_threads(count) ? parse_threads(count) : usable_cpus;
}

int bw_threads(void) {
  pthread_once(&once, look_at_machine);
  return threads;
}

int bw_usable_cpus(void) {
  pthread_once(&once, look_at_machine);
  return usable_cpus;
}

bw_status bw_check_thread_setting(void) {
  pthread_once(&once, look_at_machine);
  const char *count = bw_setting("BINWISE_THREADS");
  BW_REQUIRE(!count || parse_threads(count), "BINWISE_THREADS must be from 1 to %d, got \"%s\"",
             BW_MOST_THREADS, count);
  return BW_OK;
}

bw_status bw_set_threads(int64_t count) {
  BW_REQUIRE(count >= 1 && count <= BW_MOST_THREADS, "threads must be from 1 to %d, got %s",
             BW_MOST_THREADS, bw_show_integer(count).text);
  pthread_once(&once, look_at_machine);
  threads = (int)count;
  return BW_OK;
}

int bw_workers_for(int64_t elements) {
  int64_t workers = elements / ELEMENTS_PER_WORKER;
  return workers < 2 ? 1 : (int)bw_min(workers, bw_threads());
}
