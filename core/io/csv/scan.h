/* Finding where many fields and rows end at once. It is far faster than libcsv, and stops before
 * anything that libcsv might read otherwise. */
#pragma once

#include "io/csv/csv.h"

enum { BW_CSV_BLOCK = 64, BW_CSV_WINDOW = 1 << 14 };

/* A window grows past its usual size only until a row ends, so both arrays have a known size. */
typedef struct {
  int32_t *delimiters; /* their offsets, and then INT32_MAX; room for the layout's fields, a window
                          and two blocks */
  int32_t *line_ends;  /* their offsets; room for a window and two blocks */
  int32_t delimiter_count;
  int32_t lines; /* a carriage return and its line feed end a line each */
  bool is_bare;  /* there are no quotes, and no field starts or ends with a blank */
} bw_csv_index;

/* The text starts where a row does, and is padded. */
void bw_csv_scan(bw_csv_index *index, const char *text, int64_t length,
                 const bw_csv_layout *layout);
