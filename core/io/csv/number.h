/* A cell's text as a number, the same in any locale. The text has no blanks around it. */
#pragma once

#include "io/csv/reader.h"

#ifdef __cplusplus
extern "C" {
#endif

/* "nan" is not a number here. */
bw_csv_fault bw_csv_number(double *value, const char *text, size_t length, char decimal);

/* It may also be written as 5.0 or 1e3. */
bw_csv_fault bw_csv_integer(int64_t *value, const char *text, size_t length, char decimal);

#ifdef __cplusplus
}
#endif
