#include "tensor/dtype.h"

#include <math.h>

#include "base/error.h"

static const struct {
  const char *name;
  int64_t least, greatest;
} dtypes[] = {
    [BW_BOOL] = {"bool", 0, 1},
    [BW_UINT8] = {"uint8", 0, UINT8_MAX},
    [BW_INT8] = {"int8", INT8_MIN, INT8_MAX},
    [BW_UINT16] = {"uint16", 0, UINT16_MAX},
    [BW_INT16] = {"int16", INT16_MIN, INT16_MAX},
    [BW_UINT32] = {"uint32", 0, UINT32_MAX},
    [BW_INT32] = {"int32", INT32_MIN, INT32_MAX},
    [BW_INT64] = {"int64", INT64_MIN, INT64_MAX},
    [BW_FLOAT16] = {.name = "float16"},
    [BW_BFLOAT16] = {.name = "bfloat16"},
    [BW_FLOAT32] = {.name = "float32"},
    [BW_FLOAT64] = {.name = "float64"},
};

bw_status bw_check_dtype(bw_dtype dtype) {
  BW_REQUIRE((unsigned)dtype <= BW_FLOAT64, "dtype must be a bw_dtype, got %d", (int)dtype);
  return BW_OK;
}

const char *bw_dtype_name(bw_dtype dtype) { return dtypes[dtype].name; }

static bool covers(bw_dtype outer, bw_dtype inner) {
  return dtypes[outer].least <= dtypes[inner].least &&
         dtypes[outer].greatest >= dtypes[inner].greatest;
}

bool bw_always_fits(bw_dtype from, bw_dtype to) {
  return !bw_is_integer(to) || (!bw_is_float(from) && covers(to, from));
}

bool bw_fits(const bw_scalar *value, bw_dtype dtype) {
  if (!bw_is_integer(dtype)) return true;
  if (!value->is_integer && !(value->real >= -0x1p63 && value->real < 0x1p63)) return false;
  int64_t whole = value->is_integer ? value->integer : (int64_t)value->real;
  return whole >= dtypes[dtype].least && whole <= dtypes[dtype].greatest;
}

/* The narrowest float dtype, at least as wide as `real`, that holds an integer dtype exactly. */
static bw_dtype promote_mixed(bw_dtype real, bw_dtype integer) {
  int64_t needed = 2 * bw_size_of(integer);
  if (bw_size_of(real) >= needed) return real;
  return needed == 4 ? BW_FLOAT32 : BW_FLOAT64;
}

bw_dtype bw_promote(bw_dtype a, bw_dtype b) {
  bw_dtype low = a < b ? a : b, high = a < b ? b : a;
  if (low == BW_FLOAT16 && high == BW_BFLOAT16) return BW_FLOAT32;
  if (bw_is_float(low)) return high;
  if (bw_is_float(high)) return promote_mixed(high, low);
  bw_dtype common = high;
  while (!covers(common, low) || !covers(common, high)) common++;
  return common;
}
