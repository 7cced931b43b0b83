/* One row, by libcsv, which is the reader of record. */
#pragma once

#include <csv.h>

#include "io/csv/csv.h"
#include "io/rows/buffer.h"
#include "io/rows/splitter.h"

enum { BW_CSV_LONGEST_FIELD = 1 << 20 };

typedef struct {
  struct csv_parser libcsv;
  const bw_csv_layout *layout;
  char separator;
  bw_buffer text;        /* the row's fields, each followed by the separator */
  size_t *starts;        /* of the layout's fields in that text, and of what follows them */
  int64_t count, filled; /* of its fields; the second ends at the last that is not empty */
  bool has_ended;
  bw_fault fault;
  bw_problem *problem;
} bw_csv_parser;

/* False if memory ran out. It must be freed even then. */
bool bw_csv_start_parser(bw_csv_parser *parser, const bw_csv_layout *layout, char separator);
void bw_csv_free_parser(bw_csv_parser *parser);

/* Gives the row its bytes and lines. A row with a fault is given one line. */
bw_fault bw_csv_parse_row(bw_rows *row, bw_csv_parser *parser, const char *text, int64_t length,
                          bool is_last, bw_problem *problem);

/* Writes what stands between a field's quotes, with doubled ones halved, and returns its length.
 * A field that is not quoted so is written as it is. */
size_t bw_csv_unquote(char *into, bw_field field);

/* The bytes of the line end that the text starts with. */
static inline int bw_csv_line_end_bytes(const char *text, int64_t length) {
  return length > 1 && text[0] == '\r' && text[1] == '\n' ? 2 : 1;
}
