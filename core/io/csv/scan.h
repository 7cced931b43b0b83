/* Finding where many fields and rows end at once. It is far faster than libcsv, and stops before
 * anything that libcsv might read otherwise. */
#pragma once

#include "io/csv/csv.h"

enum { BW_CSV_BLOCK = 64, BW_CSV_WINDOW = 1 << 14 };

/* A window grows past its usual size only until a row ends, so both arrays have a known size. */
typedef struct {
  int32_t *ends;     /* the offset of each delimiter and line end; room for the layout's fields, a
                        window and two blocks */
  int32_t *row_ends; /* which of those are line ends; room for a window and two blocks */
  int32_t rows;      /* a carriage return and its line feed end a row each */
} bw_csv_index;

/* The text starts where a row does, and is padded. */
void bw_csv_scan(bw_csv_index *index, const char *text, int64_t length,
                 const bw_csv_layout *layout);
