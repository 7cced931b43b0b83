/* A small histogram on the stand-in, with the fault that its argument names, or "none". It prints
 * the count, and a sum of floats whose last bits show the order in which the threads have run. */
#include <cstdio>
#include <cuda_runtime.h>
#include <string>

namespace {

constexpr unsigned BLOCKS = 2, THREADS = 64;

struct faults {
  bool write_past_the_end, misaligned_read, missing_barrier, divided_barrier, uncleared_shared;
  bool plain_shared_add, plain_global_add;
};

struct results {
  unsigned zeros;
  float sum;
};

__device__ void add(unsigned *address, unsigned amount, bool is_plain) {
  if (is_plain)
    *address += amount;
  else
    atomicAdd(address, amount);
}

__global__ void count(const unsigned *ids, results *found, faults planted) {
  __shared__ unsigned zeros;
  if (threadIdx.x == 0 && !planted.uncleared_shared) zeros = 0;
  __syncthreads();
  unsigned point = blockIdx.x * THREADS + threadIdx.x;
  const char *id = reinterpret_cast<const char *>(ids + point) + planted.misaligned_read;
  add(&zeros, *reinterpret_cast<const unsigned *>(id) == 0, planted.plain_shared_add);
  atomicAdd(&found->sum, 1 / (float)(1 + point));
  if (planted.divided_barrier && threadIdx.x == 0) __syncthreads();
  if (!planted.missing_barrier) __syncthreads();
  if (threadIdx.x == 0)
    add(&found[planted.write_past_the_end].zeros, zeros, planted.plain_global_add);
}

__global__ void use_unknown_instruction() { asm volatile("pmevent 1;"); }

template <typename T> T *allocate(size_t length, bool is_cleared, cudaStream_t stream) {
  cudaMemPool_t pool;
  cudaMemPoolProps properties = {};
  cudaMemPoolCreate(&pool, &properties);
  void *memory;
  cudaMallocFromPoolAsync(&memory, length * sizeof(T), pool, stream);
  if (is_cleared) cudaMemsetAsync(memory, 0, length * sizeof(T), stream);
  return static_cast<T *>(memory);
}

} // namespace

int main(int argc, char **argv) {
  std::string name = argv[argc - 1];
  faults planted = {name == "write-past-the-end", name == "misaligned-read",
                    name == "missing-barrier",    name == "divided-barrier",
                    name == "uncleared-shared",   name == "plain-shared-add",
                    name == "plain-global-add"};
  cudaStream_t stream, other;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  if (name == "unknown-instruction") use_unknown_instruction<<<1, 1>>>();
  for (int turn = 0; turn < 10; turn++) {
    auto *ids = allocate<unsigned>(size_t{BLOCKS} * THREADS, name != "uncleared-global", stream);
    results *on_device = allocate<results>(1, true, stream), found = {};
    cudaStreamSynchronize(stream);
    count<<<BLOCKS, THREADS, 0, stream>>>(ids, on_device, planted);
    cudaFreeAsync(ids, name == "early-free" ? other : stream);
    cudaStreamSynchronize(other);
    cudaMemcpyAsync(&found, on_device, sizeof found, cudaMemcpyDeviceToHost, stream);
    std::printf("%u %a\n", found.zeros, found.sum);
  }
}
