/* Device memory: a stream-ordered pool for each device, and copies. */
#include <mutex>
#include <utility>

#include "cuda/runtime/runtime.h"

namespace binwise {
namespace {

constexpr int64_t SPARE_BYTES = 256 << 20;
constexpr int MOST_HELD_BLOCKS = 256, ALLOCATIONS_PER_ROUND = 1024;

/* Blocks that another library has had. Its work on them may be on any stream, and only a wait for
 * the whole device is sure to outlast that. So one wait serves many. */
struct held_blocks {
  void *blocks[MOST_HELD_BLOCKS];
  int count;
  int64_t bytes;
};

struct pool {
  cudaMemPool_t handle;
  int64_t bytes_in_use, release_threshold;
  int64_t allocations, peak, earlier_peak; /* the peaks are of this round of them, and the last */
  held_blocks held;
};

/* It is never held during a wait, which would stop every other thread's calls. */
std::mutex lock;
pool pools[MOST_DEVICES];

bw_status create_pool(cudaMemPool_t *handle, int device) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  return check(cudaMemPoolCreate(handle, &properties), "create a memory pool");
}

/* At each wait, a pool gives the system what it holds beyond its threshold, and getting that back
 * is slow. So the threshold covers the most that has lately been in use, scratch included. */
void count_use(int device, int64_t bytes) {
  std::lock_guard<std::mutex> locked(lock);
  pool *own = &pools[device];
  if (bytes > 0 && ++own->allocations % ALLOCATIONS_PER_ROUND == 0)
    own->earlier_peak = std::exchange(own->peak, 0);
  own->bytes_in_use += bytes;
  own->peak = bw_max(own->peak, own->bytes_in_use);
  int64_t wanted = bw_max(own->peak, own->earlier_peak);
  int64_t threshold = (bw_divide_up(wanted, SPARE_BYTES) + 1) * SPARE_BYTES;
  if (threshold == own->release_threshold) return;
  own->release_threshold = threshold;
  forgive(cudaMemPoolSetAttribute(own->handle, cudaMemPoolAttrReleaseThreshold, &threshold));
}

void free_on(cudaStream_t stream, void *memory, int device, size_t bytes) {
  forgive(cudaFreeAsync(memory, stream));
  count_use(device, -(int64_t)bytes);
}

/* The caller has the lock, and this gives it up. */
void free_held(std::unique_lock<std::mutex> locked, const device_scope &scope) {
  held_blocks taken = std::exchange(pools[scope.device].held, {});
  locked.unlock();
  if (taken.count == 0) return;
  forgive(cudaDeviceSynchronize());
  for (int k = 0; k < taken.count; k++) forgive(cudaFreeAsync(taken.blocks[k], scope.stream));
  count_use(scope.device, -taken.bytes);
}

void free_after(void *memory, int device, size_t bytes, bw_users users) {
  device_scope scope(device);
  if (scope.status != BW_OK) return;
  cudaStream_t last;
  if (users == BW_BINWISE_ALONE && scope.stream_after_all(&last) == BW_OK)
    return free_on(last, memory, device, bytes);

  std::unique_lock<std::mutex> locked(lock);
  held_blocks &held = pools[device].held;
  held.blocks[held.count++] = memory;
  held.bytes += (int64_t)bytes;
  if (held.count == MOST_HELD_BLOCKS || held.bytes >= SPARE_BYTES)
    free_held(std::move(locked), scope);
}

bw_status find_pool(cudaMemPool_t *handle, int device) {
  std::lock_guard<std::mutex> locked(lock);
  if (!pools[device].handle) BW_TRY(create_pool(&pools[device].handle, device));
  *handle = pools[device].handle;
  return BW_OK;
}

bw_status take_from_pool(void **memory, const device_scope &scope, size_t bytes) {
  cudaMemPool_t handle;
  BW_TRY(find_pool(&handle, scope.device));
  auto take = [&] {
    return cudaMallocFromPoolAsync(memory, bytes ? bytes : 1, handle, scope.stream);
  };
  cudaError_t error = take();
  if (error == cudaErrorMemoryAllocation) { /* frees that are pending may make room */
    forgive(error);
    free_held(std::unique_lock<std::mutex>(lock), scope);
    forgive(cudaDeviceSynchronize());
    error = take();
  }
  if (error == cudaSuccess) count_use(scope.device, (int64_t)bytes);
  if (error != cudaErrorMemoryAllocation) return check(error, "allocate memory");
  forgive(error);
  forgive(cudaMemPoolTrimTo(handle, 0)); /* for other libraries */
  return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory on %s for %zu bytes",
                 bw_show_device(scope.device).text, bytes);
}

bw_status allocate(void **memory, int device, size_t bytes, bool zeroed) {
  device_scope scope(device);
  BW_TRY(scope.status);
  void *taken = nullptr;
  BW_TRY(take_from_pool(&taken, scope, bytes));
  cudaError_t error =
      zeroed && bytes > 0 ? cudaMemsetAsync(taken, 0, bytes, scope.stream) : cudaSuccess;
  bw_status status = scope.queued(error, "allocate memory");
  if (status == BW_OK)
    *memory = taken;
  else
    free_on(scope.stream, taken, device, bytes);
  return status;
}

bw_status clear(void *memory, int device, size_t bytes) {
  device_scope scope(device);
  BW_TRY(scope.status);
  return scope.queued(cudaMemsetAsync(memory, 0, bytes, scope.stream), "clear memory");
}

bw_status upload(void *to, int device, const void *from, size_t bytes) {
  device_scope scope(device);
  BW_TRY(scope.status);
  cudaPointerAttributes source;
  BW_TRY(check(cudaPointerGetAttributes(&source, from), "examine host memory"));
  BW_TRY(scope.queued(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, scope.stream),
                      "copy to the device"));
  /* Ordinary memory is staged by now; pinned memory is read only when the stream gets there. */
  return source.type == cudaMemoryTypeUnregistered ? BW_OK : scope.wait();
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
  return scope.wait();
}

} // namespace

/* No other thread has seen it. */
scratch::~scratch() {
  if (!memory) return;
  device_scope scope(device);
  if (scope.status == BW_OK) free_on(scope.stream, memory, device, bytes);
}

} // namespace binwise

using namespace binwise;

const bw_device_memory bw_gpu = {check_device, allocate, free_after, clear, transfer, finish};
