/* The functions of tensor/operations.h from the C library, for the few values that SLEEF gets
 * wrong. These use long double, because the library's results for double depend on the CPU. */
#include "cpu/kernels.h"

static long double in_long_double(bw_op op, long double a, long double b) {
  /* musl loses the sign of a power that overflows. */
  if (op == BW_POWER && a < 0 && fabsl(fmodl(b, 2)) == 1) return -powl(-a, b);
#define CASE(op, name, operand_count, ...)                                                         \
  case op: return name##l BW_OPERANDS_##operand_count(a, b);
  switch (op) {
    BW_FUNCTIONS(CASE)
  default: return NAN;
  }
}

void bw_apply_by_libm(bw_op op, bw_dtype type, void *out, const void *a, const void *b, int i) {
  double x = bw_load_real(type, a, i), y = bw_load_real(type, b, i);
  bw_store_real(type, out, i, op == BW_POWER && y == 2 ? x * x : (double)in_long_double(op, x, y));
}
