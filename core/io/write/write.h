/* Writing rows as CSV or JSON. This is called from lua/binwise/io/writers.lua. */
#pragma once

#include "io/arrow/exchange.h"

#pragma GCC visibility push(default)

typedef enum { BW_AS_CSV, BW_AS_JSON_LINES, BW_AS_JSON_ARRAY } bw_text_format;

typedef struct {
  bw_sink *sink;
  bw_text_format format;
  bool as_dates;                 /* times lose their clock */
  bool has_header, is_printable; /* these two are only for CSV */
  bool has_begun, has_rows;      /* these start as false */
} bw_text_writer;

/* The first call also writes what comes before the rows. A failure may come after some rows. */
bw_status bw_write_text(bw_text_writer *writer, const bw_export_column *columns, int count,
                        int64_t rows);
/* Writes what comes after the rows. There must have been a write, even if of no rows. */
bw_status bw_end_text(const bw_text_writer *writer);

#pragma GCC visibility pop
