/* Which CPUs a thread may run on, and how much of them a container allows. */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* It has room for 1,024 CPUs. */
typedef struct {
  uint64_t words[16];
} bw_cpu_set;

/* Finds the CPUs that the calling thread may run on. There are none if the system will not say. */
void bw_find_allowed_cpus(bw_cpu_set *cpus);
int bw_count_cpus(const bw_cpu_set *cpus);
/* Takes out of the set the CPU that the calling thread is running on. */
void bw_leave_out_own_cpu(bw_cpu_set *cpus);
/* This is only advice to the scheduler, so a refusal does not matter. */
void bw_run_on(pthread_t thread, const bw_cpu_set *cpus);

int bw_online_cpus(void);
/* The CPUs that control groups allow, rounded up, or 0 for no limit. `root` is "" outside tests. */
int bw_cpu_quota(const char *root);
