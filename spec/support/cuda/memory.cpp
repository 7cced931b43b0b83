/* The stand-in's device memory: one protected arena, with a gap after each allocation. An
 * allocation can be used from when its stream comes to make it, until its stream comes to free it.
 */
#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <sys/mman.h>

#include "stand_in.h"

struct CUmemPoolHandle_st {
  size_t used, reserved, release_threshold;
};

using stand_in::tally;
using stand_in::turn;

namespace {

constexpr size_t ARENA_BYTES = size_t{16} << 30, GUARD = 256, PAGE = 4096;
constexpr size_t MOST_BYTES_TO_FREE = 256 << 20, MOST_BYTES_WATCHED_FOR_RACES = 1 << 20;

struct allocation {
  ptx::region memory;
  int device;
  bool is_ready, is_being_freed;
};

char *arena, *next_free;
size_t capacity = ARENA_BYTES, bytes_to_free;
/* Never destroyed: Lua's finalizers may run after static destructors. */
auto &allocations = *new std::map<char *, allocation>;
CUmemPoolHandle_st pools[stand_in::DEVICES];

size_t padded(size_t bytes) { return (bytes + GUARD - 1) / GUARD * GUARD + GUARD; }

/* The first gap from `start` that is large enough, or null. */
char *find_room(char *start, size_t bytes) {
  for (auto next = allocations.lower_bound(start); next != allocations.end(); ++next) {
    if (start + padded(bytes) + GUARD <= next->first) break;
    start = next->first + padded(next->second.memory.size) + GUARD;
  }
  return start + padded(bytes) <= arena + ARENA_BYTES ? start : nullptr;
}

/* The one that holds all of these bytes, or null. */
allocation *holder_of(const void *address, size_t bytes) {
  auto after = allocations.upper_bound(static_cast<char *>(const_cast<void *>(address)));
  if (after == allocations.begin()) return nullptr;
  allocation &found = std::prev(after)->second;
  return found.memory.holds((uint64_t)address, bytes) ? &found : nullptr;
}

int owner_of(const void *address, size_t bytes) {
  allocation *holder = holder_of(address, bytes);
  return holder ? holder->device : -1;
}

/* For a copy or a memset whose turn has come, it says which of these bytes have been written. */
uint8_t *written_at(const void *address, size_t bytes, int device) {
  allocation *holder = holder_of(address, bytes);
  if (!holder || !holder->is_ready || holder->device != device)
    ptx::die("a copy or a memset of memory that is not allocated");
  return &holder->memory.is_written[(uint64_t)address - holder->memory.address];
}

void carry_out_allocation(char *start) {
  allocation &made = allocations.at(start);
  made.memory.is_written.resize(made.memory.size);
  made.is_ready = true;
}

void carry_out_free(char *start) {
  allocation &freed = allocations.at(start);
  if (!freed.is_ready) ptx::die("a free that came before its allocation");
  bytes_to_free -= freed.memory.size;
  allocations.erase(start);
  next_free = std::min(next_free, start);
}

void shrink(CUmemPoolHandle_st &pool, size_t kept) {
  size_t least = std::max(kept, pool.used);
  tally.pool_shrinks += pool.reserved > least;
  pool.reserved = std::min(pool.reserved, least);
}

} // namespace

void stand_in::open_device_memory(bool open) {
  mprotect(arena, ARENA_BYTES, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

ptx::region *stand_in::device_memory_at(uint64_t address) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): a kernel's addresses are integers */
  allocation *holder = holder_of(reinterpret_cast<const void *>(address), 1);
  bool is_usable = holder && holder->is_ready && holder->device == working_device();
  return is_usable ? &holder->memory : nullptr;
}

void stand_in::shrink_pool() {
  CUmemPoolHandle_st &pool = pools[current_device()];
  shrink(pool, pool.release_threshold);
}

void stand_in_set_capacity(int64_t bytes) { capacity = (size_t)bytes; }

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
  turn mine;
  if (!arena) {
    arena = static_cast<char *>(
        mmap(nullptr, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    if (arena == MAP_FAILED) ptx::die("no address space for device memory");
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
  allocations[start] = {
      {(uint64_t)start, bytes, start, false, bytes <= MOST_BYTES_WATCHED_FOR_RACES, {}},
      (int)(pool - pools),
      false,
      false};
  next_free = start + padded(bytes) + GUARD;
  cudaError_t error = stand_in::queue(stream, [=] { carry_out_allocation(start); });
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
    ptx::die("a free of memory that is not allocated");
  allocation &freed = found->second;
  freed.is_being_freed = true;
  pools[freed.device].used -= freed.memory.size;
  tally.bytes_allocated -= (int64_t)freed.memory.size;
  bytes_to_free += freed.memory.size;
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
    std::memset(written_at(memory, bytes, device), true, bytes);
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
      std::memset(written_at(to, bytes, device), true, bytes);
      staged.copy(static_cast<char *>(to), bytes);
    });
  }
  cudaError_t error = stand_in::queue(stream, [=] {
    if (std::memchr(written_at(from, bytes, device), false, bytes))
      ptx::die("a copy of uninitialised memory to the host");
    std::memcpy(to, from, bytes);
  });
  if (error == cudaSuccess) stand_in::run_queued(stream);
  return error;
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  turn mine;
  return stand_in::queue(stream, [=] {
    std::memcpy(written_at(to, bytes, to_device), written_at(from, bytes, from_device), bytes);
    std::memcpy(to, from, bytes);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  turn mine;
  attributes->type = owner_of(pointer, 1) < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
  return cudaSuccess;
}
