/* The stand-in's launches: checking their limits, and queuing them for the interpreter. */
#include <algorithm>
#include <cstring>
#include <map>

#include "stand_in.h"

using stand_in::tally;
using stand_in::turn;

namespace {

constexpr unsigned MOST_BLOCKS_X = INT32_MAX, MOST_BLOCKS_Y = 65535;
constexpr size_t MOST_PARAMETER_BYTES = 4096;

auto &opted_in = *new std::map<std::pair<const void *, int>, size_t>;
thread_local cudaLaunchConfig_t pushed;

bool fits_limits(const cudaLaunchConfig_t &config, const ptx::kernel &code) {
  dim3 grid = config.gridDim, block = config.blockDim;
  return block.x >= 1 && (int)block.x <= code.most_threads && block.y * block.z == 1 &&
         grid.x >= 1 && grid.x <= MOST_BLOCKS_X && grid.y >= 1 && grid.y <= MOST_BLOCKS_Y &&
         grid.z == 1;
}

void carry_out(const ptx::launch &queued) {
  tally.instructions += ptx::run(queued);
  tally.launches_queued--;
}

} // namespace

cudaError_t cudaFuncSetAttribute(const void *function, cudaFuncAttribute attribute, int bytes) {
  turn mine;
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize ||
      bytes + (int64_t)stand_in::kernel_of(function).shared_bytes > tally.shared_bytes)
    return cudaErrorInvalidValue;
  opted_in[{function, stand_in::current_device()}] = (size_t)bytes;
  return cudaSuccess;
}

/* It knows nothing of registers, so it goes by the threads alone. */
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *,
                                                                   int threads, size_t, unsigned) {
  *blocks = ptx::MOST_THREADS / threads;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function,
                                void **arguments) {
  turn mine;
  const ptx::kernel &code = stand_in::kernel_of(function);
  if (!fits_limits(*config, code)) return cudaErrorInvalidConfiguration;
  size_t allowed = std::max(stand_in::SHARED_BYTES_WITHOUT_OPT_IN - code.shared_bytes,
                            opted_in[{function, stand_in::current_device()}]);
  if (config->dynamicSmemBytes > allowed || code.parameter_bytes > MOST_PARAMETER_BYTES)
    return cudaErrorInvalidValue;

  ptx::launch queued = {&code,
                        config->gridDim.x,
                        config->gridDim.y,
                        config->blockDim.x,
                        config->dynamicSmemBytes,
                        std::vector<char>(code.parameter_bytes),
                        stand_in::device_memory_at};
  for (const ptx::parameter &place : code.parameters)
    std::memcpy(&queued.parameters[place.offset], *arguments++, place.bytes);
  if (cudaError_t error = stand_in::queue(config->stream, [=] { carry_out(queued); })) return error;
  (code.is_cubs() ? tally.cub_launches : tally.launches)++;
  tally.launches_queued++;
  return cudaSuccess;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): nvcc makes these calls of <<< >>> */
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes, cudaStream_t stream) {
  pushed = {grid, block, bytes, stream, nullptr, 0};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *bytes, void *stream) {
  *grid = pushed.gridDim, *block = pushed.blockDim, *bytes = pushed.dynamicSmemBytes;
  *static_cast<cudaStream_t *>(stream) = pushed.stream;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                               size_t bytes, cudaStream_t stream) {
  cudaLaunchConfig_t config = {grid, block, bytes, stream, nullptr, 0};
  return stand_in::last_error = cudaLaunchKernelExC(&config, function, arguments);
}
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Before CUDA 13, nvcc's code calls this in place of __cudaLaunchKernel. */
cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t bytes, cudaStream_t stream) {
  return __cudaLaunchKernel(function, grid, block, arguments, bytes, stream);
}
