/* The values of one Arrow array, by its format. */
#pragma once

#include "io/arrow/interface.h"
#include "io/rows/rows.h"

/* Says whether arrays of this schema can be read. */
bool bw_arrow_type(bw_column_type *type, const struct ArrowSchema *schema);

/* Sets `missing` where the array is null, and leaves the rest of it alone. */
void bw_mark_nulls(bool *missing, const struct ArrowArray *array, int64_t first, int64_t count);

/* Writes `count` values from `first`, as bw_take_columns does. Rows that `missing` already has are
 * not read. It adds the array's own nulls to those. */
bw_status bw_decode_array(void *values, bool *missing, const struct ArrowSchema *schema,
                          const struct ArrowArray *array, int64_t first, int64_t count,
                          bw_dictionary *dictionary);
