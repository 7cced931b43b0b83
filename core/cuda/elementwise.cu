/* Operations in which each element of the result stands alone, other than those that are programs.
 */
#include "cuda/cub.cuh"

namespace binwise {

bw_status convert_if_fits(bool *fits, const bw_tensor *out, const bw_tensor *x) {
  bw_extremes found;
  BW_TRY(extremes(&found, x));
  *fits = bw_extremes_fit(&found, x->dtype, out->dtype);
  return *fits ? convert(out, x) : BW_OK;
}

bw_status space(const bw_tensor *out, const bw_spacing *spacing) {
  bw_spacing own = *spacing;
  void *edges = out->data;
  bw_dtype dtype = out->dtype;
  return for_each(out->device, bw_numel(out),
                  [=] __device__(int64_t i) { bw_store_real(dtype, edges, i, bw_edge(&own, i)); });
}

bw_status gather(const bw_tensor *out, const bw_tensor *lines, int64_t stride,
                 const bw_tensor *index) {
  bw_tensor from = bw_merged(lines), positions = bw_merged(index);
  void *to = out->data;
  bw_dtype bits = bw_bits_dtype(out->dtype);
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) {
    int64_t offset = bw_offset_at(&from, i) + read(positions, i, BW_INT64).integer * stride;
    bw_store_integer(bits, to, i, bw_load_integer(bits, from.data, offset));
  });
}

bw_status compress(const bw_tensor *out, const bw_tensor *x, const bw_tensor *mask) {
  bw_tensor marks = bw_merged(mask);
  BW_LOCAL(packed);
  if (marks.ndim > 1) {
    int64_t length = bw_numel(mask);
    BW_TRY(bw_empty(&packed, 1, &length, BW_BOOL, mask->device));
    BW_TRY(convert(&packed, mask));
    marks = packed;
  }
  if (!x) return select_positions(static_cast<int64_t *>(out->data), &marks);

  scratch owner;
  int64_t *positions = nullptr;
  BW_TRY(owner.allocate(&positions, out->device, bw_numel(out)));
  BW_TRY(select_positions(positions, &marks));
  bw_tensor from = bw_merged(x);
  void *to = out->data;
  from.dtype = bw_bits_dtype(out->dtype);
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) {
    bw_store_integer(from.dtype, to, i, read(from, positions[i], from.dtype).integer);
  });
}

bw_status search(const bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x, bool right) {
  bw_tensor values = bw_merged(x);
  void *ranks = out->data;
  bw_dtype dtype = out->dtype;
  const auto *keys = static_cast<const bw_wide *>(sorted->data);
  int64_t key_count = sorted->shape[0];
  bw_dtype key_type = sorted->dtype;
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) {
    bw_wide value = read(values, i, values.dtype);
    bw_store_integer(dtype, ranks, i,
                     bw_rank(key_type, keys, key_count, values.dtype, value, right));
  });
}

} // namespace binwise
