/* The stand-in's device memory: one protected arena, with guard bytes round each allocation. Memory
 * is poisoned when its stream comes to allocate it, and again when its stream comes to free it. */
#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <sys/mman.h>

#include "stand_in.h"

struct stand_in_pool {
  size_t used, reserved, release_threshold;
};

using stand_in::POISON;
using stand_in::tally;
using stand_in::turn;

namespace {

constexpr size_t ARENA_BYTES = size_t{16} << 30, GUARD = 256, PAGE = 4096;
constexpr size_t MOST_BYTES_TO_FREE = 256 << 20;

struct allocation {
  size_t bytes;
  int device;
  bool is_ready, is_being_freed;
};

char *arena, *next_free;
size_t capacity = ARENA_BYTES, bytes_to_free;
/* Never destroyed: Lua's finalizers may run after static destructors. */
auto &allocations = *new std::map<char *, allocation>;
stand_in_pool pools[stand_in::DEVICES];
/* The latest that were asked about, since kernels ask about a few arrays many times. */
std::pair<char *const, allocation> *recent[4];

size_t padded(size_t bytes) { return (bytes + GUARD - 1) / GUARD * GUARD + GUARD; }

/* The first gap from `start` that is large enough, or null. */
char *find_room(char *start, size_t bytes) {
  for (auto next = allocations.lower_bound(start); next != allocations.end(); ++next) {
    if (start + padded(bytes) + GUARD <= next->first) break;
    start = next->first + padded(next->second.bytes) + GUARD;
  }
  return start + padded(bytes) <= arena + ARENA_BYTES ? start : nullptr;
}

/* The one that holds all of these bytes, or null. */
allocation *holder_of(const void *address, size_t bytes) {
  char *first = static_cast<char *>(const_cast<void *>(address));
  auto holds = [&](auto *entry) {
    return entry && first >= entry->first && first + bytes <= entry->first + entry->second.bytes;
  };
  for (auto *entry : recent)
    if (holds(entry)) return &entry->second;
  auto after = allocations.upper_bound(first);
  if (after == allocations.begin() || !holds(&*--after)) return nullptr;
  std::rotate(recent, std::end(recent) - 1, std::end(recent));
  recent[0] = &*after;
  return &after->second;
}

int owner_of(const void *address, size_t bytes) {
  allocation *holder = holder_of(address, bytes);
  return holder ? holder->device : -1;
}

void check_alive(const void *address, size_t bytes, int device) {
  if (!stand_in::is_device_memory(address, bytes, device))
    stand_in::die("a copy or a memset of memory that is not allocated");
}

bool is_poison(const char *from, const char *to) {
  return std::all_of(from, to, [](char byte) { return byte == POISON; });
}

void carry_out_free(char *start) {
  allocation freed = allocations.at(start);
  if (!freed.is_ready) stand_in::die("a free that came before its allocation");
  if (!is_poison(start - GUARD, start) ||
      !is_poison(start + freed.bytes, start + padded(freed.bytes)))
    stand_in::die("a kernel wrote outside its allocation");
  std::memset(start, POISON, freed.bytes);
  allocations.erase(start);
  std::fill(recent, std::end(recent), nullptr);
  bytes_to_free -= freed.bytes;
  next_free = std::min(next_free, start);
}

void shrink(stand_in_pool &pool, size_t kept) {
  size_t least = std::max(kept, pool.used);
  tally.pool_shrinks += pool.reserved > least;
  pool.reserved = std::min(pool.reserved, least);
}

} // namespace

void stand_in::open_device_memory(bool open) {
  mprotect(arena, ARENA_BYTES, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

bool stand_in::is_device_memory(const void *address, size_t bytes, int device) {
  allocation *holder = holder_of(address, bytes);
  return holder && holder->is_ready && holder->device == device;
}

void stand_in::shrink_pool() {
  stand_in_pool &pool = pools[current_device()];
  shrink(pool, pool.release_threshold);
}

void stand_in_set_capacity(int64_t bytes) { capacity = (size_t)bytes; }

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
  turn mine;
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

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void *value) {
  turn mine;
  pool->release_threshold = *static_cast<uint64_t *>(value);
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept) {
  turn mine;
  shrink(*pool, kept);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  turn mine;
  if (bytes_to_free > MOST_BYTES_TO_FREE) stand_in::run_queued(stream);
  bool fits = (size_t)tally.bytes_allocated + bytes <= capacity;
  char *start = fits ? find_room(next_free, bytes) : nullptr;
  if (!start) return cudaErrorMemoryAllocation;
  allocations[start] = {bytes, (int)(pool - pools), false, false};
  next_free = start + padded(bytes) + GUARD;
  cudaError_t error = stand_in::queue(stream, [=] {
    std::memset(start - GUARD, POISON, GUARD + padded(bytes));
    allocations.at(start).is_ready = true;
  });
  if (error != cudaSuccess) {
    allocations.erase(start);
    return error;
  }
  pool->used += bytes;
  pool->reserved = std::max(pool->reserved, pool->used);
  tally.bytes_allocated += (int64_t)bytes;
  tally.allocations++;
  *memory = start;
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream) {
  turn mine;
  char *start = static_cast<char *>(memory);
  auto found = allocations.find(start);
  if (found == allocations.end() || found->second.is_being_freed)
    stand_in::die("a free of memory that is not allocated");
  allocation &freed = found->second;
  freed.is_being_freed = true;
  pools[freed.device].used -= freed.bytes;
  tally.bytes_allocated -= (int64_t)freed.bytes;
  bytes_to_free += freed.bytes;
  /* Nobody could do anything about a failure here, so none is planted. */
  int64_t planted = stand_in_fail_after(-1);
  cudaError_t error = stand_in::queue(stream, [=] { carry_out_free(start); });
  stand_in_fail_after(planted);
  return error;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
  turn mine;
  int device = stand_in::current_device();
  if (owner_of(memory, bytes) != device) return cudaErrorInvalidValue;
  tally.memsets++;
  return stand_in::queue(stream, [=] {
    check_alive(memory, bytes, device);
    std::memset(memory, value, bytes);
  });
}

/* Host memory is pageable here: an upload is staged at once, and a download waits for its data. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  turn mine;
  int device = stand_in::current_device();
  if (kind == cudaMemcpyDeviceToDevice)
    return cudaMemcpyPeerAsync(to, device, from, device, bytes, stream);
  bool is_upload = kind == cudaMemcpyHostToDevice;
  if (owner_of(is_upload ? to : from, bytes) != device || owner_of(is_upload ? from : to, 1) != -1)
    return cudaErrorInvalidValue;
  if (is_upload) {
    tally.uploads++;
    return stand_in::queue(stream, [=, staged = std::string((const char *)from, bytes)] {
      check_alive(to, bytes, device);
      staged.copy(static_cast<char *>(to), bytes);
    });
  }
  cudaError_t error = stand_in::queue(stream, [=] {
    check_alive(from, bytes, device);
    std::memcpy(to, from, bytes);
  });
  if (error == cudaSuccess) stand_in::run_queued(stream);
  return error;
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  turn mine;
  return stand_in::queue(stream, [=] {
    check_alive(to, bytes, to_device);
    check_alive(from, bytes, from_device);
    std::memcpy(to, from, bytes);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  turn mine;
  attributes->type = owner_of(pointer, 1) < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
  return cudaSuccess;
}
