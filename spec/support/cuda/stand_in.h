/* What the stand-in's files share. Together they are a library that takes the place of the CUDA
 * runtime, under the driver's name. */
#pragma once

#include <cuda_runtime_api.h>
#include <functional>
#include <mutex>
#include <optional>

#include "ptx/run.h"

extern "C" {
#include "watch.h"
}

namespace stand_in {

constexpr int DEVICES = 2;
constexpr size_t SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10, MOST_SHARED_BYTES = 227 << 10;

extern stand_in_tally tally;
/* Of this thread's latest launch with <<< >>>, which returns nothing. */
inline thread_local cudaError_t last_error;

/* Host threads take turns: each entry point holds one of these. */
struct turn {
  turn();
  ~turn();
};

/* This thread's device, which gets a context if the thread has none. */
int current_device();
/* The device whose work is running. */
int working_device();

/* Fails if the stream is another device's, or a failure is planted. */
cudaError_t check_stream(cudaStream_t stream);
/* The work runs when something waits for it, and no sooner. */
cudaError_t queue(cudaStream_t stream, const std::function<void()> &work);
void run_queued(cudaStream_t stream);

/* The allocation that the working device has at an address, or null. */
ptx::region *device_memory_at(uint64_t address);
/* Device memory is readable only while work runs, so a host access crashes at once. */
void open_device_memory(bool open);
/* What a wait does to the pool of the current device. */
void shrink_pool();

const ptx::kernel &kernel_of(const void *function);

} // namespace stand_in
