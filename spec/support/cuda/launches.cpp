/* The stand-in's launches and calls of CUB: checking their limits, and queuing them. */
#include <algorithm>
#include <cstring>
#include <map>

#include "stand_in.h"

using stand_in::tally;

namespace {

constexpr unsigned MOST_THREADS = 1024, MOST_BLOCKS = INT32_MAX;
constexpr size_t SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10, MOST_PARAMETER_BYTES = 4096;

auto &opted_in = *new std::map<std::pair<const void *, int>, size_t>;

} // namespace

cudaError_t stand_in::opt_in(const void *kernel, int shared_bytes) {
  turn mine;
  if (shared_bytes > tally.shared_bytes) return cudaErrorInvalidValue;
  opted_in[{kernel, current_device()}] = (size_t)shared_bytes;
  return cudaSuccess;
}

cudaError_t stand_in::launch(const cudaLaunchConfig_t &config, const void *kernel,
                             size_t parameter_bytes, const std::function<void()> &thread) {
  turn mine;
  if (config.blockDim.x < 1 || config.blockDim.x > MOST_THREADS || config.gridDim.x < 1 ||
      config.gridDim.x > MOST_BLOCKS)
    return cudaErrorInvalidConfiguration;
  size_t allowed = std::max(SHARED_BYTES_WITHOUT_OPT_IN, opted_in[{kernel, current_device()}]);
  if (config.dynamicSmemBytes > allowed || parameter_bytes > MOST_PARAMETER_BYTES)
    return cudaErrorInvalidValue;
  cudaError_t error = queue(config.stream, [=] {
    blockDim = config.blockDim;
    gridDim = config.gridDim;
    run_grid(config.dynamicSmemBytes, thread);
    tally.launches_queued--;
  });
  tally.launches += error == cudaSuccess;
  tally.launches_queued += error == cudaSuccess;
  return error;
}

cudaError_t stand_in::call_cub(void *temporary, size_t &bytes, int64_t items, cudaStream_t stream,
                               const std::function<void()> &work) {
  turn mine;
  size_t needed = 256 + (size_t)items / 16;
  if (!temporary) {
    bytes = needed;
    return cudaSuccess;
  }
  if (bytes < needed) return cudaErrorInvalidValue;
  tally.cub_calls++;
  return queue(stream, [=] {
    if (!is_device_memory(temporary, needed, working_device()))
      die("CUB's temporary storage is not allocated");
    std::memset(temporary, POISON, needed);
    work();
  });
}
