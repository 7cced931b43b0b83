/* The stand-in's devices and contexts. BINWISE_STAND_IN gives the devices their shape: T4, A100 or
 * H100, or else multiprocessors and KiB of shared memory, as in 3,48. */
#include <cstdio>
#include <cstring>
#include <utility>

#include "stand_in.h"

namespace {

/* A context is the address of its device's entry. */
int contexts[stand_in::DEVICES];
thread_local int *current_context;

/* Never destroyed: Lua's finalizers may run after static destructors. */
auto &turns = *new std::recursive_mutex;

stand_in_tally with_shape() {
  const struct {
    const char *name, *shape;
  } gpus[] = {{"T4", "40,64,75"}, {"A100", "108,163,80"}, {"H100", "132,227,90"}};
  const char *shape = std::getenv("BINWISE_STAND_IN");
  if (!shape) shape = "H100";
  for (const auto &gpu : gpus)
    if (std::strcmp(shape, gpu.name) == 0) shape = gpu.shape;
  int multiprocessors = 0, kibibytes = 0, architecture = 75;
  if (std::sscanf(shape, "%d,%d,%d", &multiprocessors, &kibibytes, &architecture) < 2 ||
      multiprocessors < 1 || kibibytes < 48 || kibibytes > (int)stand_in::MOST_SHARED_BYTES >> 10)
    ptx::die("BINWISE_STAND_IN must be T4, A100, H100, or a shape from 1,48 to N,227");
  stand_in_tally first = {};
  first.multiprocessors = multiprocessors;
  first.shared_bytes = kibibytes << 10;
  first.architecture = architecture;
  return first;
}

} // namespace

stand_in_tally stand_in::tally = with_shape();

stand_in::turn::turn() { turns.lock(); }
stand_in::turn::~turn() { turns.unlock(); }

int stand_in::current_device() {
  if (!current_context) cudaSetDevice(0);
  return (int)(current_context - contexts);
}

stand_in_tally *stand_in_watch() { return &stand_in::tally; }

const char *cudaGetErrorString(cudaError_t error) {
  switch (error) {
  case cudaErrorMemoryAllocation: return "out of memory";
  case cudaErrorInvalidConfiguration: return "invalid configuration";
  case cudaErrorInvalidDevice: return "invalid device";
  case cudaErrorInvalidResourceHandle: return "invalid stream";
  case cudaErrorLaunchFailure: return "planted failure";
  default: return "invalid argument";
  }
}

cudaError_t cudaGetLastError() { return std::exchange(stand_in::last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return stand_in::last_error; }

cudaError_t cudaGetDevice(int *device) {
  *device = stand_in::current_device();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
  stand_in::turn mine;
  stand_in::tally.driver_started = 1;
  *count = stand_in::DEVICES;
  return cudaSuccess;
}

/* As from CUDA 12, choosing a device makes its context. */
cudaError_t cudaSetDevice(int device) {
  stand_in::turn mine;
  if (device < 0 || device >= stand_in::DEVICES) return cudaErrorInvalidDevice;
  stand_in::tally.driver_started = 1;
  stand_in::tally.contexts |= 1 << device;
  current_context = &contexts[device];
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  stand_in::turn mine;
  stand_in_tally &tally = stand_in::tally;
  tally.attribute_queries++;
  switch (attribute) {
  case cudaDevAttrMultiProcessorCount: *value = (int)tally.multiprocessors; break;
  case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = (int)tally.shared_bytes; break;
  case cudaDevAttrComputeCapabilityMajor: *value = (int)tally.architecture / 10; break;
  case cudaDevAttrComputeCapabilityMinor: *value = (int)tally.architecture % 10; break;
  case cudaDevAttrMaxGridDimX: *value = INT32_MAX; break;
  default: ptx::die("an unknown attribute of devices: " + std::to_string(attribute));
  }
  return cudaSuccess;
}

/* What binwise looks up in the driver's library, and in NVML. */
extern "C" {
int cuCtxGetCurrent(void **context) {
  *context = current_context;
  return 0;
}

int cuCtxSetCurrent(void *context) {
  current_context = static_cast<int *>(context);
  return 0;
}

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlDeviceGetCount_v2(unsigned *count) {
  *count = stand_in::DEVICES;
  return 0;
}

int nvmlSystemGetCudaDriverVersion(int *version) {
  *version = CUDART_VERSION;
  return 0;
}
}
