/* The bytes that libarchive is given of a compressed stream. Those of gzip are already inflated. */
#pragma once

#include <archive.h>
#include <stdio.h>

typedef struct bw_stream_input bw_stream_input;

/* `head`, of up to 64 KiB, is what has been read of the file. NULL if memory ran out. */
bw_stream_input *bw_new_stream_input(FILE *file, const char *head, size_t head_length);
void bw_free_stream_input(bw_stream_input *input);
/* libarchive's read callback, whose context is the input. */
la_ssize_t bw_read_stream_input(struct archive *archive, void *context, const void **bytes);
