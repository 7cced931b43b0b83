/* Compressed streams and zip archives. A library of its own, called from io/compressed.lua and
 * io/npz.lua. The functions that return a new object return NULL if memory ran out. */
#pragma once

#include <stdint.h>

#pragma GCC visibility push(default)

/* ---- Streams ---- */

typedef struct bw_stream bw_stream;

typedef enum { BW_GZIP, BW_BZIP2, BW_XZ, BW_ZSTD } bw_compression;

/* `file` is a FILE that must outlive the stream. `head`, of up to 64 KiB, is what has been read of
 * it. */
bw_stream *bw_stream_of_file(bw_compression compression, void *file, const char *head,
                             int64_t head_length);
/* Unpacks what another stream gives, for a file that was compressed twice. `packed` must outlive
 * the new stream, and `head` is what has been read of it. */
bw_stream *bw_stream_of_stream(bw_compression compression, bw_stream *packed, const char *head,
                               int64_t head_length);
/* Returns how many bytes it has read, or -1 on a failure. They are fewer than `length` only at the
 * end, and then every checksum has been tested. */
int64_t bw_stream_read(bw_stream *stream, char *into, int64_t length);
const char *bw_stream_problem(const bw_stream *stream);
void bw_stream_close(bw_stream *stream);

/* ---- Zip archives ---- */

typedef struct bw_zip bw_zip;

bw_zip *bw_zip_of_path(const char *path);
/* The bytes must outlive the archive. */
bw_zip *bw_zip_of_bytes(const void *bytes, int64_t length);
/* How many members the archive has, or -1 if it could not be opened. */
int64_t bw_zip_count(const bw_zip *zip);
/* Gives a member's name, byte for byte, and returns the size that it claims. Members count from 0.
 * This and the next two return -1 on a failure. */
int64_t bw_zip_describe(bw_zip *zip, int64_t member, const char **name);
/* Chooses the member that bw_zip_read reads. */
int bw_zip_choose(bw_zip *zip, int64_t member);
/* As bw_stream_read. */
int64_t bw_zip_read(bw_zip *zip, char *into, int64_t length);
const char *bw_zip_problem(const bw_zip *zip);
void bw_zip_close(bw_zip *zip);

#pragma GCC visibility pop
