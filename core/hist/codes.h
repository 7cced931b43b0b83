/* Filling a category axis with codes, which are the numbers of the bins of another: a dictionary.
 */
#pragma once

#include "hist/hist.h"

/* Stands in for the category axis during one fill. The holder frees `slots` with bw_free. */
typedef struct {
  bw_axis axis;
  const bw_axis *categories; /* which it stands in for */
  int64_t codes;
  uint32_t *slots; /* of each code */
} bw_coded_axis;

/* Makes the stand-in of an axis as it is, and says whether some code could make that grow. */
bw_status bw_code_axis(bw_coded_axis *coded, bool *could_grow, const bw_axis *axis,
                       const bw_axis *dictionary);
/* Checks the codes, grows the axis by the categories that occur, and makes its stand-in. */
bw_status bw_decode_axis(bw_coded_axis *coded, const bw_axis **axis, const bw_tensor *codes,
                         const bw_axis *dictionary);
