/* Columns from and to Arrow's C stream interface, which needs no Arrow library. Lua never sees
 * Arrow's structs, as a script may have declared them itself. */
#pragma once

#include "io/rows/rows.h"

#pragma GCC visibility push(default)

/* ---- From a stream ---- */

typedef struct bw_import bw_import;

/* A field of a struct is a column of its own, named a.b. */
typedef struct {
  const char *name, *format;
  bw_column_type type;
  bool is_readable;  /* a list or a map is not */
  int32_t top_level; /* which of the stream's own columns it is, or is in */
} bw_import_column;

/* Takes over an ArrowArrayStream, even if it fails. */
bw_status bw_import_new(bw_import **out, void *stream);
void bw_import_free(bw_import *import);
/* NULL if there is no such column. */
const bw_import_column *bw_import_describe(const bw_import *import, int column);
/* Moves on to the next batch. `rows` is -1 at the end. */
bw_status bw_import_next(int64_t *rows, bw_import *import);
/* Writes some rows of that batch as bw_take_columns does. Text takes a dictionary, and so may
 * unsigned int64, which then gives its digits. */
bw_status bw_import_take(void *values, bool *missing, const bw_import *import, int column,
                         int64_t first, int64_t count, bw_dictionary *dictionary);

/* ---- To a stream ---- */

/* `values` are as bw_take_columns writes them, and the codes of text are bins of `dictionary`. */
typedef struct {
  const char *name;
  bw_column_type type;
  const void *values;
  const bool *missing; /* may be NULL */
  const bw_axis *dictionary;
} bw_export_column;

/* Makes an ArrowArrayStream of one batch, which has its own copy of everything. */
bw_status bw_export(void **stream, const bw_export_column *columns, int count, int64_t rows);
/* The same for a few megabytes of rows from `first`, which it moves past them. Text is given as
 * strings of valid UTF-8, so the size of a dictionary costs nothing. */
bw_status bw_export_next(void **stream, int64_t *first, const bw_export_column *columns, int count,
                         int64_t rows);

/* An ArrowArrayStream that is empty, or NULL if memory ran out. */
void *bw_new_arrow_stream(void);
/* Frees one of these two. It releases the contents first, unless a consumer has taken them. */
void bw_free_arrow_stream(void *stream);

#pragma GCC visibility pop
