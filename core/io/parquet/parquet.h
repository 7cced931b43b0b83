/* Parquet and Arrow IPC files, by Apache Arrow. A library of its own, called from
 * lua/binwise/sources/parquet.lua. */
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

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
