/* Folding lines of any layout, in rounds: each thread folds a share of one line, and the next round
 * folds those partial results. The shares depend only on the shape, so a sum repeats bit for bit.
 *
 * A Fold has a type `partial`, and empty(), join(a, b) and element(offset, position), for the
 * element at that offset in memory and that position in its line. */
#pragma once

#include "cuda/launch.cuh"

namespace binwise {

template <typename Fold, typename Finish> struct fold_round {
  using partial = typename Fold::partial;
  Fold fold;
  Finish finish;
  bw_tensor starts, first_line;
  const partial *earlier; /* [lines][length], after the first round */
  partial *later;         /* [lines][shares], before the last */
  int64_t lines, length, shares;
  bool lines_are_adjacent; /* in memory, so that neighbouring threads should take those */

  __device__ void operator()(int64_t i) const {
    int64_t line = lines_are_adjacent ? i % lines : i / shares;
    int64_t share = lines_are_adjacent ? i / lines : i % shares;
    int64_t start = bw_offset_at(&starts, line);
    partial total = fold.empty();
#pragma unroll 1
    for (int64_t position = share; position < length; position += shares)
      total = fold.join(
          total, earlier ? earlier[line * length + position]
                         : fold.element(start + bw_offset_at(&first_line, position), position));
    if (shares == 1)
      finish(line, total);
    else
      later[line * shares + share] = total;
  }
};

template <typename Round> bw_status run_rounds(int device, Round round) {
  constexpr int64_t MOST_PARTIALS = 1 << 18, LEAST_SHARE = 32;
  round.shares = bw_clamp(round.length / LEAST_SHARE, 1, bw_max(1, MOST_PARTIALS / round.lines));
  scratch partials;
  if (round.shares > 1) BW_TRY(partials.allocate(&round.later, device, round.lines * round.shares));
  BW_TRY(for_each(device, round.lines * round.shares, round));
  if (round.shares == 1) return BW_OK;
  round.earlier = round.later;
  round.length = round.shares;
  round.lines_are_adjacent = false;
  return run_rounds(device, round);
}

/* Folds x's dimensions after the first `kept`, and calls finish(line, partial) on the device. */
template <typename Fold, typename Finish>
bw_status fold_lines(const bw_tensor *x, int kept, const Fold &fold, const Finish &finish) {
  bw_tensor starts = {}, line = {};
  bw_merge_dims(&starts, x, 0, kept);
  bw_merge_dims(&line, x, kept, x->ndim);
  return run_rounds(x->device,
                    fold_round<Fold, Finish>{fold, finish, starts, line, nullptr, nullptr,
                                             bw_numel(&starts), bw_numel(&line), 0,
                                             bw_inner_step(&starts) < bw_inner_step(&line)});
}

template <typename Partial> struct keep_in {
  Partial *out;

  __device__ void operator()(int64_t, const Partial &total) const { *out = total; }
};

/* find(result) leaves the result in device memory, which starts as zeros if that `is_cleared`. */
template <typename Result, typename Find>
bw_status find_for_host(Result *found, int device, bool is_cleared, const Find &find) {
  scratch owner;
  Result *result = nullptr;
  BW_TRY(owner.allocate(&result, device, 1, is_cleared));
  BW_TRY(find(result));
  return bw_gpu.transfer(found, BW_CPU, result, device, sizeof *found);
}

template <typename Fold>
bw_status fold_for_host(typename Fold::partial *found, const bw_tensor *x, const Fold &fold) {
  using partial = typename Fold::partial;
  return find_for_host(found, x->device, false, [&](partial *total) {
    return fold_lines(x, 0, fold, keep_in<partial>{total});
  });
}

} // namespace binwise
