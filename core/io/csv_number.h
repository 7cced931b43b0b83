/* One cell's text as a number, the same in any locale. */
#pragma once

#include <locale.h>
#include <stddef.h>

#include "io/csv_reader.h"

/* `text` ends in a NUL, or is NULL if it is empty. A missing value is NaN. */
bw_csv_fault bw_csv_number(double *value, char *text, size_t length, char decimal,
                           locale_t c_locale);
