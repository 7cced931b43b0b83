/* Keeping the values that a mask chooses. */
#pragma once

#include "cpu/kernels.h"

static int mask_bits(uint8_t *bits, const uint8_t *mask, int n) {
  int chosen = 0;
  for (int first = 0; first < n; first += 8) {
    unsigned byte = 0;
    for (int i = first; i < first + 8 && i < n; i++) {
      byte |= (unsigned)(mask[i] != 0) << i % 8;
      chosen += mask[i] != 0;
    }
    bits[first / 8] = (uint8_t)byte;
  }
  return chosen;
}

/* Every value is written and only the chosen ones are kept, so nothing branches on the mask. */
BW_INLINE void pack_as(bw_dtype dtype, void *out, const void *x, const uint8_t *bits, int n) {
  for (int i = 0, kept = 0; i < n; i++) {
    bw_store_integer(dtype, out, kept, bw_load_integer(dtype, x, i));
    kept += bits[i / 8] >> i % 8 & 1;
  }
}

static void pack(int64_t size, void *out, const void *x, const uint8_t *bits, int n,
                 bw_prefetch_queue *queue) {
  switch (size) {
  case 1: pack_as(BW_UINT8, out, x, bits, n); break;
  case 2: pack_as(BW_UINT16, out, x, bits, n); break;
  case 4: pack_as(BW_UINT32, out, x, bits, n); break;
  default: pack_as(BW_INT64, out, x, bits, n);
  }
}
