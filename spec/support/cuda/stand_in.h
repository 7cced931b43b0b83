/* What the stand-in's files share. Together they are a library that takes the driver's name. */
#pragma once

#include <cuda_runtime.h>
#include <mutex>

#pragma GCC visibility push(default)
extern "C" {
#include "watch.h"
}
#pragma GCC visibility pop

namespace stand_in {

constexpr int DEVICES = 2, MOST_SHARED_BYTES = 227 << 10;
constexpr char POISON = '\xcd';

extern stand_in_tally tally;

/* Host threads take turns: each entry point holds one of these. */
struct turn {
  turn();
  ~turn();
};

[[noreturn]] void die(const char *reason);
/* This thread's device, which gets a context if the thread has none. */
int current_device();
/* The device whose work is running. */
int working_device();

/* Fails if the stream is another device's, or a failure is planted. */
cudaError_t check_stream(cudaStream_t stream);
/* The work runs when something waits for it, and no sooner. */
cudaError_t queue(cudaStream_t stream, const std::function<void()> &work);
void run_queued(cudaStream_t stream);

bool is_device_memory(const void *address, size_t bytes, int device);
/* Device memory is readable only while work runs, so a host access crashes at once. */
void open_device_memory(bool open);
/* What a wait does to the pool of the current device. */
void shrink_pool();

/* Runs `thread` for each thread of the grid that gridDim and blockDim describe. */
void run_grid(size_t shared_bytes, const std::function<void()> &thread);

} // namespace stand_in
