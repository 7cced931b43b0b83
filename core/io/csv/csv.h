/* CSV and its kin, as a splitter for io/rows/. */
#pragma once

#include "io/rows/rows.h"

#pragma GCC visibility push(default)

typedef enum {
  BW_CSV_QUOTES,       /* a quoted field may hold delimiters and line ends */
  BW_CSV_PLAIN_QUOTES, /* it holds neither, so a quote that has no partner in its field is text */
  BW_CSV_NO_QUOTES,
} bw_csv_quoting;

typedef struct {
  char delimiter;
  bool joins_blanks; /* the delimiter is a space, and stands for any run of blanks */
  bw_csv_quoting quoting;
  int32_t least_fields, fields; /* in a row; any further ones must be empty */
  bool has_tail;                /* unless they are further words of the last field */
  bool avoids_scan;             /* for specs: libcsv reads every row */
} bw_csv_layout;

/* Its layout is a bw_csv_layout. */
const void *bw_csv_splitter(void);

/* Writes the fields of the text's first row, each followed by a NUL, and returns their bytes: at
 * most length + 1, and none if the row is blank. It does not use the layout's counts. */
int64_t bw_csv_split(bw_piece_result *result, char *fields, const char *text, int64_t length,
                     bool is_last, const bw_csv_layout *layout);

#pragma GCC visibility pop
