/* Devices, streams and memory. CUDA starts at the first call here that needs it. */
#include <pthread.h>

#include "base/thread_data.h"
#include "cuda/runtime.cuh"

namespace binwise {
namespace {

constexpr int MOST_DEVICES = 64;
/* The pool keeps this much across waits, so that small results do not go back to the driver. */
constexpr uint64_t POOL_KEEPS_BYTES = 256 << 20;

pthread_mutex_t facts_lock = PTHREAD_MUTEX_INITIALIZER;
device_facts known_facts[MOST_DEVICES];
/* A stream for each device, in the threads that have set one. */
const bw_thread_data chosen_streams = bw_new_thread_data();

/* Where no error can be returned. One that has spoiled the device comes again at its next use. */
void forgive(cudaError_t error) {
  if (error != cudaSuccess) cudaGetLastError();
}

bw_status look_up(device_facts *facts, int device) {
  BW_TRY(
      check(cudaDeviceGetAttribute(&facts->multiprocessors, cudaDevAttrMultiProcessorCount, device),
            "describe the device"));
  BW_TRY(check(
      cudaDeviceGetAttribute(&facts->shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
      "describe the device"));
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  BW_TRY(check(cudaMemPoolCreate(&facts->pool, &properties), "create a memory pool"));
  uint64_t kept = POOL_KEEPS_BYTES;
  return check(cudaMemPoolSetAttribute(facts->pool, cudaMemPoolAttrReleaseThreshold, &kept),
               "set up a memory pool");
}

bw_status wait_for(const device_scope &scope) {
  return check(cudaStreamSynchronize(scope.stream), "finish its work");
}

bw_status upload(void *to, int device, const void *from, size_t bytes) {
  device_scope scope(device);
  BW_TRY(scope.status);
  cudaPointerAttributes source;
  BW_TRY(check(cudaPointerGetAttributes(&source, from), "examine host memory"));
  BW_TRY(check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, scope.stream),
               "copy to the device"));
  /* Ordinary memory is staged by now; pinned memory is read only when the stream gets there. */
  return source.type == cudaMemoryTypeUnregistered ? BW_OK : wait_for(scope);
}

} // namespace

bw_status check(cudaError_t error, const char *action) {
  if (error == cudaSuccess) return BW_OK;
  cudaGetLastError(); /* or a later call would report this error again */
  return BW_FAIL(error == cudaErrorMemoryAllocation ? BW_OUT_OF_MEMORY : BW_DEVICE_ERROR,
                 "CUDA could not %s: %s", action, cudaGetErrorString(error));
}

device_scope::device_scope(int device) {
  int current = 0;
  status = check(cudaGetDevice(&current), "start");
  if (status == BW_OK) status = check(cudaSetDevice(device), "select the device");
  if (status != BW_OK) return;
  if (current != device) previous = current;
  const auto *streams = static_cast<cudaStream_t *>(bw_own_copy(&chosen_streams));
  stream = streams ? streams[device] : nullptr;
  pthread_mutex_lock(&facts_lock);
  if (!known_facts[device].pool) status = look_up(&known_facts[device], device);
  facts = known_facts[device];
  pthread_mutex_unlock(&facts_lock);
}

device_scope::~device_scope() {
  if (previous >= 0) forgive(cudaSetDevice(previous));
}

namespace {

bw_status check_device(int device) {
  int devices = 0;
  cudaError_t error = cudaGetDeviceCount(&devices);
  forgive(error);
  if (error != cudaSuccess)
    return BW_FAIL(BW_DEVICE_ERROR, "the device %s is not available: %s%s",
                   bw_show_device(device).text, cudaGetErrorString(error),
                   error == cudaErrorInsufficientDriver ? " (or there is no NVIDIA driver)" : "");
  BW_REQUIRE(device >= 0 && device < bw_min(devices, MOST_DEVICES),
             "the device must be one of the %d CUDA devices, got %s", devices,
             bw_show_device(device).text);
  return BW_OK;
}

void finish(int device) {
  device_scope scope(device);
  if (scope.status == BW_OK) forgive(cudaDeviceSynchronize());
}

bw_status allocate(void **memory, int device, size_t bytes, bool zeroed) {
  device_scope scope(device);
  BW_TRY(scope.status);
  void *allocated = nullptr;
  cudaError_t error =
      cudaMallocFromPoolAsync(&allocated, bytes ? bytes : 1, scope.facts.pool, scope.stream);
  if (error == cudaErrorMemoryAllocation) {
    forgive(error);
    BW_TRY(wait_for(scope)); /* pending frees then count, for the retry and for other libraries */
    forgive(cudaMemPoolTrimTo(scope.facts.pool, 0));
    return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory on %s for %zu bytes",
                   bw_show_device(device).text, bytes);
  }
  BW_TRY(check(error, "allocate memory"));
  if (zeroed && bytes > 0) error = cudaMemsetAsync(allocated, 0, bytes, scope.stream);
  if (error == cudaSuccess)
    *memory = allocated;
  else
    forgive(cudaFreeAsync(allocated, scope.stream));
  return check(error, "clear memory");
}

void free_in_order(void *memory, int device) {
  device_scope scope(device);
  if (scope.status == BW_OK) forgive(cudaFreeAsync(memory, scope.stream));
}

bw_status clear(void *memory, int device, size_t bytes) {
  device_scope scope(device);
  BW_TRY(scope.status);
  return check(cudaMemsetAsync(memory, 0, bytes, scope.stream), "clear memory");
}

bw_status transfer(void *to, int to_device, const void *from, int from_device, size_t bytes) {
  if (from_device == BW_CPU) return upload(to, to_device, from, bytes);
  if (to_device != BW_CPU) BW_TRY(bw_cuda_synchronize(to_device)); /* `to` exists from then on */
  device_scope scope(from_device);
  BW_TRY(scope.status);
  BW_TRY(check(to_device == BW_CPU
                   ? cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, scope.stream)
                   : cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, scope.stream),
               "copy from the device"));
  return wait_for(scope);
}

} // namespace
} // namespace binwise

using namespace binwise;

const bw_device_memory bw_gpu = {check_device, allocate, free_in_order, clear, transfer, finish};

int bw_cuda_devices(void) {
  int devices = 0;
  cudaError_t error = cudaGetDeviceCount(&devices);
  forgive(error);
  return error == cudaSuccess ? (int)bw_min(devices, MOST_DEVICES) : 0;
}

/* The new stream waits for the old, so that tensors can be used and freed on either. */
bw_status bw_cuda_set_stream(int device, void *stream) {
  BW_TRY(check_device(device));
  device_scope scope(device);
  BW_TRY(scope.status);
  cudaStream_t next = static_cast<cudaStream_t>(stream);
  if (next == scope.stream) return BW_OK;
  auto *streams = static_cast<cudaStream_t *>(
      bw_make_own_copy(&chosen_streams, sizeof(cudaStream_t[MOST_DEVICES])));
  if (!streams) return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory for this thread's streams");
  cudaEvent_t handover;
  BW_TRY(check(cudaEventCreateWithFlags(&handover, cudaEventDisableTiming), "create an event"));
  cudaError_t error = cudaEventRecord(handover, scope.stream);
  if (error == cudaSuccess) error = cudaStreamWaitEvent(next, handover, 0);
  forgive(cudaEventDestroy(handover));
  BW_TRY(check(error, "change streams"));
  streams[device] = next;
  return BW_OK;
}

bw_status bw_cuda_synchronize(int device) {
  BW_TRY(check_device(device));
  device_scope scope(device);
  BW_TRY(scope.status);
  return wait_for(scope);
}
