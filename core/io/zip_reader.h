/* Zip archives and compressed streams, which libarchive and zlib unpack. A library of its own,
 * called from io/npz.lua and io/compressed.lua. */
#pragma once

#include <stdint.h>

#pragma GCC visibility push(default)

typedef struct bw_zip bw_zip;

/* The bytes must outlive the reader. NULL if memory ran out. */
bw_zip *bw_zip_open(const void *bytes, int64_t length);
/* The same for a gzip, bzip2, xz or zstd stream, which has one file. `file` is a FILE that must
 * outlive the reader, and `head`, of up to 64 KiB, is what has been read of it. */
bw_zip *bw_zip_open_stream(void *file, const char *head, int64_t head_length);
/* Moves to the next file, and gives its name, in UTF-8, and the size that it claims. Returns 1, or
 * 0 at the end, or -1 on a failure. */
int bw_zip_next(bw_zip *zip, const char **name, int64_t *size);
/* Returns how many bytes of the file it has read, which are fewer only at the end, or -1 on a
 * failure. The checksum is tested at the end. */
int64_t bw_zip_read(bw_zip *zip, char *into, int64_t length);
const char *bw_zip_problem(bw_zip *zip);
void bw_zip_close(bw_zip *zip);

#pragma GCC visibility pop
