/* Counting integer ids. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "counting/counting.h"

bw_status bw_count_ids(bw_tensor *table, bw_dtype dtype, const bw_input *input, int64_t low,
                       int64_t bins, int dim, bw_spill *spill) {
  bw_local_axis ids = {.integers = bw_local_integers(low, bins)};
  bw_hist h;
  h.axis_count = 1;
  h.axes[0] = &ids.axis;
  return bw_count_input(table, dtype, &h, input, dim, spill);
}

/* The table length that `ids`, which are x or some of it, call for. */
static bw_status length_for(int64_t *length, const bw_tensor *ids, int64_t minlength,
                            const bw_tensor *x, int dim) {
  bw_scalar least, greatest;
  bool has_nan;
  BW_TRY(bw_bounds(&least, &greatest, &has_nan, ids));
  BW_REQUIRE(least.integer >= 0, "x must not be negative, got %s", bw_show_scalar(&least).text);
  bw_status status = bw_check_table("x", x, dim, (double)greatest.integer + 1);
  if (status != BW_OK) { /* again, to name the id */
    char cause[64];
    snprintf(cause, sizeof cause, "the id %lld in x", (long long)greatest.integer);
    bw_check_table(cause, x, dim, (double)greatest.integer + 1);
    return status;
  }
  *length = bw_max(greatest.integer + 1, minlength);
  return BW_OK;
}

static bw_status count_after_maximum(bw_tensor *table, const bw_input *input, int64_t minlength,
                                     int dim) {
  BW_LOCAL(ids);
  int64_t length;
  BW_TRY(bw_values_for_range(&ids, input, 0, dim));
  BW_TRY(length_for(&length, &ids, minlength, input->x, dim));
  return bw_count_ids(table, bw_counts_dtype(input->weights), input, 0, length, dim, NULL);
}

/* A length that probably holds nearly every id of the 1-D x. */
static bw_status guess_length(int64_t *length, const bw_tensor *x, int64_t minlength,
                              int64_t samples) {
  bw_tensor sample = *x;
  sample.shape[0] = samples;
  sample.strides[0] *= x->shape[0] / samples;
  BW_TRY(length_for(length, &sample, 0, x, BW_ALL));
  int64_t roomy = bw_size_of(x->dtype) == 1 ? 256 : *length + *length / 32 + 4;
  *length = bw_max(minlength, bw_min(roomy, bw_min(bw_max_bins(), BW_MAX_CELLS)));
  return BW_OK;
}

static bw_status grow_by_spill(bw_tensor *grown, const bw_tensor *table, const bw_spill *spill) {
  bw_tensor ids = bw_host_view(spill->ids, BW_INT64, spill->count);
  int64_t length;
  BW_TRY(length_for(&length, &ids, 0, &ids, BW_ALL));
  BW_TRY(bw_zeros(grown, 1, &length, BW_INT64, BW_CPU));
  int64_t *counts = grown->data;
  memcpy(counts, table->data, (size_t)table->shape[0] * sizeof *counts);
  for (int64_t i = 0; i < spill->count; i++) counts[spill->ids[i]]++;
  return BW_OK;
}

/* Reads x once: counts into a table of a guessed length, then grows or trims it. */
static bw_status count_in_one_pass(bw_tensor *out, const bw_input *input, int64_t minlength,
                                   const bw_tuning *tuning) {
  const bw_tensor *x = input->x;
  int64_t length;
  BW_TRY(guess_length(&length, x, minlength, tuning->sampled_ids));
  BW_SCRATCH(spilled);
  bw_spill spill = {.capacity =
                        bw_min(x->shape[0] / tuning->ids_per_spilled_id, tuning->most_spilled_ids)};
  spill.ids = spilled = bw_try_allocate((size_t)spill.capacity * sizeof *spill.ids, false);
  if (!spilled) return count_after_maximum(out, input, minlength, BW_ALL);

  BW_LOCAL(table);
  BW_TRY(bw_count_ids(&table, BW_INT64, input, 0, length, BW_ALL, &spill));
  if (spill.count > spill.capacity) {
    bw_release(&table);
    return count_after_maximum(out, input, minlength, BW_ALL);
  }
  if (spill.count > 0) return grow_by_spill(out, &table, &spill);
  const int64_t *counts = table.data;
  while (table.shape[0] > minlength && counts[table.shape[0] - 1] == 0) table.shape[0]--;
  return bw_give(out, &table);
}

