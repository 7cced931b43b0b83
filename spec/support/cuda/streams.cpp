/* The stand-in's streams and events. Work is put off for as long as CUDA allows, so whatever counts
 * on an order that it has not asked for goes wrong. No stream waits for the default one. */
#include <deque>
#include <vector>

#include "stand_in.h"

struct CUstream_st {
  int device = 0;
  bool is_destroyed = false;
  int64_t finished = 0;
  std::deque<std::function<void()>> waiting;

  int64_t submitted() const { return finished + (int64_t)waiting.size(); }
};

/* It has happened once its stream has finished that much work. */
struct CUevent_st {
  CUstream_st *stream;
  int64_t place;
};

using stand_in::tally;
using stand_in::turn;

namespace {

constexpr size_t LONGEST_QUEUE = 4096;

int64_t calls_until_failure = -1;
int device_at_work = -1;

CUstream_st *add_stream(std::vector<CUstream_st *> &all, int device) {
  all.push_back(new CUstream_st);
  all.back()->device = device;
  return all.back();
}

/* The default streams come first. */
std::vector<CUstream_st *> &streams() {
  static auto &all = *new std::vector<CUstream_st *>;
  while (all.size() < stand_in::DEVICES) add_stream(all, (int)all.size());
  return all;
}

CUstream_st &named(cudaStream_t stream) {
  if (stream && stream->is_destroyed) ptx::die("a use of a destroyed stream");
  return stream ? *stream : *streams()[stand_in::current_device()];
}

bool has_happened(const CUevent_st &event) {
  return !event.stream || event.stream->finished >= event.place;
}

/* One stream's work may wait for another's, and so come back here. */
void run_until(const CUevent_st &event) {
  if (has_happened(event)) return;
  int outer = device_at_work;
  if (outer < 0) stand_in::open_device_memory(true);
  device_at_work = event.stream->device;
  for (; !has_happened(event); event.stream->finished++) {
    event.stream->waiting.front()();
    event.stream->waiting.pop_front();
  }
  device_at_work = outer;
  if (outer < 0) stand_in::open_device_memory(false);
}

void note_wait() {
  tally.waits++;
  stand_in::shrink_pool();
}

} // namespace

int stand_in::working_device() { return device_at_work; }

cudaError_t stand_in::check_stream(cudaStream_t stream) {
  if (calls_until_failure >= 0 && calls_until_failure-- == 0) return cudaErrorLaunchFailure;
  return named(stream).device == current_device() ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

cudaError_t stand_in::queue(cudaStream_t stream, const std::function<void()> &work) {
  if (cudaError_t error = check_stream(stream)) return error;
  if (named(stream).waiting.size() >= LONGEST_QUEUE) run_queued(stream);
  named(stream).waiting.push_back(work);
  return cudaSuccess;
}

void stand_in::run_queued(cudaStream_t stream) {
  run_until({&named(stream), named(stream).submitted()});
}

int64_t stand_in_fail_after(int64_t calls) {
  std::swap(calls, calls_until_failure);
  return calls;
}

cudaError_t cudaDeviceSynchronize() {
  turn mine;
  for (CUstream_st *stream : streams())
    if (stream->device == stand_in::current_device()) run_until({stream, stream->submitted()});
  tally.device_waits++;
  note_wait();
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
  turn mine;
  *stream = add_stream(streams(), stand_in::current_device());
  return cudaSuccess;
}

/* Its work still gets done. */
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  turn mine;
  named(stream).is_destroyed = true;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  turn mine;
  if (cudaError_t error = stand_in::check_stream(stream)) return error;
  stand_in::run_queued(stream);
  note_wait();
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  turn mine;
  return stand_in::queue(stream, [as_recorded = *event] { run_until(as_recorded); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
  *event = new CUevent_st{nullptr, 0};
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  turn mine;
  if (cudaError_t error = stand_in::check_stream(stream)) return error;
  *event = {&named(stream), named(stream).submitted()};
  tally.event_records++;
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  turn mine;
  return has_happened(*event) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  turn mine;
  run_until(*event);
  note_wait();
  return cudaSuccess;
}
