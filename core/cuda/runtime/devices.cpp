/* Devices and their contexts. CUDA starts at the first call here that needs it. */
#include <atomic>
#include <dlfcn.h>

#include "cuda/runtime/runtime.h"

namespace binwise {
namespace {

std::atomic<bool> started;

cudaError_t count_devices(int *devices) {
  cudaError_t error = cudaGetDeviceCount(devices);
  forgive(error);
  started = true;
  *devices = error == cudaSuccess ? (int)bw_min(*devices, MOST_DEVICES) : 0;
  return error;
}

/* Putting a thread back with cudaSetDevice would make a context on GPU 0 for one that had none.
 * Only the driver's own calls can say "none". They are looked up, as there may be no driver. */
struct context_calls {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
  int (*get)(void **) = driver ? (int (*)(void **))dlsym(driver, "cuCtxGetCurrent") : nullptr;
  int (*set)(void *) = driver ? (int (*)(void *))dlsym(driver, "cuCtxSetCurrent") : nullptr;
};

const context_calls &current_context() {
  static const context_calls calls;
  return calls;
}

/* They are 0 until a device is first used. */
std::atomic<int> multiprocessors[MOST_DEVICES], shared_bytes[MOST_DEVICES];

bw_status describe(int *value, std::atomic<int> *known, cudaDeviceAttr attribute, int device) {
  if ((*value = known[device]) != 0) return BW_OK;
  BW_TRY(check(cudaDeviceGetAttribute(value, attribute, device), "describe the device"));
  known[device] = *value;
  return BW_OK;
}

} // namespace

bool has_started() { return started; }

bw_status check(cudaError_t error, const char *action) {
  if (error == cudaSuccess) return BW_OK;
  cudaGetLastError(); /* or a later call would report this error again */
  return BW_FAIL(error == cudaErrorMemoryAllocation ? BW_OUT_OF_MEMORY : BW_DEVICE_ERROR,
                 "CUDA could not %s: %s%s", action, cudaGetErrorString(error),
                 error == cudaErrorNoKernelImageForDevice
                     ? "; build binwise with this GPU's architecture in CUDAARCHS"
                     : "");
}

bw_status check_device(int device) {
  int devices = 0;
  cudaError_t error = count_devices(&devices);
  if (error != cudaSuccess)
    return BW_FAIL(BW_DEVICE_ERROR, "the device %s is not available: %s%s",
                   bw_show_device(device).text, cudaGetErrorString(error),
                   error == cudaErrorInsufficientDriver ? " (or there is no NVIDIA driver)" : "");
  BW_REQUIRE(device >= 0 && device < devices,
             "the device must be one of the %d CUDA devices, got %s", devices,
             bw_show_device(device).text);
  return BW_OK;
}

device_context::device_context(int number) : device(number) {
  const context_calls &current = current_context();
  must_restore = current.get && current.set && current.get(&previous) == 0;
  status = check(cudaSetDevice(device), "select the device");
  if (status == BW_OK)
    status =
        describe(&facts.multiprocessors, multiprocessors, cudaDevAttrMultiProcessorCount, device);
  if (status == BW_OK)
    status = describe(&facts.shared_bytes, shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                      device);
}

device_context::~device_context() {
  if (must_restore) current_context().set(previous);
}

} // namespace binwise

int bw_cuda_devices(void) {
  int devices = 0;
  binwise::count_devices(&devices);
  return devices;
}
