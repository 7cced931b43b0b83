/* Each thread's stream, and waiting for the work of all threads.
 *
 * Any thread may release a tensor that another has work queued on. That thread's stream is no use
 * for finding out, as it may have been destroyed. So each thread keeps an event at the end of its
 * work, and only those are shared. While a device has had only one thread, it needs no events. */
#include <atomic>
#include <mutex>
#include <pthread.h>
#include <stdlib.h>

#include "cuda/runtime/runtime.h"

namespace binwise {

/* One thread's use of one device. When the thread has ended, a later one can take it over. */
struct stream_use {
  cudaStream_t stream;
  cudaEvent_t latest;
  bool is_taken;
  stream_use *next;
};

namespace {

std::mutex lock;
/* These lists only grow, so they are read without the lock. */
std::atomic<stream_use *> uses[MOST_DEVICES];
std::atomic<bool> has_several_threads[MOST_DEVICES];
cudaStream_t joining_streams[MOST_DEVICES];

void give_up_uses(void *of_each_device) {
  std::lock_guard<std::mutex> held(lock);
  for (int device = 0; device < MOST_DEVICES; device++)
    if (stream_use *use = static_cast<stream_use **>(of_each_device)[device]) use->is_taken = false;
  free(of_each_device);
}

/* base/thread_data.h says why this is not thread_local. */
pthread_key_t own_uses;
const bool has_key = pthread_key_create(&own_uses, give_up_uses) == 0;

bw_status refuse_for_memory() {
  return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory for this thread's streams");
}

bool is_done(const stream_use *use) {
  cudaError_t state = cudaEventQuery(use->latest);
  forgive(state);
  return state == cudaSuccess;
}

bw_status take_use(stream_use **taken, int device) {
  std::lock_guard<std::mutex> held(lock);
  stream_use *use = uses[device];
  /* The first thread reads this flag after it has queued work. So that work has an event, or else
   * it is waited for here. */
  if (use && !has_several_threads[device].exchange(true)) forgive(cudaDeviceSynchronize());
  while (use && (use->is_taken || !is_done(use))) use = use->next;
  if (!use) {
    if (!(use = static_cast<stream_use *>(malloc(sizeof *use)))) return refuse_for_memory();
    cudaError_t error = cudaEventCreateWithFlags(&use->latest, cudaEventDisableTiming);
    if (error != cudaSuccess) {
      free(use);
      return check(error, "create an event");
    }
    use->next = uses[device];
    uses[device] = use;
  }
  use->stream = nullptr;
  use->is_taken = true;
  *taken = use;
  return BW_OK;
}

bw_status find_own_use(stream_use **own, int device) {
  auto **all = static_cast<stream_use **>(has_key ? pthread_getspecific(own_uses) : nullptr);
  if (!all) {
    all = static_cast<stream_use **>(calloc(1, sizeof(stream_use *[MOST_DEVICES])));
    if (!all || !has_key || pthread_setspecific(own_uses, all) != 0) {
      free(all);
      return refuse_for_memory();
    }
  }
  if (!all[device]) BW_TRY(take_use(&all[device], device));
  *own = all[device];
  return BW_OK;
}

} // namespace

device_scope::device_scope(int number) : device_context(number) {
  if (status == BW_OK) status = find_own_use(&own, device);
  if (own) stream = own->stream;
}

bw_status device_scope::record_event(const char *action) const {
  return check(cudaEventRecord(own->latest, stream), action);
}

bw_status device_scope::queued(cudaError_t error, const char *action) const {
  BW_TRY(check(error, action));
  return has_several_threads[device] ? record_event(action) : BW_OK;
}

bw_status device_scope::wait() const {
  return check(cudaStreamSynchronize(stream), "finish its work");
}

bw_status device_scope::change_stream(cudaStream_t next) {
  if (next == stream) return BW_OK;
  BW_TRY(record_event("change streams"));
  BW_TRY(check(cudaStreamWaitEvent(next, own->latest, 0), "change streams"));
  stream = own->stream = next;
  return BW_OK;
}

/* If other threads are busy it is one of binwise's own, so that this thread's is not held up. */
bw_status device_scope::stream_after_all(cudaStream_t *last) const {
  const stream_use *busy = uses[device];
  while (busy && (busy == own || is_done(busy))) busy = busy->next;
  *last = stream;
  if (!busy) return BW_OK;

  std::lock_guard<std::mutex> held(lock);
  cudaStream_t &joining = joining_streams[device];
  if (!joining)
    BW_TRY(check(cudaStreamCreateWithFlags(&joining, cudaStreamNonBlocking), "create a stream"));
  BW_TRY(record_event("join streams")); /* the caller may have queued work of its own */
  for (const stream_use *use = uses[device]; use; use = use->next)
    BW_TRY(check(cudaStreamWaitEvent(joining, use->latest, 0), "join streams"));
  *last = joining;
  return BW_OK;
}

void device_scope::wait_for_all() const {
  forgive(cudaEventRecord(own->latest, stream));
  for (const stream_use *use = uses[device]; use; use = use->next)
    if (!is_done(use)) forgive(cudaEventSynchronize(use->latest));
}

void finish(int device, bw_users users) {
  device_scope scope(device);
  if (scope.status == BW_OK && users == BW_BINWISE_ALONE) return scope.wait_for_all();
  if (scope.status != BW_DEVICE_ERROR) forgive(cudaDeviceSynchronize());
}

} // namespace binwise

bw_status bw_cuda_set_stream(int device, void *stream) {
  BW_TRY(binwise::check_device(device));
  binwise::device_scope scope(device);
  BW_TRY(scope.status);
  return scope.change_stream(static_cast<cudaStream_t>(stream));
}

bw_status bw_cuda_synchronize(int device) {
  BW_TRY(binwise::check_device(device));
  binwise::device_scope scope(device);
  BW_TRY(scope.status);
  return scope.wait();
}
