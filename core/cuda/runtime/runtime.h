/* What the CUDA back end needs on the host: statuses, the current device, streams and scratch. */
#pragma once

#include <cuda_runtime_api.h>
#include <math.h>
#include <string.h>

extern "C" {
#include "backend/backend.h"
#include "tensor/tensor.h"
}

namespace binwise {

constexpr int MOST_DEVICES = 64, WARP = 32, MOST_THREADS = 1024;

bw_status check(cudaError_t error, const char *action);

/* Where no error can be returned. One that has spoiled the device comes again at its next use. */
inline void forgive(cudaError_t error) {
  if (error != cudaSuccess) cudaGetLastError();
}

/* ---- Devices ---- */

bw_status check_device(int device);
/* Whether binwise has started the driver in this process. */
bool has_started();

struct device_facts {
  int multiprocessors;
  int shared_bytes; /* the most that a block can opt in to */
};

/* Makes a device current, and puts the caller's context back afterwards. Check `status` first. */
class device_context {
public:
  explicit device_context(int number);
  ~device_context();
  device_context(const device_context &) = delete;
  device_context &operator=(const device_context &) = delete;

  bw_status status;
  const int device;
  device_facts facts = {};

private:
  bool must_restore = false;
  void *previous = nullptr;
};

/* ---- Streams ---- */

/* The same, with the stream that this thread's work goes to. */
class device_scope : public device_context {
public:
  explicit device_scope(int number);

  /* Takes the result of each call that puts work on the stream, so that other threads can tell when
   * that work is done. */
  bw_status queued(cudaError_t error, const char *action) const;
  bw_status wait() const;
  /* Waits for all that any thread has queued. */
  void wait_for_all() const;
  /* The new stream waits for the old, so that tensors can be used and freed on either. */
  bw_status change_stream(cudaStream_t next);
  /* A stream whose next work comes after all that any thread has queued. */
  bw_status stream_after_all(cudaStream_t *last) const;

  cudaStream_t stream = nullptr;

private:
  bw_status record_event(const char *action) const;

  struct stream_use *own = nullptr;
};

void finish(int device, bw_users users);

/* ---- Memory ---- */

/* Device memory for the length of a call. It is freed in stream order, after the call's kernels. */
class scratch {
public:
  scratch() = default;
  ~scratch();
  scratch(const scratch &) = delete;
  scratch &operator=(const scratch &) = delete;

  template <typename T> bw_status allocate(T **array, int on, int64_t count, bool zeroed = false) {
    device = on;
    bytes = (size_t)count * sizeof(T);
    BW_TRY(bw_gpu.allocate(&memory, device, bytes, zeroed));
    *array = static_cast<T *>(memory);
    return BW_OK;
  }

  /* A copy of an array in host memory. */
  template <typename T> bw_status upload(const T **array, int on, const T *host, int64_t count) {
    T *copy = nullptr;
    BW_TRY(allocate(&copy, on, count));
    *array = copy;
    return bw_gpu.transfer(copy, device, host, BW_CPU, bytes);
  }

private:
  void *memory = nullptr;
  size_t bytes = 0;
  int device = 0;
};

} // namespace binwise
