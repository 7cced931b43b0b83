/* Reductions, in rounds: each thread folds a share of one line, and the next round folds those
 * partial results. The shares depend only on the shape, so a sum repeats bit for bit. */
#include "cuda/runtime.cuh"

namespace binwise {
namespace {

constexpr int64_t MOST_PARTIALS = 1 << 18, LEAST_SHARE = 32;

/* A Fold has a type `partial`, and empty(), element(line, position), join(a, b) and
 * finish(line, partial). */
template <typename Fold> struct fold_round {
  using partial = typename Fold::partial;
  Fold fold;
  const partial *earlier; /* [lines][length], after the first round */
  partial *later;         /* [lines][shares], before the last */
  int64_t lines, length, shares;
  bool lines_are_adjacent; /* in memory, so that neighbouring threads should take those */

  __device__ void operator()(int64_t i) const {
    int64_t line = lines_are_adjacent ? i % lines : i / shares;
    int64_t share = lines_are_adjacent ? i / lines : i % shares;
    partial total = fold.empty();
    for (int64_t position = share; position < length; position += shares)
      total = fold.join(total,
                        earlier ? earlier[line * length + position] : fold.element(line, position));
    if (shares == 1)
      fold.finish(line, total);
    else
      later[line * shares + share] = total;
  }
};

template <typename Fold> bw_status run_rounds(int device, fold_round<Fold> round) {
  round.shares = bw_clamp(round.length / LEAST_SHARE, 1, bw_max(1, MOST_PARTIALS / round.lines));
  scratch partials;
  if (round.shares > 1) BW_TRY(partials.allocate(&round.later, device, round.lines * round.shares));
  BW_TRY(for_each(device, round.lines * round.shares, round));
  if (round.shares == 1) return BW_OK;
  return run_rounds<Fold>(device,
                          {round.fold, round.later, nullptr, round.lines, round.shares, 0, false});
}

struct reduction_fold {
  using partial = bw_partial;
  bw_tensor starts, first_line;
  void *out;
  bw_dtype out_dtype, type;
  bw_reduction reduction;

  __device__ partial empty() const { return bw_empty_partial(reduction, type); }
  __device__ partial element(int64_t line, int64_t position) const {
    int64_t offset = bw_offset_at(&starts, line) + bw_offset_at(&first_line, position);
    return {bw_load_as(type, starts.dtype, starts.data, offset), position};
  }
  __device__ partial join(partial a, partial b) const { return bw_join(reduction, type, a, b); }
  __device__ void finish(int64_t line, partial total) const {
    if (bw_finds_position(reduction))
      bw_store_integer(out_dtype, out, line, total.position);
    else
      bw_store(out_dtype, out, line, type, total.value);
  }
};

struct extremes_fold {
  using partial = bw_extremes;
  bw_tensor x;
  bw_extremes *out;

  __device__ partial empty() const { return bw_no_extremes(x.dtype); }
  __device__ partial element(int64_t, int64_t position) const {
    return bw_extremes_of(x.dtype, read(x, position, x.dtype));
  }
  __device__ partial join(partial a, partial b) const {
    bw_widen_extremes(&a, x.dtype, b);
    return a;
  }
  __device__ void finish(int64_t, partial total) const { *out = total; }
};

} // namespace

bw_status reduce(const bw_tensor *out, bw_reduction reduction, bw_dtype type, const bw_tensor *x) {
  reduction_fold fold = {{}, {}, out->data, out->dtype, type, reduction};
  bw_merge_dims(&fold.starts, x, 0, out->ndim);
  bw_merge_dims(&fold.first_line, x, out->ndim, x->ndim);
  bool adjacent = bw_inner_step(&fold.starts) < bw_inner_step(&fold.first_line);
  return run_rounds<reduction_fold>(
      x->device, {fold, nullptr, nullptr, bw_numel(out), bw_numel(&fold.first_line), 0, adjacent});
}

bw_status extremes(bw_extremes *found, const bw_tensor *x) {
  extremes_fold fold = {bw_merged(x), nullptr};
  scratch result;
  BW_TRY(result.allocate(&fold.out, x->device, 1, true));
  BW_TRY(run_rounds<extremes_fold>(x->device, {fold, nullptr, nullptr, 1, bw_numel(x), 0, false}));
  return bw_gpu.transfer(found, BW_CPU, fold.out, x->device, sizeof *found);
}

} // namespace binwise
