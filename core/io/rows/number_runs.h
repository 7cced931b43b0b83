/* Many short numbers of one column at a time. */
#pragma once

#include "io/rows/convert.h"

enum { BW_LONGEST_SHORT_NUMBER = 9 }; /* with its sign */

/* Converts every `width`th field from `at`, for as long as bw_parse_short_number would. Returns
 * where it stopped. */
size_t bw_convert_short_numbers(bw_slot *slots, const bw_field *fields, size_t at, size_t end,
                                size_t width, char decimal);
