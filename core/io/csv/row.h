/* Finding the cells of one row. libcsv is the reader of record. The scan is far faster, and takes
 * only rows that libcsv would read the same. */
#pragma once

#include <csv.h>

#include "io/csv/reader.h"

enum { BW_CSV_LONGEST_FIELD = 1 << 20, BW_CSV_SCAN_BLOCK = 64 };

/* Cell k is the text from starts[k] to the byte before starts[k + 1]. */
typedef struct {
  const char *text;
  int64_t *starts;       /* with room for the format's cells and a block more */
  bool has_its_quotes;   /* as the scan leaves them */
  int64_t cells, filled; /* the second ends at the last cell that is not empty */
  int64_t bytes, lines;  /* that it takes up in the file; none if it does not end in the text */
} bw_csv_row;

/* Says whether it is sure of the row, which then has one line, and the format's cells. */
bool bw_csv_scan_row(bw_csv_row *row, const char *text, int64_t length,
                     const bw_csv_format *format);

/* Bytes that grow. Zeros make an empty one, and its owner frees `bytes`. */
typedef struct {
  char *bytes;
  size_t size, room;
} bw_csv_buffer;

/* False if memory ran out. */
bool bw_csv_append(bw_csv_buffer *buffer, const void *bytes, size_t size);

typedef struct {
  struct csv_parser libcsv;
  const bw_csv_format *format;
  char separator; /* follows each cell in `cells` */
  bw_csv_buffer cells;
  bw_csv_row *row;
  bool has_ended;
  bw_csv_fault fault;
} bw_csv_parser;

void bw_csv_start_parser(bw_csv_parser *parser, const bw_csv_format *format, char separator);
void bw_csv_free_parser(bw_csv_parser *parser);

/* The row's text is the parser's, until the next call. A row with a fault is given one line. */
bw_csv_fault bw_csv_parse_row(bw_csv_row *row, bw_csv_parser *parser, const char *text,
                              int64_t length, bool is_last);

static inline bool bw_csv_is_blank(char c) { return c == ' ' || c == '\t'; }

/* The bytes of the line end that the text starts with. */
static inline int bw_csv_line_end_bytes(const char *text, int64_t length) {
  return length > 1 && text[0] == '\r' && text[1] == '\n' ? 2 : 1;
}
