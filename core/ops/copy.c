/* Copies: between dtypes, layouts and devices. */
#include "ops/ops.h"

static bw_status convert_into(const bw_tensor *t, const bw_tensor *source) {
  return bw_numel(t) == 0 ? BW_OK : bw_backend_of(t)->convert(t, source);
}

bw_status bw_convert(bw_tensor *out, const bw_tensor *t, bw_dtype dtype) {
  BW_LOCAL(copy);
  BW_TRY(bw_empty(&copy, t->ndim, t->shape, dtype, t->device));
  BW_TRY(convert_into(&copy, t));
  return bw_give(out, &copy);
}

bw_status bw_as_contiguous(bw_tensor *out, const bw_tensor *t, bw_dtype dtype) {
  if (t->dtype != dtype || !bw_is_contiguous(t)) return bw_convert(out, t, dtype);
  bw_share(out, t);
  return BW_OK;
}

bw_status bw_as_truths(bw_tensor *out, const bw_tensor *t) {
  if (t->dtype != BW_BOOL) return bw_convert(out, t, BW_BOOL);
  bw_share(out, t);
  return BW_OK;
}

bw_status bw_contiguous(bw_tensor *out, const bw_tensor *t) {
  return bw_as_contiguous(out, t, t->dtype);
}

static bw_status check_fits(const bw_tensor *t, bw_dtype dtype) {
  if (bw_always_fits(t->dtype, dtype) || bw_numel(t) == 0) return BW_OK;
  bw_extremes found;
  BW_TRY(bw_find_extremes(&found, t));
  return bw_check_extremes_fit(&found, t->dtype, dtype);
}

bw_status bw_cast(bw_tensor *out, const bw_tensor *t, bw_dtype dtype) {
  BW_TRY(bw_check_dtype(dtype));
  if (bw_always_fits(t->dtype, dtype) || bw_numel(t) == 0) return bw_convert(out, t, dtype);
  BW_LOCAL(copy);
  bool fits;
  BW_TRY(bw_empty(&copy, t->ndim, t->shape, dtype, t->device));
  BW_TRY(bw_backend_of(t)->convert_if_fits(&fits, &copy, t));
  if (!fits) BW_TRY(check_fits(t, dtype)); /* which names the value */
  return bw_give(out, &copy);
}

bw_status bw_prepare_source(bw_tensor *out, const bw_tensor *source, const bw_tensor *t) {
  if (source->dtype != t->dtype || bw_may_overlap(source, t)) return bw_cast(out, source, t->dtype);
  bw_share(out, source);
  return BW_OK;
}

bw_status bw_copy(const bw_tensor *t, const bw_tensor *source) {
  BW_TRY(bw_check_writable(t));
  BW_TRY(bw_check_device("src", source, t->device));
  bw_tensor expanded = *source;
  BW_TRY(bw_broadcast_to(&expanded, "src", t->ndim, t->shape));
  BW_TRY(check_fits(source, t->dtype));
  BW_LOCAL(snapshot);
  if (bw_may_overlap(t, source)) {
    BW_TRY(bw_convert(&snapshot, &expanded, t->dtype));
    expanded = snapshot;
  }
  return convert_into(t, &expanded);
}

bw_status bw_to_device(bw_tensor *out, const bw_tensor *t, int device) {
  if (t->device == device) {
    bw_share(out, t);
    return BW_OK;
  }
  BW_LOCAL(moved);
  BW_LOCAL(packed);
  BW_TRY(bw_empty(&moved, t->ndim, t->shape, t->dtype, device));
  BW_TRY(bw_contiguous(&packed, t));
  size_t bytes = (size_t)(bw_numel(t) * bw_size_of(t->dtype));
  if (bytes > 0) BW_TRY(bw_gpu.transfer(moved.data, device, packed.data, t->device, bytes));
  return bw_give(out, &moved);
}
