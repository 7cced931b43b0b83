/* The stand-in's launches: blocks run one after another, and a block's threads are fibers that
 * change over at barriers. */
#include <algorithm>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <ucontext.h>

#include "stand_in.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;
double block_memory[stand_in::MOST_SHARED_BYTES / sizeof(double) + 64];

namespace {

constexpr unsigned MOST_THREADS = 1024, MOST_BLOCKS = INT32_MAX;
constexpr size_t SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10, MOST_PARAMETER_BYTES = 32764;
constexpr size_t STACK_BYTES = 128 << 10;
constexpr char POISON = '\xcd';

auto &opted_in = *new std::map<std::pair<const void *, int>, size_t>;
char *const shared_memory = reinterpret_cast<char *>(block_memory);
size_t shared_bytes;

ucontext_t scheduler, fibers[MOST_THREADS];
const std::function<void()> *thread_body;
unsigned threads_finished;
bool on_fiber;

void run_fiber() {
  (*thread_body)();
  threads_finished++;
}

void start_fiber(unsigned thread) {
  static char *stacks =
      static_cast<char *>(mmap(nullptr, MOST_THREADS * STACK_BYTES, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  ucontext_t &fiber = fibers[thread];
  getcontext(&fiber);
  fiber.uc_stack.ss_sp = stacks + thread * STACK_BYTES;
  fiber.uc_stack.ss_size = STACK_BYTES;
  fiber.uc_link = &scheduler;
  makecontext(&fiber, run_fiber, 0);
}

void resume(unsigned thread) {
  threadIdx.x = thread;
  on_fiber = true;
  swapcontext(&scheduler, &fibers[thread]);
  on_fiber = false;
}

/* Threads go from the last to the first, which shows up code that counts on the natural order. */
void run_block() {
  unsigned last = blockDim.x - 1;
  threads_finished = 0;
  start_fiber(last);
  resume(last);
  bool has_barriers = threads_finished == 0;
  for (unsigned thread = last; thread-- > 0;) {
    threadIdx.x = thread;
    if (has_barriers) start_fiber(thread);
    has_barriers ? resume(thread) : run_fiber();
  }
  while (threads_finished == 0)
    for (unsigned thread = blockDim.x; thread-- > 0;) resume(thread);
  if (threads_finished != blockDim.x) stand_in::die("some threads of a block missed a barrier");
}

} // namespace

void __syncthreads() { // NOLINT(bugprone-reserved-identifier): CUDA's own name
  if (!on_fiber) stand_in::die("some threads of a block missed a barrier");
  swapcontext(&fibers[threadIdx.x], &scheduler);
}

void stand_in::check_access(const void *address, size_t bytes) {
  const char *first = static_cast<const char *>(address);
  if (reinterpret_cast<uintptr_t>(address) % bytes != 0) die("a misaligned access");
  if (first >= shared_memory && first + bytes <= shared_memory + shared_bytes) return;
  if (!is_device_memory(address, bytes)) die("an access outside device and shared memory");
}

cudaError_t stand_in::opt_in(const void *kernel, int bytes) {
  if (bytes > MOST_SHARED_BYTES) return cudaErrorInvalidValue;
  opted_in[{kernel, current_device()}] = (size_t)bytes;
  return cudaSuccess;
}

cudaError_t stand_in::launch(const cudaLaunchConfig_t &config, const void *kernel,
                             size_t parameter_bytes, const std::function<void()> &thread) {
  if (config.blockDim.x < 1 || config.blockDim.x > MOST_THREADS || config.gridDim.x < 1 ||
      config.gridDim.x > MOST_BLOCKS)
    return cudaErrorInvalidConfiguration;
  size_t allowed = std::max(SHARED_BYTES_WITHOUT_OPT_IN, opted_in[{kernel, current_device()}]);
  if (config.dynamicSmemBytes > allowed || parameter_bytes > MOST_PARAMETER_BYTES)
    return cudaErrorInvalidValue;
  cudaError_t error = submit(config.stream);
  if (error != cudaSuccess) return error;

  device_access access;
  blockDim = config.blockDim;
  gridDim = config.gridDim;
  shared_bytes = config.dynamicSmemBytes;
  thread_body = &thread;
  char *guard = shared_memory + shared_bytes;
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) {
    std::memset(shared_memory, POISON, shared_bytes + 512);
    run_block();
    if (std::count(guard, guard + 512, POISON) != 512) die("a kernel wrote past its shared memory");
  }
  return cudaSuccess;
}
