/* Which kernels run, on how many threads. Both are found on first use, and can be set. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"

enum { ELEMENTS_PER_WORKER = 1 << 17 };

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bw_kernels portable, avx2, avx2_with_avx512; /* one that this CPU cannot run has no name */
static _Atomic(const bw_kernels *) chosen;
static atomic_bool avx512_allowed;
static atomic_int threads;
static int usable_cpus;

static const bw_kernels *kernels_named(const char *name) {
  if (strcmp(name, portable.name) == 0) return &portable;
  return avx2.name && strcmp(name, avx2.name) == 0 ? &avx2 : NULL;
}

static const char *isa_names(void) { return avx2.name ? "scalar or avx2" : "scalar on this CPU"; }

/* NULL where the variable is unset or empty. */
static const char *setting(const char *variable) {
  const char *text = getenv(variable);
  return text && *text ? text : NULL;
}

/* 0 for anything but a count within the limit. */
static int parse_threads(const char *text) {
  char *end;
  long count = strtol(text, &end, 10);
  return *end == '\0' && count >= 1 && count <= BW_MOST_THREADS ? (int)count : 0;
}

static int count_usable_cpus(void) {
  cpu_set_t mask;
  bool has_mask = sched_getaffinity(0, sizeof mask, &mask) == 0;
  int64_t cpus = has_mask ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
  int quota = bw_cpu_quota("");
  return (int)bw_clamp(cpus, 1, quota > 0 ? bw_min(quota, BW_MOST_THREADS) : BW_MOST_THREADS);
}

static void fill_x86_kernels(void) {
#ifdef BINWISE_X86
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return; /* implies F16C */
  bw_fill_avx2_kernels(&avx2);
  /* The CPUs with these have the other extensions that core/CMakeLists.txt names. */
  if (!__builtin_cpu_supports("avx512vbmi2") || !__builtin_cpu_supports("avx512bitalg") ||
      !__builtin_cpu_supports("gfni"))
    return;
  avx2_with_avx512 = avx2;
  bw_add_avx512_kernels(&avx2_with_avx512);
#endif
}

static void look_at_machine(void) {
  bw_fill_portable_kernels(&portable);
  fill_x86_kernels();
  const char *avx512 = setting("BINWISE_AVX512");
  avx512_allowed = avx2_with_avx512.name && !(avx512 && strcmp(avx512, "0") == 0);
  const char *isa = setting("BINWISE_ISA"), *count = setting("BINWISE_THREADS");
  usable_cpus = count_usable_cpus();
  threads = count && parse_threads(count) ? parse_threads(count) : usable_cpus;
  chosen = isa && kernels_named(isa) ? kernels_named(isa) : avx2.name ? &avx2 : &portable;
}

const bw_kernels *bw_cpu_kernels(void) {
  if (!chosen) pthread_once(&once, look_at_machine);
  const bw_kernels *kernels = chosen;
  return kernels == &avx2 && avx512_allowed ? &avx2_with_avx512 : kernels;
}

bw_status bw_check_environment(void) {
  bw_cpu_kernels();
  const char *isa = setting("BINWISE_ISA"), *count = setting("BINWISE_THREADS");
  BW_REQUIRE(!isa || kernels_named(isa), "BINWISE_ISA must be %s, got \"%s\"", isa_names(), isa);
  BW_REQUIRE(!count || parse_threads(count), "BINWISE_THREADS must be from 1 to %d, got \"%s\"",
             BW_MOST_THREADS, count);
  const char *avx512 = setting("BINWISE_AVX512");
  BW_REQUIRE(!avx512 || strcmp(avx512, "0") == 0 || strcmp(avx512, "1") == 0,
             "BINWISE_AVX512 must be 0 or 1, got \"%s\"", avx512);
  return BW_OK;
}

const char *bw_isa(void) { return bw_cpu_kernels()->name; }

bw_status bw_set_isa(const char *name) {
  bw_cpu_kernels();
  BW_REQUIRE(kernels_named(name), "name must be %s, got \"%s\"", isa_names(), name);
  chosen = kernels_named(name);
  return BW_OK;
}

bool bw_uses_avx512(void) { return bw_cpu_kernels() == &avx2_with_avx512; }

void bw_allow_avx512(bool allowed) {
  bw_cpu_kernels();
  avx512_allowed = allowed && avx2_with_avx512.name;
}

int bw_usable_cpus(void) {
  bw_cpu_kernels();
  return usable_cpus;
}

int bw_threads(void) {
  bw_cpu_kernels();
  return threads;
}

bw_status bw_set_threads(int64_t count) {
  BW_REQUIRE(count >= 1 && count <= BW_MOST_THREADS, "threads must be from 1 to %d, got %s",
             BW_MOST_THREADS, bw_show_integer(count).text);
  bw_cpu_kernels();
  threads = (int)count;
  return BW_OK;
}

int bw_workers_for(int64_t elements) {
  int64_t workers = elements / ELEMENTS_PER_WORKER;
  return workers < 2 ? 1 : (int)bw_min(workers, bw_threads());
}
