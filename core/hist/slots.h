/* The slots of values on a GPU, for the axes that have only an `index`, which a GPU cannot call.
 * They come as floats, with NaN for the last slot, for an integer axis from 1 to count. */
#pragma once

#include "hist/codes.h"

/* x is not empty. */
bw_status bw_slots_of_values(bw_tensor *slots, const bw_axis *axis, const bw_tensor *x);
/* The same for a bw_coded_axis, and codes that have been checked. */
bw_status bw_slots_of_codes(bw_tensor *slots, const bw_axis *axis, const bw_tensor *codes);
/* The slot of each code from -1, on a device. */
bw_status bw_table_of_slots(bw_tensor *table, const bw_coded_axis *coded, int device);
