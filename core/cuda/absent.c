/* Stands for core/cuda/ in a build without it. No tensor can reach a GPU then. */
#include "backend/backend.h"
#include "base/error.h"

const bw_backend bw_cuda_backend = {0};

int bw_cuda_devices(void) { return 0; }

bw_status bw_cuda_check_device(int device) {
  return BW_FAIL(BW_DEVICE_ERROR,
                 "the device %s is not available: binwise was built without CUDA; "
                 "build it with nvcc on the PATH and BINWISE_CUDA=ON",
                 bw_show_device(device).text);
}

bw_status bw_cuda_set_stream(int device, void *stream) { return bw_cuda_check_device(device); }
bw_status bw_cuda_synchronize(int device) { return bw_cuda_check_device(device); }

bw_status bw_cuda_allocate(void **memory, int device, size_t bytes, bool zeroed) {
  return bw_cuda_check_device(device);
}

bw_status bw_cuda_transfer(void *to, int to_device, const void *from, int from_device,
                           size_t bytes) {
  return bw_cuda_check_device(to_device == BW_CPU ? from_device : to_device);
}

void bw_cuda_free(void *memory, int device) {}
void bw_cuda_finish(int device) {}
