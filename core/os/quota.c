/* A container's CPU quota, from version 1 or 2 of Linux's control groups. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/cpus.h"

static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

/* Reads up to two numbers. What is missing, or is "max", comes as 0. */
static void read_numbers(int64_t numbers[2], const char *folder, const char *name) {
  char path[3 * PATH_MAX], text[64] = "", *rest;
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (file) {
    if (!fgets(text, sizeof text, file)) text[0] = '\0';
    fclose(file);
  }
  numbers[0] = strtoll(text, &rest, 10);
  numbers[1] = strtoll(rest, NULL, 10);
}

static int64_t quota_of_folder(const char *folder) {
  int64_t quota[2], period[2];
  read_numbers(quota, folder, "cpu.max");
  if (quota[0] <= 0) {
    read_numbers(quota, folder, "cpu.cfs_quota_us");
    read_numbers(period, folder, "cpu.cfs_period_us");
    quota[1] = period[0];
  }
  return quota[0] > 0 && quota[1] > 0 ? (quota[0] - 1) / quota[1] + 1 : INT_MAX;
}

/* Every group above the process's own limits it too. */
static int64_t quota_of_group(const char *root, const char *mount, const char *own_group) {
  char group[PATH_MAX];
  snprintf(group, sizeof group, "%s", own_group);
  int64_t cpus = INT_MAX;
  for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
    *end = '\0';
    char folder[2 * PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, mount, group);
    cpus = lesser(cpus, quota_of_folder(folder));
  }
  return cpus;
}

/* Version 2 lists no controllers. Version 1 mounts the CPU's under its own name or, where it shares
 * a mount, under the names of both in either order, whichever order the list has. */
static int64_t quota_of_controllers(const char *root, char *controllers, const char *group) {
  if (controllers[0] == '\0') return quota_of_group(root, "", group);
  int64_t cpus = quota_of_group(root, controllers, group);
  for (const char *name; (name = strsep(&controllers, ","));)
    if (strcmp(name, "cpu") == 0)
      return lesser(cpus, lesser(quota_of_group(root, "cpu", group),
                                 quota_of_group(root, "cpu,cpuacct", group)));
  return INT_MAX;
}

int bw_cpu_quota(const char *root) {
  char line[PATH_MAX];
  snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
  FILE *file = fopen(line, "re");
  if (!file) return 0;
  int64_t cpus = INT_MAX;
  while (fgets(line, sizeof line, file)) { /* id:controllers:group */
    char *rest = line;
    strsep(&rest, ":");
    char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
    if (group) cpus = lesser(cpus, quota_of_controllers(root, controllers, group));
  }
  fclose(file);
  return cpus == INT_MAX ? 0 : (int)cpus;
}
