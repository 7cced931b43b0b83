/* Parquet and Arrow IPC files, by Apache Arrow. A library of its own, called from
 * lua/binwise/sources/parquet.lua and lua/binwise/io/writers.lua. */
#pragma once

#include "binwise.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef enum { BW_PARQUET, BW_IPC_FILE, BW_IPC_STREAM } bw_arrow_format;

typedef struct {
  bw_arrow_format format;
  int descriptor;    /* of a regular file, which the stream does not need to stay open */
  const char *bytes; /* or else all of the file, which must outlive the stream */
  int64_t size;
} bw_arrow_file;

/* Fills an ArrowArrayStream with `count` of the file's top-level columns, which are given in
 * ascending order. With `columns` NULL it has them all. */
bw_status bw_open_arrow_file(void *stream, const bw_arrow_file *file, const int32_t *columns,
                             int count);

/* Writes Parquet to a sink, which must last until the writer's last call other than freeing. */
typedef struct bw_parquet_writer bw_parquet_writer;

bw_status bw_parquet_writer_new(bw_parquet_writer **out, bw_sink *sink);
/* Takes the contents of an ArrowArrayStream. The first one gives the file its schema. */
bw_status bw_parquet_write(bw_parquet_writer *writer, void *stream);
/* Writes the last rows and the footer. There must have been a write, even if of no rows. */
bw_status bw_parquet_end(bw_parquet_writer *writer);
/* It writes nothing more. */
void bw_parquet_writer_free(bw_parquet_writer *writer);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
