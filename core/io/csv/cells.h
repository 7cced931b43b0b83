/* From the cells of a row to the values of its columns. */
#pragma once

#include "io/csv/row.h"

/* Threads only read the dictionaries. A value that is not in one yet goes to `unknown`, and its
 * code is left for bw_csv_add_unknown. After a fault, `problem` has the column and the text. */
bw_csv_fault bw_csv_convert_row(double *values, const bw_csv_row *row, const bw_csv_format *format,
                                bw_csv_buffer *unknown, bw_csv_problem *problem,
                                bw_csv_problem *first_rounded);

/* Adds the unknown values of these rows to the dictionaries, in order, and writes their codes. */
bw_csv_fault bw_csv_add_unknown(double *values, int64_t rows, const bw_csv_format *format,
                                const bw_csv_buffer *unknown);

/* Decides the columns that this row can, and says whether any is left. */
bool bw_csv_decide_by_row(const bw_csv_row *row, const bw_csv_format *format);
