#include "backend/backend.h"

#include "tensor/scalar.h"

bool bw_extremes_fit(const bw_extremes *found, bw_dtype from, bw_dtype to) {
  bw_scalar least = bw_scalar_of(from, found->least),
            greatest = bw_scalar_of(from, found->greatest);
  return !found->has_nan && bw_fits(&least, to) && bw_fits(&greatest, to);
}

bw_status bw_check_extremes_fit(const bw_extremes *found, bw_dtype from, bw_dtype to) {
  if (bw_extremes_fit(found, from, to)) return BW_OK;
  bw_scalar misfit = found->has_nan ? bw_real(NAN) : bw_scalar_of(from, found->least);
  if (bw_fits(&misfit, to)) misfit = bw_scalar_of(from, found->greatest);
  return BW_FAIL(BW_INVALID, "%s cannot hold the value %s", bw_dtype_name(to),
                 bw_show_scalar(&misfit).text);
}
