/* The hand-written AVX2 kernels. */
#pragma once

#include "cpu/kernels.h"

void bw_avx2_regular_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots);
bool bw_avx2_id_slots(const bw_axis *axis, const void *x, int n, uint32_t *slots);
