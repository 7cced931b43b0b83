/* What the stand-in's files share. It serves one host thread. */
#pragma once

#include "cuda_runtime.h"

namespace stand_in {

/* An H100's limits, on a chip small enough to emulate quickly. */
constexpr int DEVICES = 2, MULTIPROCESSORS = 3, MOST_SHARED_BYTES = 227 << 10;

[[noreturn]] void die(const char *reason);
int current_device();
/* Notes work on a stream. Fails if the stream is another device's, or a failure is planted. */
cudaError_t submit(cudaStream_t stream);
void note_wait();

bool is_device_memory(const void *address, size_t bytes);

/* Device memory is readable only while one of these lives, so a host access crashes at once. */
struct device_access {
  device_access();
  ~device_access();
};

} // namespace stand_in
