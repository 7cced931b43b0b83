/* A small histogram on the stand-in, with the fault that its argument names, or "none". It ends
 * with 0 only if the stand-in and ThreadSanitizer let it, and the count is right. */
#include <cuda_runtime.h>
#include <string>

extern __shared__ double block_memory[];

namespace {

constexpr unsigned BLOCKS = 2, THREADS = 64;

struct faults {
  bool early_free, missing_barrier, plain_shared_add, plain_global_add;
};

void add(unsigned *address, unsigned amount, bool is_plain) {
  if (is_plain)
    *address += amount;
  else
    atomicAdd(address, amount);
}

__global__ void count(const unsigned *ids, unsigned *total, faults planted) {
  auto *zeros = reinterpret_cast<unsigned *>(block_memory);
  if (threadIdx.x == 0) *zeros = 0;
  __syncthreads();
  add(zeros, __ldg(ids + size_t{blockIdx.x} * THREADS + threadIdx.x) == 0,
      planted.plain_shared_add);
  if (!planted.missing_barrier) __syncthreads();
  if (threadIdx.x == 0) add(total, *zeros, planted.plain_global_add);
}

unsigned *zeroed(size_t length, cudaStream_t stream) {
  cudaMemPool_t pool;
  cudaMemPoolProps properties = {};
  cudaMemPoolCreate(&pool, &properties);
  void *memory;
  cudaMallocFromPoolAsync(&memory, length * sizeof(unsigned), pool, stream);
  cudaMemsetAsync(memory, 0, length * sizeof(unsigned), stream);
  return static_cast<unsigned *>(memory);
}

} // namespace

int main(int argc, char **argv) {
  std::string name = argv[argc - 1];
  faults planted = {name == "early-free", name == "missing-barrier", name == "plain-shared-add",
                    name == "plain-global-add"};
  cudaStream_t stream, other;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  unsigned *ids = zeroed(size_t{BLOCKS} * THREADS, stream), *total = zeroed(1, stream), found = 0;
  cudaStreamSynchronize(stream);

  cudaLaunchConfig_t config = {BLOCKS, THREADS, sizeof(unsigned), stream};
  cudaLaunchKernelEx(&config, count, static_cast<const unsigned *>(ids), total, planted);
  cudaFreeAsync(ids, planted.early_free ? other : stream);
  cudaStreamSynchronize(other);
  cudaMemcpyAsync(&found, total, sizeof found, cudaMemcpyDeviceToHost, stream);
  return found != BLOCKS * THREADS;
}
