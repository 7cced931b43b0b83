/* The stand-in's devices and streams, and the calls through which specs watch them. */
#include <cstdio>

#include "stand_in.h"

struct stand_in_stream {
  int device;
  int64_t submitted;
};

namespace {

int device_in_use;
int64_t waits, calls_until_failure = -1;

} // namespace

void stand_in::die(const char *reason) {
  std::fprintf(stderr, "CUDA stand-in: %s\n", reason);
  std::abort();
}

int stand_in::current_device() { return device_in_use; }

void stand_in::note_wait() { waits++; }

cudaError_t stand_in::submit(cudaStream_t stream) {
  if (calls_until_failure >= 0 && calls_until_failure-- == 0) return cudaErrorLaunchFailure;
  if (stream && stream->device != device_in_use) return cudaErrorInvalidResourceHandle;
  if (stream) stream->submitted++;
  return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error) {
  static const char *const texts[] = {
      "no error",  "invalid argument", "out of memory",  "invalid configuration",
      "no driver", "invalid device",   "invalid stream", "planted failure"};
  return texts[error];
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int *count) {
  *count = stand_in::DEVICES;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
  *device = device_in_use;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= stand_in::DEVICES) return cudaErrorInvalidDevice;
  device_in_use = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  *value = attribute == cudaDevAttrMultiProcessorCount ? stand_in::MULTIPROCESSORS
                                                       : stand_in::MOST_SHARED_BYTES;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() { return cudaStreamSynchronize(nullptr); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  stand_in::note_wait();
  return stand_in::submit(stream);
}

/* Work is done as it is submitted, so an event has nothing to remember. */
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
  *event = nullptr;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t stream) { return stand_in::submit(stream); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t, unsigned) {
  return stand_in::submit(stream);
}
cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }

#pragma GCC visibility push(default)
extern "C" int64_t stand_in_waits() { return waits; }
/* The call that comes after this many more fails. -1 calls it off. */
extern "C" void stand_in_fail_after(int64_t calls) { calls_until_failure = calls; }
#pragma GCC visibility pop
