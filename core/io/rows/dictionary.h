/* What the reader needs of a dictionary, beyond rows.h. */
#pragma once

#include "axis/category_key.h"
#include "io/rows/rows.h"

/* So many keys at a time are enough to hide the wait for memory, and few enough for the stack. */
enum { BW_KEY_RUN = 256 };
enum { BW_UNKNOWN_CODE = -2 };

/* A key that has yet to be added gets BW_UNKNOWN_CODE, and the result is then false. Any number of
 * threads may ask at once. */
bool bw_dictionary_find(int32_t *codes, const bw_dictionary *dictionary,
                        const bw_category_key *keys, int count);

/* As bw_dictionary_add, for each key in turn. */
bw_status bw_dictionary_add_keys(int32_t *codes, bw_dictionary *dictionary,
                                 const bw_category_key *keys, int count);
