/* Running sums and products. CUB's would not repeat those of floats bit for bit. */
#include "cuda/launch.cuh"

namespace binwise {

constexpr int64_t PIECE = 32;

/* A thread takes one piece of a span of `length` elements. What comes before its piece is a scan of
 * the pieces' totals, found the same way. */
static bw_status scan_spans(const bw_tensor &to, bw_op op, const bw_tensor &from, int64_t length) {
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
      bw_wide total = pass == 1 && first > 0 ? ends[i - 1] : bw_identity(op, type);
      for (int64_t position = span + first; position < span + bw_min(first + PIECE, length);
           position++) {
        bw_wide value = read(from, position, type);
        total = op == BW_ADD ? bw_apply(BW_ADD, type, total, value)
                             : bw_apply(BW_MULTIPLY, type, total, value);
        if (pass == 1) write(to, position, type, total);
      }
      if (pass == 0) ends[i] = total;
    }));
    if (pass == 0) BW_TRY(scan_spans(totals, op, totals, pieces));
  }
  return BW_OK;
}

bw_status scan(const bw_tensor *out, bw_op op, const bw_tensor *x) {
  return scan_spans(bw_merged(out), op, bw_merged(x), x->shape[x->ndim - 1]);
}

} // namespace binwise
