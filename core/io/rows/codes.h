/* From the fields of a column that has a dictionary to their codes. Threads only read the
 * dictionaries, so new values wait until one thread adds them. */
#pragma once

#include "io/rows/block.h"

/* The block's slots follow those of `values`, where any new values are left. */
bw_fault bw_convert_to_codes(const bw_row_block *rows, size_t column, bw_values *values);

/* Adds the new values to the dictionaries, in order, and writes their codes. */
bw_status bw_add_unknown(bw_values *values, const bw_reading *reading);
