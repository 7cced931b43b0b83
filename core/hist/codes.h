/* Filling a category axis with codes, which are the numbers of the bins of another: a dictionary.
 */
#pragma once

#include "hist/hist.h"

/* Stands in for the category axis during one fill. The holder frees `slots` with bw_free. */
typedef struct {
  bw_axis axis;
  int64_t codes;
  uint32_t *slots; /* of each code */
} bw_coded_axis;

/* Checks the codes, grows the axis by the categories that occur, and makes its stand-in. */
bw_status bw_decode_axis(bw_coded_axis *coded, const bw_axis **axis, const bw_tensor *codes,
                         const bw_axis *dictionary);
