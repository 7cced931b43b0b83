/* The entries of the CPU's back-end table. backend/backend.h says what each does. */
#pragma once

#include "base/memory.h"
#include "base/tasks.h"
#include "cpu/blocks.h"

/* Elements in one piece of a parallel loop. */
enum { BW_GRAIN = 64 * BW_BLOCK };

/* The same for a loop that writes `out`. Pieces of a huge page keep threads from clearing the same
 * fresh page at once. */
static inline int64_t bw_grain_for(const bw_tensor *out) {
  int64_t page = BW_HUGE_PAGE / bw_size_of(out->dtype), count = bw_numel(out);
  return count >= 2 * page * bw_workers_for(count) ? page : BW_GRAIN;
}

/* The extremes of elements `start` up to `end` of a merged tensor, on this thread. */
bw_extremes bw_extremes_of_span(const bw_tensor *x, int64_t start, int64_t end);
/* Copies x to `out` if the two are matrices that lie across each other, and says whether it did. */
bool bw_copy_if_transposed(const bw_tensor *out, const bw_tensor *x);
/* One operation on one block. The operands and the result are in their loop types. */
bw_status bw_map_block(const bw_operation *operation, void *out, const void *a, const void *b,
                       int n, bw_prefetch_queue *queue);

bw_status bw_cpu_convert(const bw_tensor *out, const bw_tensor *x);
bw_status bw_cpu_convert_if_fits(bool *fits, const bw_tensor *out, const bw_tensor *x);
bw_status bw_cpu_map(const bw_tensor *out, bw_operation operation, const bw_tensor *a,
                     const bw_tensor *b);
bw_status bw_cpu_choose(const bw_tensor *out, const bw_tensor *mask, const bw_tensor *a,
                        const bw_tensor *b);
bw_status bw_cpu_space(const bw_tensor *out, const bw_spacing *spacing);
bw_status bw_cpu_extremes(bw_extremes *found, const bw_tensor *x);
bw_status bw_cpu_reduce(const bw_tensor *out, bw_reduction reduction, bw_dtype type,
                        const bw_tensor *x);
bw_status bw_cpu_add_up(bw_partial *total, bw_dtype type, const bw_tensor *x);
bw_status bw_cpu_scan(const bw_tensor *out, bw_op op, const bw_tensor *x);
bw_status bw_cpu_matmul(const bw_tensor *out, const bw_tensor *a, const bw_tensor *b);
bw_status bw_cpu_scatter(const bw_tensor *lines, int dim, int64_t length, int64_t stride,
                         const bw_tensor *index, const bw_tensor *values, bw_put put);
bw_status bw_cpu_gather(const bw_tensor *out, const bw_tensor *lines, int64_t stride,
                        const bw_tensor *index);
bw_status bw_cpu_compress(const bw_tensor *out, const bw_tensor *x, const bw_tensor *mask);
bw_status bw_cpu_search(const bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x,
                        bool right);
bw_status bw_cpu_count(const bw_plan *plan);
bw_status bw_cpu_merge_cells(const bw_table *into, const bw_table *from);
bw_status bw_cpu_read_statistic(const bw_tensor *out, const bw_table *profile,
                                bw_statistic statistic, double ddof);
bw_status bw_cpu_survey(bw_survey *found, const bw_tensor *x, double zero);
bw_status bw_cpu_summarize(bw_summary *summary, const bw_tensor *x, const bw_tensor *weights);
bw_status bw_cpu_sort(const bw_tensor *out, const bw_tensor *x, bool descending, bool as_offsets);
bw_status bw_cpu_topk(const bw_tensor *values, const bw_tensor *offsets, const bw_tensor *x,
                      bool largest);
bw_status bw_cpu_group(const bw_tensor *order, const bw_tensor *offsets, const bw_tensor *ids);
bw_status bw_cpu_quantiles(const bw_tensor *out, const bw_tensor *x, const bw_quantiles *wanted);
bw_status bw_cpu_medians(const bw_tensor *out, const bw_prepared_axis *axis, const bw_tensor *x,
                         const bw_tensor *values);
bw_status bw_cpu_softmax(const bw_tensor *out, const bw_tensor *x);
bw_status bw_cpu_softmax_across(const bw_tensor *out, const bw_tensor *x);
bw_status bw_cpu_evaluate(bw_batch *batch, const bw_program *program, int64_t start, int64_t end);
bw_status bw_cpu_count_with_many_weights(const bw_plan *plan);
bw_status bw_cpu_segment_sum(const bw_tensor *sums, const bw_tensor *values, const bw_tensor *ids,
                             const bw_tensor *rows);
