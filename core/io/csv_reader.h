/* Numbers from CSV text, which libcsv tokenises. A library of its own, called from io/csv.lua. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

typedef enum {
  BW_CSV_FINE,
  BW_CSV_NOT_A_NUMBER,
  BW_CSV_OUT_OF_RANGE,
  BW_CSV_WRONG_CELL_COUNT,
  BW_CSV_STRAY_QUOTE,
  BW_CSV_OPEN_QUOTE,
  BW_CSV_FIELD_TOO_LONG,
  BW_CSV_OUT_OF_MEMORY,
} bw_csv_fault;

typedef struct {
  int fault;
  int64_t line;
  int64_t cell; /* counted from 1; or how many the row has */
  char text[64];
} bw_csv_problem;

typedef struct {
  char delimiter, decimal;
  bool has_header;
  int64_t first_line;
  int32_t least_cells, cells; /* in a row; any further cells must be empty */
  int32_t wanted;
} bw_csv_layout;

typedef struct bw_csv_reader bw_csv_reader;

/* For finding the layout: writes up to `most_rows` rows that are not blank, each cell as
 * "c<text>\0" and then "r<line>\0". Returns the bytes written, which are at most
 * 2 * length + 32 * most_rows + 32. */
int64_t bw_csv_split(char *out, const char *text, int64_t length, bool is_whole_file,
                     const bw_csv_layout *layout, int most_rows, bw_csv_problem *problem);

/* `places` has an entry for each cell of a row: its place among the wanted ones, or -1.
 * NULL if memory ran out. */
bw_csv_reader *bw_csv_open(const bw_csv_layout *layout, const int32_t *places);
/* Writes the wanted cells of each row that ends in `text`, and returns how many rows that is: at
 * most length / least_cells + 1. A length of 0 ends the file. */
int64_t bw_csv_feed(bw_csv_reader *reader, const char *text, int64_t length, double *values,
                    int threads, bw_csv_problem *problem);
void bw_csv_close(bw_csv_reader *reader);

#pragma GCC visibility pop
