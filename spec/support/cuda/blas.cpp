/* The stand-in's cuBLAS, under the declarations of the real one. It checks the arguments as cuBLAS
 * documents them, and multiplies column-major matrices by the definition. */
#include <algorithm>
#include <cublas_v2.h>

#include "stand_in.h"

struct cublasContext {
  int device;
  cudaStream_t stream;
};

namespace {

template <typename T> struct matrices {
  T *first;
  cublasOperation_t operation;
  int leading;
  long long gap;

  bool has_room_for(int rows, int columns) const {
    return leading >= std::max(1, operation == CUBLAS_OP_N ? rows : columns);
  }

  T &at(long long entry, long long row, long long column) const {
    if (operation != CUBLAS_OP_N) std::swap(row, column);
    T *element = first + entry * gap + column * leading + row;
    ptx::region *memory = stand_in::device_memory_at((uint64_t)element);
    if (!memory || !memory->holds((uint64_t)element, sizeof(T)))
      ptx::die("cuBLAS was given memory that is not allocated");
    uint8_t *is_written = &memory->is_written[(uint64_t)element - memory->address];
    if (!std::is_const_v<T>) std::fill_n(is_written, sizeof(T), 1);
    if (!*is_written) ptx::die("cuBLAS was given memory that has not been written");
    return *element;
  }
};

/* binwise never adds to a result, so only a beta of 0 is known here. */
template <typename T>
cublasStatus_t multiply(cublasHandle_t handle, int m, int n, int k, T alpha, matrices<const T> a,
                        matrices<const T> b, T beta, matrices<T> c, int count) {
  stand_in::turn mine;
  if (std::min({m, n, k, count}) < 0 || !a.has_room_for(m, k) || !b.has_room_for(k, n) ||
      !c.has_room_for(m, n))
    return CUBLAS_STATUS_INVALID_VALUE;
  if (beta != 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (handle->device != stand_in::current_device()) ptx::die("a cuBLAS handle of another device");
  cudaError_t error = stand_in::queue(handle->stream, [=] {
    for (int entry = 0; entry < count; entry++)
      for (int column = 0; column < n; column++)
        for (int row = 0; row < m; row++) {
          T sum = 0;
          for (int i = 0; i < k; i++) sum += a.at(entry, row, i) * b.at(entry, i, column);
          c.at(entry, row, column) = alpha * sum;
        }
  });
  return error ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

} // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
  stand_in::turn mine;
  *handle = new cublasContext{stand_in::current_device(), nullptr};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_EXECUTION_FAILED ? "execution failed" : "invalid arguments";
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa,
                                         cublasOperation_t transb, int m, int n, int k,
                                         const float *alpha, const float *A, int lda,
                                         long long strideA, const float *B, int ldb,
                                         long long strideB, const float *beta, float *C, int ldc,
                                         long long strideC, int batchCount) {
  return multiply<float>(handle, m, n, k, *alpha, {A, transa, lda, strideA},
                         {B, transb, ldb, strideB}, *beta, {C, CUBLAS_OP_N, ldc, strideC},
                         batchCount);
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa,
                                         cublasOperation_t transb, int m, int n, int k,
                                         const double *alpha, const double *A, int lda,
                                         long long strideA, const double *B, int ldb,
                                         long long strideB, const double *beta, double *C, int ldc,
                                         long long strideC, int batchCount) {
  return multiply<double>(handle, m, n, k, *alpha, {A, transa, lda, strideA},
                          {B, transb, ldb, strideB}, *beta, {C, CUBLAS_OP_N, ldc, strideC},
                          batchCount);
}
