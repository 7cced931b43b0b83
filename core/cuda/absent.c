/* Stands for core/cuda/ in a build without it. No tensor can reach a GPU then. */
#include "backend/backend.h"
#include "base/error.h"

static bw_status refuse(int device) {
  return BW_FAIL(BW_DEVICE_ERROR,
                 "the device %s is not available: binwise was built without CUDA; "
                 "build it with nvcc on the PATH and BINWISE_CUDA=ON",
                 bw_show_device(device).text);
}

const bw_device_memory bw_gpu = {.check = refuse};
const bw_backend bw_cuda_backend = {0};

int bw_cuda_devices(void) { return 0; }
int bw_cuda_visible_devices(void) { return 0; }
bw_status bw_cuda_set_stream(int device, void *stream) { return refuse(device); }
bw_status bw_cuda_synchronize(int device) { return refuse(device); }
