/* Counting devices without starting CUDA, which a process that has yet to fork must not do. NVML,
 * which comes with the driver, can count them, but knows nothing of CUDA_VISIBLE_DEVICES. */
#include <dlfcn.h>
#include <stdlib.h>

#include "cuda/runtime/runtime.h"

namespace {

constexpr int UNKNOWN = -1;

/* The NVML function of that name, which gives one number. */
int ask(void *nvml, const char *name) {
  int answer = 0;
  auto call = reinterpret_cast<int (*)(int *)>(dlsym(nvml, name));
  return call && call(&answer) == 0 ? answer : UNKNOWN;
}

int installed_devices() {
  void *nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  if (!nvml) return UNKNOWN;
  auto start = reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlInit_v2"));
  auto stop = reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlShutdown"));
  if (!start || !stop || start() != 0) return UNKNOWN;
  bool is_new_enough = ask(nvml, "nvmlSystemGetCudaDriverVersion") / 1000 >= CUDART_VERSION / 1000;
  int devices = is_new_enough ? ask(nvml, "nvmlDeviceGetCount_v2") : UNKNOWN;
  stop();
  return devices;
}

/* CUDA reads the list up to the first entry that names no device, and takes none if one repeats.
 * An entry that is a UUID is taken on trust. */
int count_listed(const char *list, int installed) {
  uint64_t seen = 0;
  int listed = 0;
  for (const char *entry = list; entry; entry = strchr(entry, ','), listed++) {
    entry += listed > 0;
    if (strncmp(entry, "GPU-", 4) == 0 || strncmp(entry, "MIG-", 4) == 0) continue;
    char *end;
    long number = strtol(entry, &end, 10);
    if (end == entry || number < 0 || number >= installed) break;
    if (seen >> number & 1) return 0;
    seen |= uint64_t{1} << number;
  }
  return (int)bw_min(listed, installed);
}

} // namespace

int bw_cuda_visible_devices(void) {
  int installed = binwise::has_started() ? UNKNOWN : installed_devices();
  if (installed == UNKNOWN) return bw_cuda_devices();
  installed = (int)bw_min(installed, binwise::MOST_DEVICES);
  const char *list = getenv("CUDA_VISIBLE_DEVICES");
  return list ? count_listed(list, installed) : installed;
}
