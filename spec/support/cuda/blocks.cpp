/* Running a grid. Blocks go one after another, and a block's threads are fibers that change over at
 * barriers.
 *
 * ThreadSanitizer is told that each fiber is a thread, which only barriers put in order. Even and
 * odd blocks have fibers and shared memory of their own, so that it sees races between blocks too.
 * This file is not instrumented, so what it does itself is unseen. */
#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>

#include "stand_in.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): ThreadSanitizer's names, which are null without it */
#pragma GCC visibility push(default)
extern "C" {
__attribute__((weak)) void *__tsan_get_current_fiber();
__attribute__((weak)) void *__tsan_create_fiber(unsigned flags);
__attribute__((weak)) void __tsan_switch_to_fiber(void *fiber, unsigned flags);
__attribute__((weak)) void __tsan_acquire(void *address);
__attribute__((weak)) void __tsan_release(void *address);
}
#pragma GCC visibility pop
/* NOLINTEND(bugprone-reserved-identifier) */

dim3 threadIdx, blockIdx, blockDim, gridDim;
double block_memory[];

using stand_in::die;
using stand_in::POISON;

namespace {

constexpr unsigned MOST_THREADS = 1024, WITHOUT_ORDERING = 1;
constexpr size_t STACK_BYTES = 128 << 10, GUARD = 512;

const bool finds_races = __tsan_create_fiber;

struct fiber {
  void *registers[5];
  void *as_thread; /* to ThreadSanitizer */
  bool has_started;
};

struct multiprocessor {
  fiber fibers[MOST_THREADS];
  alignas(16) char shared_memory[stand_in::MOST_SHARED_BYTES + GUARD];
  /* What ThreadSanitizer takes for the barriers. They alternate, or a thread that has run on to the
   * next would be taken to come before one that is only now leaving the last. */
  char barriers[2];
  unsigned phase;
} multiprocessors[2];

multiprocessor *own = multiprocessors;
fiber scheduler, *running;
const std::function<void()> *thread_body;
size_t shared_size;
unsigned threads_finished;

/* swapcontext would make a system call each time. These two must be in separate functions. */
__attribute__((noinline)) void jump_to(fiber &next) { __builtin_longjmp(next.registers, 1); }

void run_fiber();

__attribute__((noinline)) void start() {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  context.uc_stack.ss_size = STACK_BYTES;
  makecontext(&context, run_fiber, 0);
  setcontext(&context);
}

__attribute__((noinline)) void change_over(fiber &from, fiber &to) {
  if (__builtin_setjmp(from.registers)) return;
  if (finds_races) {
    if (!to.as_thread) to.as_thread = __tsan_create_fiber(0);
    __tsan_switch_to_fiber(to.as_thread, WITHOUT_ORDERING);
  }
  if (to.has_started) jump_to(to);
  to.has_started = true;
  start();
}

void leave_barrier() {
  if (finds_races) __tsan_acquire(&own->barriers[own->phase % 2]);
}

void wait_at_barrier() {
  if (finds_races) __tsan_release(&own->barriers[(own->phase + 1) % 2]);
  change_over(*running, scheduler);
  leave_barrier();
}

/* The end of a block is a barrier too, after which the fiber serves another. */
void run_fiber() {
  for (leave_barrier();; wait_at_barrier()) {
    (*thread_body)();
    threads_finished++;
  }
}

/* Threads go from the last to the first, which shows up code that counts on the natural order. If
 * the first to run meets no barrier, the others need no fibers. */
void run_to_barrier() {
  for (threadIdx.x = blockDim.x; threadIdx.x-- > 0;) {
    if (threads_finished > 0 && !finds_races && own->phase == 0) {
      (*thread_body)();
      threads_finished++;
      continue;
    }
    running = &own->fibers[threadIdx.x];
    change_over(scheduler, *running);
    running = nullptr;
  }
  own->phase++;
}

void run_block() {
  own = &multiprocessors[finds_races ? blockIdx.x % 2 : 0];
  stand_in_block_memory = reinterpret_cast<double(*)[]>(own->shared_memory);
  char *guard = own->shared_memory + shared_size;
  if (!finds_races) { /* it would take these for races */
    own->phase = 0;
    std::memset(own->shared_memory, POISON, shared_size + GUARD);
  }
  for (threads_finished = 0; threads_finished == 0;) run_to_barrier();
  if (threads_finished != blockDim.x) die("some threads of a block missed a barrier");
  if (!finds_races && std::count(guard, guard + GUARD, POISON) != GUARD)
    die("a kernel wrote past its shared memory");
}

} // namespace

void __syncthreads() { // NOLINT(bugprone-reserved-identifier): CUDA's own name
  if (!running) die("some threads of a block missed a barrier");
  wait_at_barrier();
}

bool stand_in::is_shared_memory(const void *address) {
  return address >= own->shared_memory && address < own->shared_memory + shared_size;
}

void stand_in::check_access(const void *address, size_t bytes) {
  if (reinterpret_cast<uintptr_t>(address) & (bytes - 1)) die("a misaligned access");
  if (!is_shared_memory(address) && !is_device_memory(address, bytes, working_device()))
    die("an access outside device and shared memory");
}

void stand_in::run_grid(size_t shared_bytes, const std::function<void()> &thread) {
  shared_size = shared_bytes;
  thread_body = &thread;
  scheduler.has_started = true;
  if (finds_races) {
    scheduler.as_thread = __tsan_get_current_fiber();
    for (auto &each : multiprocessors) __tsan_release(&each.barriers[each.phase % 2]);
  }
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) run_block();
  if (finds_races)
    for (auto &each : multiprocessors) __tsan_acquire(&each.barriers[each.phase % 2]);
}
