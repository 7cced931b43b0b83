#include "os/cpus.h"

#include <sched.h>
#include <unistd.h>

_Static_assert(sizeof(bw_cpu_set) == sizeof(cpu_set_t), "a bw_cpu_set must hold a cpu_set_t");

void bw_find_allowed_cpus(bw_cpu_set *cpus) {
  if (sched_getaffinity(0, sizeof *cpus, (cpu_set_t *)cpus) != 0) *cpus = (bw_cpu_set){0};
}

int bw_count_cpus(const bw_cpu_set *cpus) { return CPU_COUNT((const cpu_set_t *)cpus); }

void bw_leave_out_own_cpu(bw_cpu_set *cpus) { CPU_CLR((size_t)sched_getcpu(), (cpu_set_t *)cpus); }

void bw_run_on(pthread_t thread, const bw_cpu_set *cpus) {
  pthread_setaffinity_np(thread, sizeof *cpus, (const cpu_set_t *)cpus);
}

int bw_online_cpus(void) { return (int)sysconf(_SC_NPROCESSORS_ONLN); }
