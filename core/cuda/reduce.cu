/* Reductions. The sum and the extremes of a whole tensor have kernels of their own, and fold_lines
 * does the rest. */
#include "cuda/cub.cuh"
#include "cuda/extremes.cuh"
#include "cuda/fold_lines.cuh"

namespace binwise {
namespace {

struct reduction_fold {
  using partial = bw_partial;
  const void *data;
  bw_dtype dtype, type;
  bw_reduction reduction;

  __device__ partial empty() const { return bw_empty_partial(reduction, type); }
  __device__ partial element(int64_t offset, int64_t position) const {
    return {bw_load_as(type, dtype, data, offset), {bw_adds(reduction) ? 0 : position}};
  }
  __device__ partial join(partial a, partial b) const { return bw_join(reduction, type, a, b); }
};

struct extremes_fold {
  using partial = extreme_words;
  const void *data;
  bw_dtype dtype;

  __device__ partial words_of(bw_extremes found) const {
    return {~ordered_word(dtype, found.least), ordered_word(dtype, found.greatest), found.has_nan};
  }
  __device__ partial empty() const { return words_of(bw_no_extremes(dtype)); }
  __device__ partial element(int64_t offset, int64_t) const {
    bw_extremes one = bw_no_extremes(dtype);
    bw_widen_extremes(&one, dtype, bw_extremes_of(dtype, bw_load(dtype, data, offset)));
    return words_of(one);
  }
  __device__ partial join(partial a, partial b) const {
    return {max(a.not_least, b.not_least), max(a.greatest, b.greatest), a.has_nan | b.has_nan};
  }
};

struct survey_fold {
  using partial = bw_survey;
  const void *data;
  bw_dtype dtype;
  double zero;

  __device__ partial empty() const { return bw_empty_survey(); }
  __device__ partial element(int64_t offset, int64_t) const {
    double x = bw_load_real(dtype, data, offset);
    partial one = empty();
    bw_summarize(&one.summary, x, 1);
    if (isfinite(x)) one.least_finite = one.greatest_finite = x;
    if (x < -zero) one.greatest_negative = x;
    if (x > zero) one.least_positive = x;
    one.least_size = bw_lesser(fabs(x), one.least_size);
    return one;
  }
  __device__ partial join(partial a, partial b) const {
    bw_join_surveys(&a, &b);
    return a;
  }
};

struct summary_fold {
  using partial = bw_summary;
  const void *data;
  bw_dtype dtype;
  bw_tensor weights;

  __device__ partial empty() const { return bw_empty_summary(); }
  __device__ partial element(int64_t offset, int64_t position) const {
    partial one = empty();
    bw_summarize(&one, bw_load_real(dtype, data, offset), read(weights, position, BW_FLOAT64).real);
    return one;
  }
  __device__ partial join(partial a, partial b) const {
    bw_join_summaries(&a, b);
    return a;
  }
};

struct store_reduction {
  void *out;
  bw_dtype dtype, type;
  bw_reduction reduction;
  int64_t length;

  __device__ void operator()(int64_t line, const bw_partial &total) const {
    bw_store_reduction(dtype, out, line, reduction, type, total, length);
  }
};

bw_status store_sum(const store_reduction &store, const bw_tensor *x) {
  scratch owner;
  both_sums *sums = nullptr;
  BW_TRY(owner.allocate(&sums, x->device, 1));
  BW_TRY(find_sum(sums, x, store.type));
  return for_each(x->device, 1, [=] __device__(int64_t) { store(0, sums->in(store.type)); });
}

/* `found` has been cleared. */
bw_status find_any_extremes(extreme_words *found, const bw_tensor *x) {
  bw_tensor in_order = *x;
  bw_follow_memory(&in_order);
  bw_tensor merged = bw_merged(&in_order);
  if (merged.ndim == 1 && merged.strides[0] == 1) return find_extremes(found, &merged);
  return fold_lines(&merged, 0, extremes_fold{merged.data, x->dtype},
                    keep_in<extreme_words>{found});
}

bw_status store_extreme(const store_reduction &store, const bw_tensor *x, bool is_least) {
  scratch owner;
  extreme_words *words = nullptr;
  BW_TRY(owner.allocate(&words, x->device, 1, true));
  BW_TRY(find_any_extremes(words, x));
  bw_dtype dtype = x->dtype;
  return for_each(x->device, 1, [=] __device__(int64_t) {
    bw_extremes found = words->as_values(dtype);
    if (found.has_nan) found.least.real = found.greatest.real = NAN;
    store(0, {is_least ? found.least : found.greatest, {0}});
  });
}

} // namespace

bw_status reduce(const bw_tensor *out, bw_reduction reduction, bw_dtype type, const bw_tensor *x) {
  store_reduction store = {out->data, out->dtype, type, reduction, bw_numel(x) / bw_numel(out)};
  bw_tensor merged = bw_merged(x);
  if (bw_numel(out) > 1 || merged.ndim > 1 || bw_finds_position(reduction))
    return fold_lines(x, out->ndim, reduction_fold{x->data, x->dtype, type, reduction}, store);
  return bw_adds(reduction) ? store_sum(store, &merged)
                            : store_extreme(store, &merged, reduction == BW_MIN);
}

bw_status add_up(bw_partial *total, bw_dtype type, const bw_tensor *x) {
  both_sums sums;
  BW_TRY(find_for_host(&sums, x->device, false,
                       [&](both_sums *result) { return find_sum(result, x, type); }));
  *total = sums.in(type);
  return BW_OK;
}

bw_status extremes(bw_extremes *found, const bw_tensor *x) {
  extreme_words words;
  BW_TRY(find_for_host(&words, x->device, true,
                       [&](extreme_words *result) { return find_any_extremes(result, x); }));
  *found = words.as_values(x->dtype);
  return BW_OK;
}

bw_status survey(bw_survey *found, const bw_tensor *x, double zero) {
  return fold_for_host(found, x, survey_fold{x->data, x->dtype, zero});
}

bw_status summarize(bw_summary *summary, const bw_tensor *x, const bw_tensor *weights) {
  return fold_for_host(summary, x, summary_fold{x->data, x->dtype, bw_merged(weights)});
}

} // namespace binwise
