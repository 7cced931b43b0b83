/* The reference kernels: the plain loops, compiled for any CPU. */
#include "cpu/loops/all.h"

void bw_fill_portable_kernels(bw_kernels *kernels) {
  *kernels = plain_loops;
  kernels->name = "scalar";
}
