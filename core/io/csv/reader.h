/* Columns from CSV text. A library of its own, called from lua/binwise/io/csv/. The caller owns
 * every struct here, and nothing is kept between calls. */
#pragma once

#include "binwise.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Dictionaries ---- */

/* The distinct values of a column. A value's code is its bin on the axis. */
typedef struct {
  const bw_axis *axis;
  int64_t most_values, most_bytes, bytes;
  bool is_full; /* it has turned a value away */
} bw_dictionary;

/* NULL if memory ran out. */
bw_dictionary *bw_dictionary_new(int64_t most_values, int64_t most_bytes);
void bw_dictionary_free(bw_dictionary *dictionary);
/* Adds the value if it is new. One that is turned away gets the code after the last. */
bw_status bw_dictionary_add(int64_t *code, bw_dictionary *dictionary, const bw_value *value);

/* ---- What to read ---- */

/* Each cell becomes eight bytes: an int64 for BW_CSV_INT64, and otherwise a float64 that is NaN
 * where the cell is missing. For the two kinds of category that float64 is a code. */
typedef enum {
  BW_CSV_NUMBER,
  BW_CSV_INT64,
  BW_CSV_TIME,
  BW_CSV_TEXT_CATEGORY,
  BW_CSV_INTEGER_CATEGORY,
} bw_csv_type;

/* Of dates such as 01/02/2015. */
typedef enum { BW_CSV_UNKNOWN_ORDER, BW_CSV_DAY_FIRST, BW_CSV_MONTH_FIRST } bw_csv_date_order;

typedef struct {
  int32_t cell; /* counted from 0 */
  bw_csv_type type;
  bool is_undecided; /* see bw_csv_decide */
  bw_csv_date_order date_order;
  bw_dictionary *dictionary;
} bw_csv_column;

typedef struct {
  char delimiter, decimal;
  bool joins_blanks;          /* the delimiter is a space, and stands for any run of blanks */
  int32_t least_cells, cells; /* in a row; any further cells must be empty */
  bool has_tail;              /* unless they are further words of the last cell */
  bool skips_bad_rows;
  bool avoids_scan;        /* for specs: libcsv reads every row */
  const char *time_format; /* strptime's, or NULL */
  const bw_value *missing; /* beyond the usual words: text, with its number or NaN */
  int32_t missing_count;
  bw_csv_column *columns;
  int32_t column_count;
} bw_csv_format;

/* ---- What comes of it ---- */

typedef enum {
  BW_CSV_FINE,
  BW_CSV_NOT_A_NUMBER,
  BW_CSV_OUT_OF_RANGE,
  BW_CSV_NOT_AN_INTEGER,
  BW_CSV_MISSING_INTEGER,
  BW_CSV_NOT_A_TIME,
  BW_CSV_WRONG_CELL_COUNT,
  BW_CSV_STRAY_QUOTE,
  BW_CSV_OPEN_QUOTE,
  BW_CSV_FIELD_TOO_LONG,
  BW_CSV_AMBIGUOUS_DATE, /* this and the next are not the row's fault, so it is never skipped */
  BW_CSV_OUT_OF_MEMORY,
  BW_CSV_ROUNDED_INTEGER, /* only ever noted */
} bw_csv_fault;

typedef struct {
  bw_csv_fault fault;
  int64_t line;   /* how many lines of the text come before its row */
  int32_t column; /* of the format's, from 0 */
  int64_t cells;  /* that the row has */
  char text[64];
} bw_csv_problem;

typedef struct {
  int64_t bytes, lines; /* dealt with; the rest of the text begins a row that does not end in it */
  int64_t rows, skipped_rows;
  bw_csv_problem problem; /* that stopped it */
  bw_csv_problem first_skipped, first_rounded;
} bw_csv_result;

/* ---- Reading. The text starts where a row does, and `is_last` if it ends the file. ---- */

/* Writes the first row's cells, each followed by a NUL, and returns their bytes: at most
 * length + 1, and none if the row is blank. */
int64_t bw_csv_split(bw_csv_result *result, char *cells, const char *text, int64_t length,
                     bool is_last, const bw_csv_format *format);

/* Looks ahead for the first cell of each undecided column that is not missing. If that is text,
 * the column becomes a BW_CSV_TEXT_CATEGORY. A time column is decided by the first date that shows
 * its order. */
void bw_csv_decide(const char *text, int64_t length, bool is_last, const bw_csv_format *format);

/* Writes the columns row by row, into room for length / least_cells + 1 rows. */
void bw_csv_read(bw_csv_result *result, double *values, const char *text, int64_t length,
                 bool is_last, const bw_csv_format *format, int threads);

/* Seconds since 1970, UTC. `time_format` may be NULL. */
bw_csv_fault bw_csv_time(double *seconds, const char *text, size_t length, const char *time_format,
                         bw_csv_date_order order);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
