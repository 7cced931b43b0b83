/* Running sums. CUB's would not repeat those of floats bit for bit. */
#include "cuda/launch.cuh"

namespace binwise {

constexpr int64_t PIECE = 32;

/* Sums along each span of `length` elements. A thread takes one piece of a span; what comes before
 * its piece is a running sum of the pieces' totals, found the same way. */
static bw_status scan(const bw_tensor &to, const bw_tensor &from, int64_t length) {
  bw_dtype type = bw_widest(from.dtype);
  int64_t pieces = bw_divide_up(length, PIECE), all_pieces = bw_numel(&from) / length * pieces;
  BW_LOCAL(totals);
  bw_wide *ends = nullptr;
  if (pieces > 1) {
    BW_TRY(bw_empty(&totals, 1, &all_pieces, type, from.device));
    ends = static_cast<bw_wide *>(totals.data);
  }
  for (int pass = pieces > 1 ? 0 : 1; pass < 2; pass++) {
    BW_TRY(for_each(from.device, all_pieces, [=] __device__(int64_t i) {
      int64_t span = i / pieces * length, first = i % pieces * PIECE;
      bw_wide total = pass == 1 && first > 0 ? ends[i - 1] : bw_wide{0};
      for (int64_t position = span + first; position < span + bw_min(first + PIECE, length);
           position++) {
        total = bw_apply(BW_ADD, type, total, read(from, position, type));
        if (pass == 1) write(to, position, type, total);
      }
      if (pass == 0) ends[i] = total;
    }));
    if (pass == 0) BW_TRY(scan(totals, totals, pieces));
  }
  return BW_OK;
}

bw_status cumsum(const bw_tensor *out, const bw_tensor *x) {
  return scan(bw_merged(out), bw_merged(x), x->shape[x->ndim - 1]);
}

} // namespace binwise
