/* From the fields of rows to the values of their columns. */
#pragma once

#include "io/rows/buffer.h"
#include "io/rows/splitter.h"

typedef union {
  double real;
  int64_t integer; /* or a code */
} bw_slot;

/* The values of some rows, row by row. */
typedef struct {
  bw_buffer slots;
  bw_buffer missing; /* a bool for each slot, which is set only for integers */
  /* Threads only read the dictionaries, so new values wait here, with any long text beside them. */
  bw_buffer unknown, unknown_text;
} bw_values;

static inline void bw_empty_values(bw_values *values) {
  values->slots.size = values->missing.size = values->unknown.size = values->unknown_text.size = 0;
}

/* Whether the field is missing in a column of numbers or times, or with `is_text` in one of text.
 */
bool bw_is_missing(bw_field field, const bw_reading *reading, bool is_text);

/* Whether the field is written as an integer, and its float64 is another one. */
bool bw_was_rounded(double value, bw_field field, bw_number_style style);

/* Appends all the rows, or after a fault none of them; `problem` then has its column and text. With
 * `may_round`, a rounded integer is no fault in the columns that allow it. */
bw_fault bw_convert_rows(bw_values *values, const bw_field *fields, int count,
                         const bw_reading *reading, bool may_round, bw_problem *problem);