static bw_status bincount(bw_tensor *counts, const bw_input *input, int64_t minlength, int dim) {
  const bw_tensor *x = input->x, *weights = input->weights;
  BW_REQUIRE(!bw_is_float(x->dtype), "x must have an integer or bool dtype, got %s",
             bw_dtype_name(x->dtype));
  BW_REQUIRE(dim != BW_ALL || x->ndim <= 1,
             "x must have at most one dimension unless dim is given, got shape %s",
             bw_show_shape(x->ndim, x->shape).text);
  BW_REQUIRE(minlength >= 0, "minlength must not be negative, got %s",
             bw_show_integer(minlength).text);
  BW_TRY(bw_check_counted(x, weights, dim));
  BW_TRY(bw_check_table("minlength", x, dim, (double)minlength));

  const bw_tuning *tuning = bw_backend_of(x)->tuning();
  if (!weights && !input->lazy && x->ndim == 1 && x->shape[0] >= tuning->ids_for_a_guess)
    return count_in_one_pass(counts, input, minlength, tuning);
  return count_after_maximum(counts, input, minlength, dim);
}

bw_status bw_bincount(bw_tensor *counts, const bw_tensor *x, const bw_tensor *weights,
                      int64_t minlength, int dim) {
  return bincount(counts, &(bw_input){x, weights, NULL}, minlength, dim);
}

bw_status bw_bincount_expr(bw_tensor *counts, const bw_lazy_points *points, int64_t minlength,
                           int dim) {
  bw_input input;
  bw_outlines outlines;
  BW_TRY(bw_lazy_input(&input, &outlines, points, 1));
  return bincount(counts, &input, minlength, dim);
}

static bw_status int_bincount(bw_tensor *counts, const bw_input *input, int64_t low, int64_t high,
                              bw_dtype dtype, int dim) {
  const bw_tensor *x = input->x, *weights = input->weights;
  BW_REQUIRE(bw_is_integer(x->dtype), "x must have an integer dtype, got %s",
             bw_dtype_name(x->dtype));
  BW_REQUIRE(high >= low, "high must not be below low, got %s and %s", bw_show_integer(high).text,
             bw_show_integer(low).text);
  BW_TRY(bw_check_dtype(dtype));
  BW_REQUIRE(dtype == BW_INT32 || dtype == BW_INT64, "dtype must be int32 or int64, got %s",
             bw_dtype_name(dtype));
  BW_TRY(bw_check_counted(x, weights, dim));
  BW_TRY(bw_check_table("low and high", x, dim, (double)((uint64_t)high - (uint64_t)low)));

  if (weights) dtype = bw_counts_dtype(weights);
  /* Looking at the counts would wait for a GPU, so that is done only where one can be too large. */
  if (dtype != BW_INT32 || (dim == BW_ALL ? bw_numel(x) : x->shape[dim]) <= INT32_MAX)
    return bw_count_ids(counts, dtype, input, low, high - low, dim, NULL);
  BW_LOCAL(table);
  BW_TRY(bw_count_ids(&table, BW_INT64, input, low, high - low, dim, NULL));
  return bw_cast(counts, &table, dtype);
}

bw_status bw_int_bincount(bw_tensor *counts, const bw_tensor *x, int64_t low, int64_t high,
                          bw_dtype dtype, const bw_tensor *weights, int dim) {
  return int_bincount(counts, &(bw_input){x, weights, NULL}, low, high, dtype, dim);
}

bw_status bw_int_bincount_expr(bw_tensor *counts, const bw_lazy_points *points, int64_t low,
                               int64_t high, bw_dtype dtype, int dim) {
  bw_input input;
  bw_outlines outlines;
  BW_TRY(bw_lazy_input(&input, &outlines, points, 1));
  return int_bincount(counts, &input, low, high, dtype, dim);
}
