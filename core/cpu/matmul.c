/* Products of matrices, by OpenBLAS. The result is cut into tiles by its shape alone, and our own
 * threads multiply those. So the bits do not depend on the threads, and none of OpenBLAS's is left
 * spinning beside the next call. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#include "backend/blas.h"
#include "cpu/cpu.h"

/* CBLAS fixes these numbers. */
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };
/* OpenBLAS has scratch for only so many callers at once. */
enum { MOST_WORKERS = 32 };
enum { SMALL_TILE = 256, LARGE_TILE = 512, TILES_FOR_ALL = 16, PRODUCTS_PER_ELEMENT_OF_WORK = 16 };

static struct {
  void (*sgemm)(int order, int a_form, int b_form, int m, int n, int k, float alpha, const void *a,
                int lda, const void *b, int ldb, float beta, void *c, int ldc);
  void (*dgemm)(int order, int a_form, int b_form, int m, int n, int k, double alpha, const void *a,
                int lda, const void *b, int ldb, double beta, void *c, int ldc);
  void (*sgemv)(int order, int form, int m, int n, float alpha, const void *a, int lda,
                const void *x, int x_step, float beta, void *y, int y_step);
  void (*dgemv)(int order, int form, int m, int n, double alpha, const void *a, int lda,
                const void *x, int x_step, double beta, void *y, int y_step);
  int (*threads)(void);
  void (*set_threads)(int count);
} blas;

static void load_blas(void) {
  sigset_t all, previous; /* it starts threads, and signals belong to the program's own */
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  void *library = dlopen("libopenblas.so.0", RTLD_LAZY);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (!library) return;
  blas.sgemm = dlsym(library, "cblas_sgemm");
  blas.dgemm = dlsym(library, "cblas_dgemm");
  blas.sgemv = dlsym(library, "cblas_sgemv");
  blas.dgemv = dlsym(library, "cblas_dgemv");
  blas.threads = dlsym(library, "openblas_get_num_threads");
  blas.set_threads = dlsym(library, "openblas_set_num_threads");
}

typedef struct {
  const bw_tensor *out, *a, *b;
  bw_blas_layout a_layout, b_layout;
  int64_t side, tiles_down, tiles_across;
} job;

static int form_of(bool is_transposed) { return is_transposed ? TRANSPOSED : AS_IT_IS; }

static void *element_of(const bw_tensor *t, int64_t entry, int64_t row, int64_t column) {
  return bw_address(t, entry * t->strides[0] + row * t->strides[1] + column * t->strides[2]);
}

/* A matrix of `length` by `depth` times a vector. gemm would take several times as long. */
static void multiply_vector(bw_dtype dtype, void *out, const void *matrix, bw_blas_layout layout,
                            int length, int depth, const void *vector, int step) {
  int form = form_of(layout.is_transposed), gap = layout.leading;
  int m = layout.is_transposed ? depth : length, n = layout.is_transposed ? length : depth;
  memset(out, 0, (size_t)(length * bw_size_of(dtype))); /* some releases multiply it by 0 */
  if (dtype == BW_FLOAT32)
    blas.sgemv(ROW_MAJOR, form, m, n, 1, matrix, gap, vector, step, 1, out, 1);
  else
    blas.dgemv(ROW_MAJOR, form, m, n, 1, matrix, gap, vector, step, 1, out, 1);
}

static void multiply_tile(const job *work, int64_t entry, int64_t row, int64_t column) {
  const bw_tensor *result = work->out;
  bw_blas_layout left = work->a_layout, right = work->b_layout;
  const void *a = element_of(work->a, entry, row, 0), *b = element_of(work->b, entry, 0, column);
  void *out = element_of(result, entry, row, column);
  int m = (int)bw_min(work->side, result->shape[1] - row);
  int n = (int)bw_min(work->side, result->shape[2] - column);
  int k = (int)work->a->shape[2], width = (int)result->shape[2];
  int a_form = form_of(left.is_transposed), b_form = form_of(right.is_transposed);
  if (width == 1)
    multiply_vector(result->dtype, out, a, left, m, k, b, right.is_transposed ? 1 : right.leading);
  else if (result->shape[1] == 1)
    multiply_vector(result->dtype, out, b, (bw_blas_layout){!right.is_transposed, right.leading}, n,
                    k, a, left.is_transposed ? left.leading : 1);
  else if (result->dtype == BW_FLOAT32)
    blas.sgemm(ROW_MAJOR, a_form, b_form, m, n, k, 1, a, left.leading, b, right.leading, 0, out,
               width);
  else
    blas.dgemm(ROW_MAJOR, a_form, b_form, m, n, k, 1, a, left.leading, b, right.leading, 0, out,
               width);
}

static void multiply_tiles(const void *context, int64_t tile, int64_t end, int worker) {
  const job *work = context;
  for (; tile < end; tile++) {
    int64_t band = tile / work->tiles_across;
    multiply_tile(work, band / work->tiles_down, band % work->tiles_down * work->side,
                  tile % work->tiles_across * work->side);
  }
}

bw_status bw_cpu_matmul(const bw_tensor *out, const bw_tensor *a, const bw_tensor *b) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_blas);
  if (!blas.sgemm)
    return BW_FAIL(BW_DEVICE_ERROR, "this needs OpenBLAS, and libopenblas.so.0 could not be "
                                    "loaded: install libopenblas0, and restart the process");
  int64_t rows = out->shape[1], columns = out->shape[2];
  bool is_large = (rows / LARGE_TILE) * (columns / LARGE_TILE) >= TILES_FOR_ALL;
  int64_t side = is_large ? LARGE_TILE : SMALL_TILE;
  job work = {out,
              a,
              b,
              bw_layout_for_blas(a),
              bw_layout_for_blas(b),
              side,
              bw_divide_up(rows, side),
              bw_divide_up(columns, side)};
  int64_t tiles = out->shape[0] * work.tiles_down * work.tiles_across;
  int64_t m = bw_min(rows, side), n = bw_min(columns, side);
  int64_t tile_work = (m + n + m * n / PRODUCTS_PER_ELEMENT_OF_WORK) * a->shape[2];
  int workers = bw_workers_for(bw_min(tiles, BW_GRAIN) * bw_min(tile_work, INT32_MAX));

  int own_threads = blas.threads(); /* the program may use OpenBLAS too, so this is put back */
  if (own_threads > 1) blas.set_threads(1);
  bw_parallel((int)bw_min(workers, MOST_WORKERS), tiles, bw_divide_up(BW_GRAIN, tile_work),
              multiply_tiles, &work);
  if (own_threads > 1) blas.set_threads(own_threads);
  return BW_OK;
}
