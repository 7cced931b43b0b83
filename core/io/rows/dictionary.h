/* What the reader needs of a dictionary, beyond rows.h. */
#pragma once

#include "io/rows/rows.h"

/* The value's code, or -1 if it has yet to be added. Any number of threads may ask at once. */
int64_t bw_dictionary_find(const bw_dictionary *dictionary, const bw_value *value);
