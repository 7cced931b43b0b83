/* The stand-in's device memory: one protected arena, with guard bytes round each allocation. */
#include <algorithm>
#include <cstring>
#include <map>
#include <sys/mman.h>

#include "stand_in.h"

struct stand_in_pool {
  int device;
};

namespace {

constexpr size_t ARENA_BYTES = size_t{16} << 30, GUARD = 256, PAGE = 4096;
constexpr char POISON = '\xcd';

struct allocation {
  size_t bytes;
  int device;
};

char *arena;
size_t bytes_allocated, capacity = ARENA_BYTES;
/* Never destroyed: Lua's finalizers may run after static destructors. */
auto &allocations = *new std::map<char *, allocation>;
char *next_free;
stand_in_pool pools[] = {{0}, {1}};

size_t padded(size_t bytes) { return (bytes + GUARD - 1) / GUARD * GUARD + GUARD; }

/* The first gap from `start` that is large enough, or null. */
char *find_room(char *start, size_t bytes) {
  for (auto next = allocations.lower_bound(start); next != allocations.end(); ++next) {
    if (start + padded(bytes) + GUARD <= next->first) break;
    start = next->first + padded(next->second.bytes) + GUARD;
  }
  return start + padded(bytes) <= arena + ARENA_BYTES ? start : nullptr;
}

/* The device that owns all of these bytes, or -1. */
int owner_of(const void *address, size_t bytes) {
  static char *start, *end; /* the latest answer, since kernels ask about one table many times */
  static int device;
  char *first = static_cast<char *>(const_cast<void *>(address));
  if (!address) start = end = nullptr;
  if (first < start || first + bytes > end) {
    auto after = allocations.upper_bound(first);
    if (after == allocations.begin()) return -1;
    start = (--after)->first;
    end = start + after->second.bytes;
    device = after->second.device;
  }
  return first + bytes <= end ? device : -1;
}

bool is_poison(const char *from, const char *to) {
  return std::all_of(from, to, [](char byte) { return byte == POISON; });
}

cudaError_t copy(void *to, int to_device, const void *from, int from_device, size_t bytes,
                 cudaStream_t stream) {
  if (owner_of(to, bytes) != to_device || owner_of(from, bytes) != from_device)
    return cudaErrorInvalidValue;
  cudaError_t error = stand_in::submit(stream);
  if (error != cudaSuccess) return error;
  stand_in::device_access access;
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

} // namespace

stand_in::device_access::device_access() { mprotect(arena, ARENA_BYTES, PROT_READ | PROT_WRITE); }
stand_in::device_access::~device_access() { mprotect(arena, ARENA_BYTES, PROT_NONE); }

bool stand_in::is_device_memory(const void *address, size_t bytes) {
  return owner_of(address, bytes) == current_device();
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
  if (!arena) {
    arena = static_cast<char *>(
        mmap(nullptr, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    if (arena == MAP_FAILED) stand_in::die("no address space for device memory");
    madvise(arena, ARENA_BYTES, MADV_HUGEPAGE); /* fewer pages to protect and unprotect */
    next_free = arena + PAGE;
  }
  *pool = &pools[properties->location.id];
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return cudaSuccess; }

cudaError_t cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  cudaError_t error = stand_in::submit(stream);
  if (error != cudaSuccess) return error;
  char *start = bytes_allocated + bytes <= capacity ? find_room(next_free, bytes) : nullptr;
  if (!start) return cudaErrorMemoryAllocation;
  stand_in::device_access access;
  std::memset(start - GUARD, POISON, GUARD + padded(bytes));
  allocations[start] = {bytes, pool->device};
  bytes_allocated += bytes;
  next_free = start + padded(bytes) + GUARD;
  *memory = start;
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t) {
  auto found = allocations.find(static_cast<char *>(memory));
  if (found == allocations.end()) stand_in::die("a free of memory that is not allocated");
  char *start = found->first;
  size_t bytes = found->second.bytes;
  stand_in::device_access access;
  if (!is_poison(start - GUARD, start) || !is_poison(start + bytes, start + padded(bytes)))
    stand_in::die("a kernel wrote outside its allocation");
  std::memset(start, POISON, bytes);
  allocations.erase(found);
  owner_of(nullptr, 1);
  bytes_allocated -= bytes;
  next_free = std::min(next_free, start);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
  if (!stand_in::is_device_memory(memory, bytes)) return cudaErrorInvalidValue;
  stand_in::device_access access;
  std::memset(memory, value, bytes);
  return stand_in::submit(stream);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (kind == cudaMemcpyHostToDevice)
    return copy(to, stand_in::current_device(), from, -1, bytes, stream);
  stand_in::note_wait();
  return copy(to, -1, from, stand_in::current_device(), bytes, stream);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  return copy(to, to_device, from, from_device, bytes, stream);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  attributes->type = owner_of(pointer, 1) < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
  return cudaSuccess;
}

#pragma GCC visibility push(default)
extern "C" int64_t stand_in_bytes_allocated() { return (int64_t)bytes_allocated; }
extern "C" void stand_in_set_capacity(int64_t bytes) { capacity = (size_t)bytes; }
#pragma GCC visibility pop
