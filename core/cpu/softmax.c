/* Softmax. A long line is summed block by block, in order, so threads do not change its bits. */
#include "cpu/lines.h"

typedef struct {
  bw_line x;
  char *out;
  double greatest;
  double *sums; /* of each block */
} long_line;

static void exponentiate_blocks(const void *context, int64_t start, int64_t end, int worker) {
  const long_line *line = context;
  for (; start < end; start += BW_BLOCK) {
    bw_line x = bw_part_of(line->x, start, bw_block_length(start, end));
    line->sums[start / BW_BLOCK] = bw_cpu_kernels()->exponentials(
        x.dtype, line->out + start * bw_size_of(x.dtype), x.data, (int)x.length, line->greatest);
  }
}

static bool softmax_of_long_line(const void *context, int64_t number, bw_line x) {
  void *out = bw_address(context, number * x.length);
  int64_t blocks = bw_divide_up(x.length, BW_BLOCK);
  BW_ROOM(sums, blocks);
  if (!sums) return false;
  bw_tensor values = bw_view_of(x), results = bw_host_view(out, x.dtype, x.length);
  bw_extremes found;
  bw_cpu_extremes(&found, &values);
  long_line line = {x, out, found.greatest.real, (double *)sums};
  bw_parallel(bw_workers_for(x.length), x.length, BW_GRAIN, exponentiate_blocks, &line);

  long double sum = 0;
  for (int64_t block = 0; block < blocks; block++) sum += line.sums[block];
  bw_wide factor;
  bw_store_real(x.dtype, &factor, 0, 1 / (double)sum);
  bw_tensor factors = bw_host_view(&factor, x.dtype, x.length);
  factors.strides[0] = 0;
  bw_cpu_map(&results, bw_unchecked(BW_MULTIPLY, x.dtype), &results, &factors);
  return true;
}

typedef struct {
  const bw_tensor *out, *x;
  int length, batch; /* a batch is the most whole lines that fit a block */
} short_lines;

static void softmax_of_batches(const void *context, int64_t start, int64_t end, int worker) {
  const short_lines *work = context;
  for (; start < end; start += work->batch)
    bw_cpu_kernels()->softmax(work->x->dtype, bw_address(work->out, start),
                              bw_address(work->x, start), (int)bw_min(work->batch, end - start),
                              work->length);
}

bw_status bw_cpu_softmax(const bw_tensor *out, const bw_tensor *x) {
  int64_t length = x->shape[x->ndim - 1], count = bw_numel(x);
  if (length > BW_BLOCK) return bw_for_each_line(x, softmax_of_long_line, out);
  short_lines work = {out, x, (int)length, (int)(BW_BLOCK - BW_BLOCK % length)};
  bw_parallel(bw_workers_for(2 * count), count, (int64_t)work.batch * (BW_GRAIN / BW_BLOCK),
              softmax_of_batches, &work);
  return BW_OK;
}

typedef struct {
  const bw_tensor *out, *x;
  int64_t width, bands; /* each matrix is cut into bands of so many columns */
} columns_job;

static void softmax_of_bands(const void *context, int64_t band, int64_t end, int worker) {
  const columns_job *work = context;
  int64_t rows = work->x->shape[1], columns = work->x->shape[2];
  for (; band < end; band++) {
    int64_t column = band % work->bands * work->width;
    int64_t start = band / work->bands * rows * columns + column;
    bw_cpu_kernels()->softmax_across(work->x->dtype, bw_address(work->out, start),
                                     bw_address(work->x, start), rows,
                                     (int)bw_min(work->width, columns - column), columns);
  }
}

bw_status bw_cpu_softmax_across(const bw_tensor *out, const bw_tensor *x) {
  enum { NARROWEST_BAND = 16 };
  int workers = bw_workers_for(2 * bw_numel(x));
  int64_t columns = x->shape[2], share = bw_divide_up(columns, bw_divide_up(workers, x->shape[0]));
  int64_t width = bw_min(bw_divide_up(share, NARROWEST_BAND) * NARROWEST_BAND, BW_BLOCK);
  columns_job work = {out, x, width, bw_divide_up(columns, width)};
  bw_parallel(workers, x->shape[0] * work.bands, bw_divide_up(BW_GRAIN, width * x->shape[1]),
              softmax_of_bands, &work);
  return BW_OK;
}
