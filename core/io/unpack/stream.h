/* Unpacking bytes from any supplier. */
#pragma once

#include "io/unpack/decoder.h"
#include "io/unpack/unpack.h"

/* Gives packed bytes. `read` returns how many, which is 0 at the end, or -1 with a problem. */
typedef struct {
  int64_t (*read)(void *context, char *into, int64_t length, const char **problem);
  void *context;
} bw_supplier;

/* `head`, of up to 64 KiB, comes before the supplier's bytes. NULL if memory ran out. */
bw_stream *bw_new_stream(const bw_decoder *decoder, bw_supplier supplier, const char *head,
                         int64_t head_length);
