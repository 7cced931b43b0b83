/* Products of matrices, by cuBLAS. It takes hundreds of megabytes, so it is loaded at first use. */
#include <dlfcn.h>
#include <mutex>
#include <string>

#include "backend/blas.h"
#include "cuda/backend.h"

namespace binwise {
namespace {

/* cuBLAS fixes these numbers. Its header is not in every installation of the toolkit. */
constexpr int SUCCESS = 0, ALLOC_FAILED = 3;

template <typename T>
using batched_gemm = int(void *handle, int a_is_transposed, int b_is_transposed, int m, int n,
                         int k, const T *alpha, const void *a, int lda, long long a_gap,
                         const void *b, int ldb, long long b_gap, const T *beta, void *c, int ldc,
                         long long c_gap, int count);

struct cublas {
  std::string name = "libcublas.so." + std::to_string(CUDART_VERSION / 1000);
  void *library = dlopen(name.c_str(), RTLD_LAZY);

  template <typename Function> Function *find(const char *symbol) const {
    return library ? reinterpret_cast<Function *>(dlsym(library, symbol)) : nullptr;
  }

  int (*create)(void **) = find<int(void **)>("cublasCreate_v2");
  int (*set_stream)(void *, cudaStream_t) = find<int(void *, cudaStream_t)>("cublasSetStream_v2");
  const char *(*describe)(int) = find<const char *(int)>("cublasGetStatusString");
  batched_gemm<float> *sgemm = find<batched_gemm<float>>("cublasSgemmStridedBatched");
  batched_gemm<double> *dgemm = find<batched_gemm<double>>("cublasDgemmStridedBatched");

  /* A handle has one stream at a time, so threads take turns at queuing their work. */
  std::mutex locks[MOST_DEVICES];
  void *handles[MOST_DEVICES] = {};

  bw_status check(int status, const char *action) const {
    if (status == SUCCESS) return BW_OK;
    return BW_FAIL(status == ALLOC_FAILED ? BW_OUT_OF_MEMORY : BW_DEVICE_ERROR,
                   "cuBLAS could not %s: %s", action, describe(status));
  }
};

/* cuBLAS reads a row-major matrix as its transpose, so it is asked for b times a. */
template <typename T>
int multiply(batched_gemm<T> *gemm, void *handle, const bw_tensor *out, const bw_tensor *a,
             const bw_tensor *b) {
  const T one = 1, zero = 0;
  bw_blas_layout left = bw_layout_for_blas(a), right = bw_layout_for_blas(b);
  int m = (int)out->shape[1], n = (int)out->shape[2], k = (int)a->shape[2];
  return gemm(handle, right.is_transposed, left.is_transposed, n, m, k, &one, b->data,
              right.leading, b->strides[0], a->data, left.leading, a->strides[0], &zero, out->data,
              n, (long long)m * n, (int)out->shape[0]);
}

} // namespace

bw_status matmul(const bw_tensor *out, const bw_tensor *a, const bw_tensor *b) {
  static cublas calls;
  if (!calls.library)
    return BW_FAIL(BW_DEVICE_ERROR,
                   "this needs cuBLAS, and %s could not be loaded: put the CUDA Toolkit's "
                   "libraries on LD_LIBRARY_PATH, and restart the process",
                   calls.name.c_str());
  BW_REQUIRE(out->shape[0] <= INT32_MAX, "a batch must have fewer than 2^31 matrices on a GPU");
  device_scope scope(out->device);
  BW_TRY(scope.status);
  std::lock_guard<std::mutex> turn(calls.locks[out->device]);
  void *&handle = calls.handles[out->device], *made = nullptr;
  if (!handle) {
    BW_TRY(calls.check(calls.create(&made), "start"));
    handle = made;
  }
  BW_TRY(calls.check(calls.set_stream(handle, scope.stream), "use the stream"));
  BW_TRY(calls.check(out->dtype == BW_FLOAT32 ? multiply<float>(calls.sgemm, handle, out, a, b)
                                              : multiply<double>(calls.dgemm, handle, out, a, b),
                     "multiply"));
  return scope.queued(cudaSuccess, "multiply");
}

} // namespace binwise
