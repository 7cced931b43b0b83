/* One thread counts a tensor on a stream of its own, and ends without waiting. Another lets go of
 * the tensor, which binwise owns or borrows as the argument says. The count must be whole. */
#include <cstdio>
#include <cuda_runtime_api.h>
#include <string>
#include <thread>

#include "binwise.h"

namespace {

constexpr int64_t LENGTH = 1000;

void check(bw_status status) {
  if (status == BW_OK) return;
  std::puts(bw_error_message());
  std::exit(1);
}

/* A lender that uses its memory again at once. */
void overwrite(void *memory) {
  cudaMemsetAsync(memory, 1, LENGTH, nullptr);
  cudaStreamSynchronize(nullptr);
}

} // namespace

int main(int argc, char **argv) {
  bw_tensor ids, borrowed, counts;
  check(bw_zeros(&ids, 1, &LENGTH, BW_UINT8, 0));
  check(bw_wrap(&borrowed, ids.data, 1, &LENGTH, nullptr, BW_UINT8, 0, overwrite, ids.data));
  check(bw_cuda_synchronize(0));
  bw_tensor *counted = argv[argc - 1] == std::string("borrowed") ? &borrowed : &ids;

  std::thread([&] {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    check(bw_cuda_set_stream(0, stream));
    check(bw_int_bincount(&counts, counted, 0, 1, BW_INT64, nullptr, BW_ALL));
    cudaStreamDestroy(stream);
  }).join();

  bw_release(counted);
  check(bw_cuda_synchronize(0));
  cudaDeviceSynchronize();
  bw_scalar zeros;
  int64_t first = 0;
  check(bw_get(&zeros, &counts, &first));
  std::printf("%lld\n", (long long)zeros.integer);
}
