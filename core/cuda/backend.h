/* The entries of the CUDA back end's table. backend/backend.h says what each does. */
#pragma once

#include "cuda/runtime/runtime.h"

namespace binwise {

bw_status convert(const bw_tensor *out, const bw_tensor *x);
bw_status convert_if_fits(bool *fits, const bw_tensor *out, const bw_tensor *x);
bw_status map(const bw_tensor *out, bw_operation operation, const bw_tensor *a, const bw_tensor *b);
bw_status choose(const bw_tensor *out, const bw_tensor *mask, const bw_tensor *a,
                 const bw_tensor *b);
bw_status space(const bw_tensor *out, const bw_spacing *spacing);
bw_status extremes(bw_extremes *found, const bw_tensor *x);
bw_status reduce(const bw_tensor *out, bw_reduction reduction, bw_dtype type, const bw_tensor *x);
bw_status add_up(bw_partial *total, bw_dtype type, const bw_tensor *x);
bw_status scan(const bw_tensor *out, bw_op op, const bw_tensor *x);
bw_status matmul(const bw_tensor *out, const bw_tensor *a, const bw_tensor *b);
bw_status scatter(const bw_tensor *lines, int dim, int64_t length, int64_t stride,
                  const bw_tensor *index, const bw_tensor *values, bw_put put);
bw_status gather(const bw_tensor *out, const bw_tensor *lines, int64_t stride,
                 const bw_tensor *index);
bw_status compress(const bw_tensor *out, const bw_tensor *x, const bw_tensor *mask);
bw_status search(const bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x, bool right);
bw_status count(const bw_plan *plan);
bw_status merge_cells(const bw_table *into, const bw_table *from);
bw_status read_statistic(const bw_tensor *out, const bw_table *profile, bw_statistic statistic,
                         double ddof);
bw_status survey(bw_survey *found, const bw_tensor *x, double zero);
bw_status summarize(bw_summary *summary, const bw_tensor *x, const bw_tensor *weights);
bw_status sort(const bw_tensor *out, const bw_tensor *x, bool descending, bool as_offsets);
bw_status topk(const bw_tensor *values, const bw_tensor *offsets, const bw_tensor *x, bool largest);
bw_status group(const bw_tensor *order, const bw_tensor *offsets, const bw_tensor *ids);
bw_status quantiles(const bw_tensor *out, const bw_tensor *x, const bw_quantiles *wanted);
bw_status medians(const bw_tensor *out, const bw_prepared_axis *axis, const bw_tensor *x,
                  const bw_tensor *values);
bw_status softmax(const bw_tensor *out, const bw_tensor *x);
bw_status store_program(bool *is_done, const bw_program *compiled, const bw_tensor *outline);
bw_status reduce_program(bool *is_done, bw_totals *found, const bw_program *compiled,
                         const bw_tensor *outline, const bw_term *terms, int count);
bw_status count_program(bool *is_done, const bw_tensor *out, const bw_program *compiled,
                        const bw_tensor *outline, const bw_program_fill *fills, int count);
bw_status profile_program(bool *is_done, const bw_table *table, const bw_program *compiled,
                          const bw_tensor *outline, const bw_program_fill *fill);

} // namespace binwise
