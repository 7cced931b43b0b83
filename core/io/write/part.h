/* Cutting rows into parts, so that writing any number of them takes bounded memory. */
#pragma once

#include "io/arrow/exchange.h"

typedef struct {
  int64_t first, end;
  int64_t text_bytes; /* in all its fields */
} bw_part;

/* Takes the next rows from `first`: at least one, if any is left. Beyond that one, neither their
 * text nor `row_bytes` for each comes to more than `most_bytes`. It refuses a code that its
 * dictionary lacks. */
bw_status bw_cut_part(bw_part *part, const bw_export_column *columns, int count, int64_t first,
                      int64_t rows, int64_t row_bytes, int64_t most_bytes);

/* The text in a row of a part. That of a missing value is NULL. */
static inline bw_value bw_text_at(const bw_export_column *column, int64_t row) {
  int32_t code = ((const int32_t *)column->values)[row];
  bw_value value = {.text = NULL};
  if (code >= 0) bw_axis_category(&value, column->dictionary, code);
  return value;
}
