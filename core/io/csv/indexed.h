/* The fields of many rows, from the scan's index. */
#pragma once

#include "io/csv/scan.h"
#include "io/rows/buffer.h"
#include "io/rows/splitter.h"

/* Where a row starts: in the text, and among the line ends and the delimiters of an index. */
typedef struct {
  int32_t start, line, delimiter;
} bw_csv_cursor;

/* Zeros make one with no rows, and its owner frees the index's arrays and `unquoted`. */
typedef struct {
  const char *text; /* where the offsets count from */
  int64_t length;
  bw_csv_index index;
  bw_csv_cursor cursor;
  bw_buffer unquoted; /* the fields of the last rows that had doubled quotes */
} bw_csv_indexed;

/* Both of these take rows from the cursor on, for as long as they are sure of them, and return how
 * many. The first is the faster, but needs a bare index and rows with just the layout's fields. */
int bw_csv_take_bare_rows(const bw_rows *rows, bw_csv_indexed *indexed, const bw_reading *reading);
/* If it takes none, the row is for libcsv, and the cursor passes over it. */
int bw_csv_take_any_rows(const bw_rows *rows, bw_csv_indexed *indexed, const bw_reading *reading);

/* Whether the column takes in any further words of its row. */
static inline bool bw_csv_is_tail(const bw_column *column, const bw_csv_layout *layout) {
  return layout->has_tail && column->field == layout->fields - 1 && column->type == BW_TEXTS;
}
