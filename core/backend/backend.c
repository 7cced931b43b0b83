#include "backend/backend.h"

#include "tensor/scalar.h"

bool bw_extremes_fit(const bw_extremes *found, bw_dtype from, bw_dtype to) {
  bw_scalar least = bw_scalar_of(from, found->least),
            greatest = bw_scalar_of(from, found->greatest);
  return !found->has_nan && bw_fits(&least, to) && bw_fits(&greatest, to);
}
