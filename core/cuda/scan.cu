/* Running sums, and the selection of elements that is built on them. */
#include "cuda/runtime.cuh"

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

bw_status compress(const bw_tensor *out, const bw_tensor *x, const bw_tensor *mask) {
  int64_t length = bw_numel(mask);
  bw_tensor from = bw_merged(x ? x : mask), marks = bw_merged(mask);
  BW_LOCAL(running);
  BW_TRY(bw_empty(&running, 1, &length, BW_INT64, mask->device));
  BW_TRY(scan(running, marks, length));
  const auto *kept = static_cast<const int64_t *>(running.data);
  void *to = out->data;
  bw_dtype bits = from.dtype = bw_bits_dtype(out->dtype);
  bool as_offsets = !x;
  return for_each(mask->device, length, [=] __device__(int64_t i) {
    if (read(marks, i, BW_BOOL).integer)
      bw_store_integer(bits, to, kept[i] - 1, as_offsets ? i : read(from, i, bits).integer);
  });
}

} // namespace binwise
