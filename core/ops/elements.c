/* Single values in and out of tensors. */
#include <math.h>

#include "ops/ops.h"

static bw_status locate(void **address, const bw_tensor *t, const int64_t *position) {
  int64_t offset = 0;
  for (int d = 0; d < t->ndim; d++) {
    BW_REQUIRE(position[d] >= 0 && position[d] < t->shape[d], "position %s is outside the shape %s",
               bw_show_shape(t->ndim, position).text, bw_show_shape(t->ndim, t->shape).text);
    offset += position[d] * t->strides[d];
  }
  *address = bw_address(t, offset);
  return BW_OK;
}

bw_status bw_get(bw_scalar *value, const bw_tensor *t, const int64_t *position) {
  void *address;
  BW_TRY(locate(&address, t, position));
  bw_wide staged;
  if (t->device != BW_CPU) {
    BW_TRY(bw_gpu.transfer(&staged, BW_CPU, address, t->device, (size_t)bw_size_of(t->dtype)));
    address = &staged;
  }
  *value = bw_scalar_of(t->dtype, bw_load(t->dtype, address, 0));
  return BW_OK;
}

bw_status bw_get_all(void *values, const bw_tensor *t) {
  int64_t count = bw_numel(t);
  if (count == 0) return BW_OK;
  BW_LOCAL(downloaded);
  if (t->device != BW_CPU) BW_TRY(bw_to_device(&downloaded, t, BW_CPU));
  bw_tensor all = bw_host_view(values, bw_widest(t->dtype), count);
  BW_TRY(bw_cpu_backend.convert(&all, t->device == BW_CPU ? t : &downloaded));
  double *reals = values;
  if (bw_is_float(t->dtype))
    for (int64_t i = 0; i < count; i++) reals[i] = bw_real(reals[i]).real;
  return BW_OK;
}

bw_status bw_store_scalar(void *element, bw_dtype dtype, const bw_scalar *value) {
  bool loses_fraction =
      bw_is_integer(dtype) && !value->is_integer && value->real != floor(value->real);
  BW_REQUIRE(!loses_fraction && bw_fits(value, dtype), "%s cannot hold the value %s",
             bw_dtype_name(dtype), bw_show_scalar(value).text);
  bw_store(dtype, element, 0, bw_type_of(value), bw_wide_of(value));
  return BW_OK;
}

bw_status bw_set(const bw_tensor *t, const int64_t *position, const bw_scalar *value) {
  void *address;
  BW_TRY(bw_check_writable(t));
  BW_TRY(locate(&address, t, position));
  bw_wide staged;
  BW_TRY(bw_store_scalar(t->device == BW_CPU ? address : &staged, t->dtype, value));
  if (t->device == BW_CPU) return BW_OK;
  return bw_gpu.transfer(address, t->device, &staged, BW_CPU, (size_t)bw_size_of(t->dtype));
}

bw_status bw_constant(bw_tensor *out, bw_scalar value, bw_dtype dtype, int device) {
  BW_LOCAL(constant);
  BW_TRY(bw_empty(&constant, 0, NULL, dtype, device));
  BW_TRY(bw_set(&constant, &(int64_t){0}, &value));
  return bw_give(out, &constant);
}

bw_status bw_fill(const bw_tensor *t, const bw_scalar *value) {
  BW_LOCAL(constant);
  BW_TRY(bw_constant(&constant, *value, t->dtype, t->device));
  return bw_copy(t, &constant);
}
